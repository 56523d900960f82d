import { isMissingCommand } from "../model/check.ts";
import type { Report } from "../model/events.ts";
import type { HandoffEntry } from "../model/state.ts";
import { standingRuns, testsOf } from "../model/test-results.ts";
import { raisedThinking } from "../role/agent-spec.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import type { RoleSession } from "../role/role-session.ts";
import { messageOf } from "../util/errors.ts";

const FAILURES_BEFORE_ESCALATION = 2;

function announce({ recorder }: ChatScope, cause: string, change: string): void {
  const text = `After ${cause}, the sidekick ${change} until its context is next compacted.`;
  recorder.emit({ type: "notice", level: "info", role: recorder.state.handoff && "sidekick", text });
}

/** A stronger model is no cure for a missing command. */
function hasFailed({ status, check, evidence }: Report): boolean {
  const redRuns = standingRuns(evidence.commands).filter((run) => testsOf(run) === "failed");
  const red = [...(check?.result === "failed" ? [check] : []), ...redRuns];
  return ["failed", "deadline", "turn-limit"].includes(status) || !red.every(isMissingCommand);
}

/** Call before a handoff starts. */
export function escalateIfStuck(scope: ChatScope): void {
  const { state } = scope.recorder;
  const stronger = scope.settings()["sidekick.strongerModel"];
  const since = Math.max(state.sidekick.since, state.sidekickChosenKey ?? 0);
  const failed = ({ key, report }: HandoffEntry): boolean => key >= since && report !== undefined && hasFailed(report);
  const failures = state.handoffs.slice(-FAILURES_BEFORE_ESCALATION).filter(failed).length;
  if (!stronger || state.escalated || failures < FAILURES_BEFORE_ESCALATION) return;
  scope.recorder.emit({ type: "escalated", on: true });
  announce(scope, `${failures} failed handoffs`, `uses ${stronger}`);
}

/** Within a handoff, between two prompts. If its agent refuses the change, the sidekick goes on as it was. */
export async function escalateForCheck(scope: ChatScope, session: RoleSession, failures: number): Promise<void> {
  const { recorder } = scope;
  const { state } = recorder;
  const { "sidekick.strongerModel": stronger, "sidekick.thinking": thinking } = scope.settings();
  const hasLevels = state.sidekick.options.some(({ category }) => category === "thinking");
  const canThinkMore = (hasLevels || session.traits.actsThroughFusion) && raisedThinking(thinking) !== thinking;
  if (state.escalated || failures < FAILURES_BEFORE_ESCALATION || !(stronger || canThinkMore)) return;
  recorder.emit({ type: "escalated", on: true });
  try {
    await session.configure();
    const thinks = `thinks at the level ${raisedThinking(thinking)}${hasLevels ? "" : ", if its model can,"}`;
    const change = stronger ? `uses ${stronger}` : thinks;
    announce(scope, `${failures} failed checks`, change);
  } catch (error) {
    recorder.emit({ type: "escalated", on: false });
    const text = `The sidekick stays as it is. ${messageOf(error)}`;
    recorder.emit({ type: "notice", level: "info", role: "sidekick", text });
  }
}
