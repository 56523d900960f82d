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
  const latest = calls.findLast((call) => call.check && call.command === command);
  const wasRunning = latest?.status === "running" || (latest?.status === "cancelled" && !latest.notRun);
  const cutOff = wasRunning ? { output: latest.output?.preview ?? "" } : undefined;
  const known = { command, attempts: runs.length, ...(cutOff && { cutOff }) };
  const last = runs.at(-1);
  if (last?.status !== "failed" || last.command !== command)
    return { ...known, result: "not-run", notes: [cutOff ? "It was still running when the handoff ended." : why] };
  const workedOn = calls.slice(calls.indexOf(last)).some((call) => !call.check);
  const notes = [
    ...(isMissingCommand(last) ? ["A command that it needs was not found."] : []),
    ...(workedOn ? ["The sidekick has worked since, and the check did not finish again."] : []),
    ...(cutOff ? ["Its next attempt was cut off."] : []),
  ];
  return { ...known, result: "failed", exitCode: last.exitCode, notes, output: last.output?.preview };
}

/** The shell found no such command, which says nothing of the sidekick's work. */
export function isMissingCommand({ exitCode }: { exitCode?: number | null }): boolean {
  return exitCode === 127;
}

/** The handoff left its check or its tests failing, whatever its status. */
export function isRed({ check, evidence }: Report): boolean {
  return check?.result === "failed" || testResultOf(evidence) === "failed";
}
