import type { CommandRun } from "../fusion/model/events.ts";
import type { ChatState, HandoffEntry } from "../fusion/model/state.ts";
import { testResultOf, testsOf } from "../fusion/model/test-results.ts";
import { reportText } from "../fusion/text/report.ts";

/** What `--json` always prints. */
export function outcomeOf(answer: string, { lead, sidekick }: ChatState, handoffs: HandoffEntry[]): object {
  return { answer, handoffs: handoffs.map(summarise), usage: { lead: lead.spend, sidekick: sidekick.spend } };
}

export function describe(handoff: HandoffEntry): string {
  return handoff.report ? reportText(handoff, handoff.report) : "";
}

function summarise(handoff: HandoffEntry): object {
  const { report, brief, spend } = handoff;
  return {
    status: report?.status,
    report: describe(handoff),
    files: report?.evidence.changes?.files.map(({ path }) => path) ?? null,
    brief,
    ...(report?.check && { check: report.check }),
    tests: (report && testResultOf(report.evidence)) ?? null,
    commands: report?.evidence.commands.map(summariseRun),
    usage: spend,
  };
}

/** Whatever the exit code alone would misreport is spelled out. */
function summariseRun(run: CommandRun): object {
  const { command, exitCode, cutOff, notRun, masked, superseded } = run;
  const tests = testsOf(run);
  return {
    command,
    exitCode,
    ...(tests && (masked || exitCode === null || tests === "stale" || tests === "unknown") && { tests }),
    ...(superseded && { superseded }),
    ...(cutOff && { status: notRun ? "not run" : "cut off" }),
  };
}
