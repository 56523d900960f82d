import type { CommandRun, ShownCall, TestResult } from "../model/events.ts";
import { isOpenCall, writesFiles } from "../model/tool-call.ts";
import { type ParseScript, runsOf } from "../shell/script.ts";
import { tail } from "../text/strings.ts";
import { holds, isWholeSuite } from "./suites.ts";
import { isTestFile } from "./test-commands.ts";
import { type TestRun, testRunsIn } from "./test-runs.ts";

const OUTPUT_LINES = 20;
const OUTPUT_LENGTH = 1000;
/** Lines that would push the failure out of the end that is kept. */
const NOISE = /^\s*$|\bduration_ms\b|^[#ℹ] (suites|cancelled|skipped|todo) 0$|[( ]node:(internal|async_hooks)\b/;

export interface CommandContext {
  parse: ParseScript;
  /** One name for each folder, however a command spells it. */
  name(path: string): string;
  /** It was stopped while it waited for permission. */
  neverRan(call: ShownCall): boolean;
  changedFiles(call: ShownCall): boolean;
}

interface Judged {
  run: CommandRun;
  /** Its words, less the `cd`s that only spell out the folder. */
  identity: string;
  /** All that can replace an earlier run, scripts that may be no tests included. */
  ran: TestRun[];
  /** Those of its test runs that no later one has replaced. */
  standing: TestRun[];
  suspects: number;
  editedSince: boolean;
}

/** The commands among a handoff's calls, each with what still stands of its result at the end. */
export function commandRuns(calls: ShownCall[], context: CommandContext): CommandRun[] {
  const judged: Judged[] = [];
  for (const call of calls) {
    const isCommand = call.kind === "execute" && call.status !== "denied";
    const edits = isCommand ? context.changedFiles(call) : call.status === "done" && writesFiles(call);
    if (edits) for (const earlier of judged) earlier.editedSince = true;
    if (!isCommand) continue;
    const latest = judge(call, context);
    if (!latest.run.cutOff) for (const earlier of judged) supersede(earlier, latest);
    latest.editedSince = edits && latest.standing.some(({ isLast }) => !isLast);
    // A check replaces the sidekick's runs of the same tests, but has its own place in the report.
    if (!call.check) judged.push(latest);
  }
  return judged.map(settled);
}

function judge(call: ShownCall, { parse, name, neverRan }: CommandContext): Judged {
  const command = call.command ?? call.title;
  const { exitCode } = call;
  const cutOff = call.status === "cancelled" || isOpenCall(call);
  const exitedBadly = exitCode === undefined ? call.status === "failed" : exitCode !== 0;
  const outcome = exitedBadly ? "failed" : exitCode === 0 ? "passed" : "unknown";
  const output = call.output?.preview.replaceAll("\r\n", "\n") ?? "";
  const found = testRunsIn({ command, outcome, exitCode, output }, parse);
  const ran = found.map((test) => ({ ...test, folder: name(test.folder) }));
  const tests = ran.filter(({ isUncertain, result }) => !isUncertain || result !== "passed");
  const failed = exitedBadly || (!cutOff && tests.some(({ result }) => result === "failed" || result === "suspect"));
  const masked = exitCode !== undefined && tests.some(({ byExitCode }) => !byExitCode);
  const run: CommandRun = {
    command,
    exitCode: exitCode ?? null,
    failed,
    isTest: tests.length > 0,
    ...(call.job && { job: call.job }),
    ...(cutOff && { cutOff }),
    ...(cutOff && neverRan(call) && { notRun: true }),
    ...(masked && { masked }),
    ...(failed && output.trim() && { output: endOf(output) }),
  };
  const parts = runsOf(parse(command).step).map(({ words }) => words.map(({ value }) => value));
  const telling = parts.filter(([program, path = "?"]) => program !== "cd" || name(path) !== name("."));
  return {
    run,
    identity: parts.length === 0 || telling.flat().includes(undefined) ? command : JSON.stringify(telling),
    ran,
    standing: cutOff ? [] : tests,
    suspects: tests.filter(({ result }) => result === "suspect").length,
    editedSince: false,
  };
}

/** A later run replaces an earlier one only if it holds the same tests. A green run of others hides no red one. */
function supersede(earlier: Judged, latest: Judged): void {
  if (!earlier.run.isTest && earlier.identity === latest.identity && latest.run.exitCode === 0)
    earlier.run.superseded = true;
  earlier.standing = earlier.standing.flatMap((old): TestRun[] => {
    const isRed = old.result === "failed" || old.result === "suspect";
    const later = latest.ran.filter(({ folder, setting }) => folder === old.folder && setting === old.setting);
    const passes = later.filter(({ result }) => result === "passed").map(({ suite }) => suite);
    const again = later.filter(({ suite }) => suite.join(" ") === old.suite.join(" "));
    // With nothing edited since, a red run says more than one whose result is not known.
    if (again.some(({ result }) => result !== "unknown" || !isRed || earlier.editedSince)) return [];
    if (passes.some((suite) => holds(suite, old.suite))) return [];
    // The project's whole run probably holds a run of single files, but that cannot be told.
    const isProbablyHeld = !old.isUncertain && passes.some(isWholeSuite) && old.suite.some(isTestFile);
    if (!isProbablyHeld) return [old];
    return isRed ? [{ ...old, result: earlier.editedSince ? "unknown" : old.result }] : [];
  });
}

function settled({ run, standing, suspects, editedSince }: Judged): CommandRun {
  if (run.isTest && !run.cutOff) {
    if (standing.length > 0) run.tests = resultOf(standing, suspects, editedSince);
    else run.superseded = true;
  }
  const { output: _, ...rest } = run;
  return run.superseded ? rest : run;
}

function resultOf(standing: TestRun[], suspects: number, editedSince: boolean): TestResult {
  const count = (wanted: TestRun["result"]): number => standing.filter(({ result }) => result === wanted).length;
  if (count("failed") > 0 || (suspects > 0 && count("suspect") === suspects)) return "failed";
  if (count("passed") < standing.length) return "unknown";
  return editedSince ? "stale" : "passed";
}

function endOf(output: string): string {
  const lines = output.split("\n").filter((line) => !NOISE.test(line));
  return tail(lines.slice(-OUTPUT_LINES).join("\n"), OUTPUT_LENGTH);
}
