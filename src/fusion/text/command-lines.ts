import type { CommandRun, Evidence, TestResult } from "../model/events.ts";
import { lastTestFailed, standingRuns, testResultOf, testsOf } from "../model/test-results.ts";
import { oneLine, plural } from "./strings.ts";

const MOST_COMMANDS = 10;
const MOST_OUTPUTS = 3;
const COMMAND_LENGTH = 120;
export const OUTPUT_MARK = "  | ";

const WEIGHTS: Record<TestResult, number> = { failed: 4, unknown: 3, stale: 2, passed: 2 };

/** When there are many commands, test runs are told first, then failures, then the latest. */
function chooseRuns(commands: CommandRun[]): { runs: CommandRun[]; told: CommandRun[]; quoted: CommandRun[] } {
  const runs = standingRuns(commands);
  const weight = (run: CommandRun): number => {
    const tests = testsOf(run);
    return tests ? WEIGHTS[tests] : Number(run.failed);
  };
  const ranked = runs.toSorted((a, b) => weight(a) - weight(b)).slice(-MOST_COMMANDS);
  const quoted = ranked.filter(({ output }) => output).slice(-MOST_OUTPUTS);
  return { runs, told: runs.filter((run) => ranked.includes(run)), quoted: runs.filter((run) => quoted.includes(run)) };
}

export function commandLines(evidence: Evidence): string[] {
  const { runs, told } = chooseRuns(evidence.commands);
  const verdict = testVerdict(evidence);
  return [
    ...told.map((run) => `$ ${oneLine(run.command, COMMAND_LENGTH)} → ${resultText(run)}`),
    ...(runs.length > told.length ? [`(and ${plural(runs.length - told.length, "other command")})`] : []),
    ...(evidence.secondHand && runs.length > 0 ? ["(Exit codes are as the sidekick's program reported them.)"] : []),
    ...(verdict ? [verdict.replace("failed", "FAILED")] : []),
  ];
}

export function outputLines({ commands }: Evidence): string[] {
  return chooseRuns(commands).quoted.flatMap(({ command, output = "" }) => [
    `The output of ${oneLine(command, COMMAND_LENGTH)} ends:`,
    ...markedLines(output),
  ]);
}

/** Each line is marked, so that no output can pass for a line of Fusion's. */
export function markedLines(output: string): string[] {
  return output.split(/[\n\r\u2028\u2029]/).map((line) => OUTPUT_MARK + line);
}

/** The commands, with the text and output that a report leaves out blanked. */
export function commandsAsTold(commands: CommandRun[], untold: string): CommandRun[] {
  const { runs, told, quoted } = chooseRuns(commands);
  return runs.map((run, index) => ({
    ...run,
    command: told.includes(run) ? oneLine(run.command, COMMAND_LENGTH) : `${untold} ${index + 1}`,
    output: quoted.includes(run) ? run.output : undefined,
  }));
}

/** What must be said about the tests, unless they passed or none ran. */
export function testVerdict(evidence: Evidence): string | undefined {
  switch (testResultOf(evidence)) {
    case "failed":
      return lastTestFailed(evidence)
        ? "The last test run failed."
        : "An earlier test run failed, and was not run again.";
    case "unknown":
      return "The result of the tests is unknown.";
    case "stale":
      return "The result of the tests is stale: files changed after they ran.";
    default:
      return undefined;
  }
}

export function resultText(run: CommandRun): string {
  if (run.job === undefined) return exitText(run);
  return `${run.exitCode === null ? "no result" : exitText(run)}, went on as job:${run.job}`;
}

function exitText(run: CommandRun): string {
  const { exitCode, failed, cutOff, notRun, masked } = run;
  if (cutOff) return notRun ? "not run" : "cut off";
  if (exitCode === null) return `${failed ? "failed, " : ""}exit code unknown`;
  const tests = testsOf(run);
  const isPlain = !tests || (!masked && tests === (exitCode === 0 ? "passed" : "failed"));
  if (isPlain) return `exit ${exitCode}${masked ? " (not the tests' own)" : ""}`;
  const notes = { passed: "tests passed", failed: "tests failed", unknown: "test result unknown", stale: "stale" };
  return `exit ${exitCode} (${masked ? "not the tests' own; " : ""}${notes[tests]})`;
}
