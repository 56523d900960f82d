import type { CheckOutcome, Report, ShownCall } from "./events.ts";
import type { HandoffEntry } from "./state.ts";
import { testResultOf } from "./test-results.ts";

export function isFinished({ status }: ShownCall): boolean {
  return status === "done" || status === "failed";
}

/** The check of a handoff that ended before its sidekick was done. A pass of earlier work does not count. */
export function unfinishedCheck({ check: command, entries }: HandoffEntry, why: string): CheckOutcome | undefined {
  if (command === undefined) return undefined;
  const calls = entries.flatMap((entry) => (entry.type === "tool" ? [entry.call] : []));
  const runs = calls.filter((call) => call.check && isFinished(call));
  const last = runs.at(-1);
  if (last?.status !== "failed" || last.command !== command)
    return { command, result: "not-run", attempts: runs.length, notes: [why] };
  const workedOn = calls.slice(calls.indexOf(last)).some((call) => !call.check);
  const notes = workedOn ? ["The sidekick has worked since, and the check did not finish again."] : [];
  return {
    command,
    result: "failed",
    attempts: runs.length,
    exitCode: last.exitCode,
    notes,
    output: last.output?.preview,
  };
}

/** The handoff left its check or its tests failing, whatever its status. */
export function isRed({ check, evidence }: Report): boolean {
  return check?.result === "failed" || testResultOf(evidence) === "failed";
}

/** The mark with which the sidekick's prompt tells it to ask for a decision. */
export function saysBlocked(message: string): boolean {
  return /^[\s*_#>-]*BLOCKED[*_]*:/m.test(message);
}
