import type { CommandRun, Evidence, TestResult } from "./events.ts";

const WORST_FIRST: TestResult[] = ["failed", "unknown", "stale", "passed"];

/** The commands that tell how things stand: each once, and none whose result a later run has replaced. */
export function standingRuns(commands: CommandRun[]): CommandRun[] {
  const latest = new Map<string, CommandRun>();
  for (const run of commands.filter(({ superseded }) => !superseded)) {
    // The first release did not mark what was replaced, so there a pipe must not make another command of the same tests.
    const text = run.isTest && !run.tests ? run.command.replace(/\s*(2>&1|\|).*/s, "") : run.command;
    const key = `${run.cutOff} ${run.tests} ${text}`;
    latest.delete(key);
    latest.set(key, run);
  }
  return [...latest.values()];
}

/** `undefined` if the command ran no tests. A report of the first release has only its exit code to go by. */
export function testsOf({
  tests,
  isTest,
  cutOff,
  superseded,
  command,
  exitCode,
  failed,
}: CommandRun): TestResult | undefined {
  if (tests || !isTest || cutOff || superseded) return tests;
  // Only the runner's own summary could mark an exit code of 0 as failed.
  if (failed && !exitCode) return "failed";
  const isSimple = !/[;&|\n`]|\$\(|^!/.test(command.replace(/^cd \S+ &&|2>&1/g, "").trim());
  return !isSimple || exitCode === null ? "unknown" : failed ? "failed" : "passed";
}

/** The worst that stands of a handoff's test runs, whatever its message says. `undefined` if it ran none. */
export function testResultOf({ commands }: Evidence): TestResult | undefined {
  const results = standingRuns(commands).map(testsOf);
  return WORST_FIRST.find((result) => results.includes(result));
}

/** True if the handoff's very last test run is a failed one. */
export function lastTestFailed({ commands }: Evidence): boolean {
  return standingRuns(commands).map(testsOf).findLast(Boolean) === "failed";
}
