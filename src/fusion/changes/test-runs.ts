import { type ParseScript, programName, type Run, runsOf, type Step } from "../shell/script.ts";
import { wrappedBy } from "../shell/wrappers.ts";
import { showsFailedTests, suiteOf } from "./test-commands.ts";

const DEEPEST_WRAPPING = 8;
/** With these the shell or `timeout` says that the program did not start, or was ended. */
const NO_VERDICT = [124, 126, 127, 130, 137, 143];
const NEVER_STARTED = /^npm (error|ERR!) (Missing script|code ENOENT)|^\S*sh: .*\bcd: |No module named pytest/m;
const CANNOT_FAIL = /^(cd|echo|printf|true|:|export|set|sleep|tail|head|tee|cat|wc|sort)$/;
/** Their exit code is not simply that of what they run. */
const KEEPS_NO_CODE = /^(find|xargs|watch|trap|script|setsid)$/;

type Outcome = "passed" | "failed" | "unknown";

/** One start of a test runner within a command. `suspect`: of the command's suspects, at least one failed. */
export interface TestRun {
  /** As the `cd`s before it name it, from the working root. */
  folder: string;
  suite: string[];
  result: Outcome | "suspect";
  /** The result is the command's own exit code. */
  byExitCode: boolean;
  /** Nothing after it in the command could have changed a file. */
  isLast: boolean;
}

export interface EndedCommand {
  command: string;
  outcome: Outcome;
  exitCode?: number;
  output: string;
}

/** The tests that a command ran, with what its exit code and output prove about each. */
export function testRunsIn({ command, outcome, exitCode, output }: EndedCommand, parse: ParseScript): TestRun[] {
  const isVoid = outcome === "failed" && (NO_VERDICT.includes(exitCode ?? 0) || NEVER_STARTED.test(output));
  const reader = new Reader(parse);
  reader.script(command, isVoid ? "unknown" : outcome, 0);
  const { runs } = reader;
  if (!showsFailedTests(output) || runs.some(({ result }) => result === "failed" || result === "suspect")) return runs;
  const unknown = runs.filter(({ result }) => result === "unknown");
  // A runner that prints failures and exits with 0 proves nothing, and nor does a failure before a second try.
  const isRetried = new Set(runs.map(({ suite }) => suite.join(" "))).size < runs.length;
  const change = unknown.length === 0 ? "unknown" : isRetried ? undefined : unknown.length === 1 ? "failed" : "suspect";
  const changed = unknown.length === 0 ? runs : unknown;
  return runs.map((run) => (change && changed.includes(run) ? { ...run, result: change, byExitCode: false } : run));
}

/** The state of one shell. What a subshell or a child shell changes in it ends with that shell. */
interface Shell {
  folder: string;
  errexit: boolean;
  pipefail: boolean;
  /** `set -e` has no effect here: to the left of `&&` or `||`, or after `!`. */
  isTested: boolean;
}

const NO_OPTIONS = { errexit: false, pipefail: false, isTested: false };

/** Works back from how a step ended to how its parts must have ended. */
class Reader {
  readonly runs: TestRun[] = [];
  readonly #parse: ParseScript;
  #shell: Shell = { folder: ".", ...NO_OPTIONS };

  constructor(parse: ParseScript) {
    this.#parse = parse;
  }

  script(text: string, outcome: TestRun["result"], depth: number): void {
    const { step, whole } = this.#parse(text);
    this.#step(step, whole ? outcome : "unknown", depth);
  }

  #step(step: Step, outcome: TestRun["result"], depth: number): void {
    if (step.type === "run") return this.#run(step, outcome, depth);
    const outer = { ...this.#shell };
    // One at a time, since a `set` among the steps changes the rules for those after it.
    for (const [at, each] of step.steps.entries()) {
      const isCondition = step.type === "not" || (/^(and|or)$/.test(step.type) && at < step.steps.length - 1);
      this.#shell.isTested = outer.isTested || isCondition;
      this.#step(each, this.#outcomeOf(step, at, outcome), depth);
    }
    this.#shell = step.type === "subshell" ? outer : { ...this.#shell, isTested: outer.isTested };
  }

