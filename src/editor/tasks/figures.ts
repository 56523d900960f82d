import { changedFiles, changesSince } from "../../fusion/changes/scope.ts";
import { lastOutcome } from "../../fusion/model/last-outcome.ts";
import { proposedPlan } from "../../fusion/model/plan-mode.ts";
import type { ChatState } from "../../fusion/model/state.ts";
import { addSpend, formatCost } from "../../fusion/model/usage.ts";
import type { TaskRecord } from "../../store/task-records.ts";
import type { Lines } from "../../webview/task.ts";

export function costOf({ lead, sidekick }: ChatState): string {
  return formatCost(addSpend(lead.spend, sidekick.spend));
}

/** All that the chat's finished turns and handoffs have changed. */
export function linesOf(state: ChatState): Lines {
  const files = changedFiles(changesSince(state, undefined));
  const changes = files.flatMap((file) => file.changes).filter(({ author }) => author !== "restore");
  const sum = (side: "added" | "removed"): number => changes.reduce((total, change) => total + (change[side] ?? 0), 0);
  return { files: files.length, added: sum("added"), removed: sum("removed") };
}

export function hasUnappliedWork(state: ChatState): boolean {
  return state.worktree?.unapplied ?? false;
}

/** For a chat that is idle. */
export function endingOf(state: ChatState): Exclude<TaskRecord["state"], "working"> {
  const type = lastOutcome(state)?.type;
  if (type === "failed" || type === "interrupted") return type;
  return proposedPlan(state) ? "planned" : "done";
}