  #outcomeOf({ type, steps }: Exclude<Step, Run>, at: number, outcome: TestRun["result"]): TestRun["result"] {
    const isLast = at === steps.length - 1;
    const others = steps.filter((_, index) => index !== at);
    const mustAllPass = type === "and" || (type === "pipe" && this.#shell.pipefail);
    if (mustAllPass) {
      if (outcome === "passed" || outcome === "unknown" || others.every(cannotFail)) return outcome;
      return others.every(failsOnlyByTests) ? "suspect" : "unknown";
    }
    switch (type) {
      case "sequence": {
        if (steps.slice(0, -1).some((each) => runsOf(each).some(endsShell))) return "unknown";
        if (!this.#shell.errexit || this.#shell.isTested || steps.length === 1) return isLast ? outcome : "unknown";
        // `set -e` spares a failure to the left of `&&`, and one after `!`.
        if (outcome === "passed") return isLast || /^(run|pipe)$/.test(steps[at]?.type ?? "") ? outcome : "unknown";
        return others.every(cannotFail) ? outcome : "unknown";
      }
      case "or":
        if (outcome === "failed") return outcome;
        return outcome === "passed" && at === 0 && others.every(cannotPass) ? outcome : "unknown";
      case "not":
        return outcome === "passed" ? "failed" : outcome === "failed" ? "passed" : "unknown";
      case "pipe":
      case "subshell":
        return isLast ? outcome : "unknown";
      default:
        return "unknown";
    }
  }

  #run(run: Run, outcome: TestRun["result"], depth: number): void {
    for (const inner of run.inner) this.#step(inner, "unknown", depth);
    const mayWrite = !cannotFail(run) || run.redirections.some(({ type }) => type === "write");
    if (mayWrite) for (const earlier of this.runs.slice(-1)) earlier.isLast = false;
    const words = wordsOf(run);
    const [program = "", ...args] = words;
    if (program === "cd")
      this.#shell.folder = /^(\/|[a-z]:)/i.test(args[0] ?? "") ? `${args[0]}` : `${this.#shell.folder}/${args[0]}`;
    const own = this.#shell;
    const startsShell = /^(ba|da|k|z)?sh$/.test(programName(program));
    if (startsShell) this.#shell = { ...own, ...NO_OPTIONS };
    if (startsShell || program === "set") this.#setOptions(args);
    const wrapped = depth < DEEPEST_WRAPPING ? wrappedBy(run) : [];
    const passedOn = KEEPS_NO_CODE.test(programName(program)) ? "unknown" : outcome;
    for (const each of wrapped) {
      if ("words" in each) this.#run({ ...run, words: each.words, inner: [] }, passedOn, depth + 1);
      else this.script(each.script.value ?? "", passedOn, depth + 1);
    }
    if (startsShell) this.#shell = own;
    const suite = wrapped.length === 0 && suiteOf(words);
    if (suite)
      this.runs.push({ folder: own.folder, suite, result: outcome, byExitCode: outcome !== "unknown", isLast: true });
  }

  #setOptions(args: string[]): void {
    for (const [at, arg] of args.entries()) {
      if (/^[-+][a-z]*e[a-z]*$/.test(arg)) this.#shell.errexit = arg.startsWith("-");
      if (arg === "pipefail") this.#shell.pipefail = args[at - 1]?.startsWith("-") ?? false;
    }
  }
}

/** A word that is not known may well be a test file's name, as in `node "$file"`, but that would be a guess. */
function wordsOf({ words }: Run): string[] {
  return words.map(({ value = "$…" }) => value);
}

function cannotFail(step: Step): boolean {
  if (step.type !== "run") return step.type === "and" && step.steps.every(cannotFail);
  const [program = "true", ...args] = wordsOf(step);
  // Given a file, these fail when it is missing.
  return (
    CANNOT_FAIL.test(program) && !(/^(cat|tail|head|wc|sort)$/.test(program) && args.some((arg) => /^[^-\d]/.test(arg)))
  );
}

function cannotPass(step: Step): boolean {
  if (step.type === "sequence") return step.steps.slice(-1).some(cannotPass);
  return step.type === "run" && /^(false|exit [1-9]\d?)$/.test(wordsOf(step).join(" "));
}

function failsOnlyByTests(step: Step): boolean {
  if (step.type !== "run") return step.type === "and" && step.steps.every(failsOnlyByTests);
  return cannotFail(step) || suiteOf(wordsOf(step)) !== undefined;
}

function endsShell({ words }: Run): boolean {
  return /^(exit|exec|return)$/.test(words[0]?.value ?? "");
}
