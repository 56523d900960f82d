import { isShell } from "../shell/programs.ts";
import { type ParseScript, programName, type Run, runsOf, type Step } from "../shell/script.ts";
import { wrappedBy } from "../shell/wrappers.ts";
import { type Suite, showsFailedTests, showsTests, suiteOf } from "./test-commands.ts";

const DEEPEST_WRAPPING = 8;
/** With these the shell or `timeout` says that the program did not start, or was ended. */
const NO_VERDICT = [124, 126, 127, 130, 137, 143];
const NEVER_STARTED = /^npm (error|ERR!) (Missing script|code ENOENT)|^\S*sh: .*\b(cd|pushd): |No module named pytest/m;
const CANNOT_FAIL = /^(cd|pushd|popd|echo|printf|true|:|export|set|sleep|tail|head|tee|cat|wc|sort)$/;
/** Their exit code is not simply that of what they run. */
const KEEPS_NO_CODE = /^(find|xargs|watch|trap|script|setsid)$/;
/** Any other variable may choose tests, as `INTEGRATION=1` does. */
const IDLE_VARIABLE =
  /^(CI|NO_COLOR|FORCE_COLOR|TERM|DEBUG|RUST_BACKTRACE|RUST_LOG|PYTHON(UNBUFFERED|DONTWRITEBYTECODE))$/;
/** Their options have no bearing on which tests run. */
const IDLE_WRAPPER = /^(timeout|time|nice|ionice|stdbuf|xvfb-run|c8|nyc|flock|taskset|strace|caffeinate|xargs|find)$/;
const IDLE_OPTION = /^(--|-[qy]|--(yes|no|no-install|quiet|silent|offline|frozen|locked|no-sync))$/;
const FOLDER_OPTION = /^(?:-C|--chdir|--directory|--dir|--cwd)(?:=(.*))?$/;

type Outcome = "passed" | "failed" | "unknown";

/** One start of a test runner within a command. `suspect`: of the command's suspects, at least one failed. */
export interface TestRun extends Suite {
  /** As the `cd`s before it name it, from the working root. */
  folder: string;
  /** The variables and the wrappers' options that it ran with, in one spelling. */
  setting: string;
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
  const runs = confirmed(reader.runs, outcome, output);
  if (!showsFailedTests(output) || runs.some(({ result }) => result === "failed" || result === "suspect")) return runs;
  const unknown = runs.filter(({ result, isUncertain }) => result === "unknown" && !isUncertain);
  // A runner that prints failures and exits with 0 proves nothing, and nor does a failure before a second try.
  const isRetried = new Set(runs.map(({ suite }) => suite.join(" "))).size < runs.length;
  const change = unknown.length === 0 ? "unknown" : isRetried ? undefined : unknown.length === 1 ? "failed" : "suspect";
  const changed = unknown.length === 0 ? runs.filter(({ isUncertain }) => !isUncertain) : unknown;
  return runs.map((run) => (change && changed.includes(run) ? { ...run, result: change, byExitCode: false } : run));
}

/**
 * A runner's summary shows that an uncertain run was one of tests, unless another could have printed it. Otherwise its
 * failure leaves the result unknown, and its pass is kept only to replace such a failure.
 */
function confirmed(runs: TestRun[], outcome: Outcome, output: string): TestRun[] {
  const isAlone = runs.every(({ isUncertain }) => isUncertain);
  if (isAlone && showsTests(output)) return runs.map((run) => ({ ...run, isUncertain: false }));
  return runs.flatMap((run): TestRun[] => {
    if (!run.isUncertain || run.result === "passed") return [run];
    return run.result === "failed" || (isAlone && outcome === "failed") ? [{ ...run, result: "unknown" }] : [];
  });
}

/** The state of one shell. What a subshell or a child shell changes in it ends with that shell. */
interface Shell {
  folder: string;
  /** Where `popd` returns to. */
  pushed: string[];
  variables: Record<string, string>;
  /** Those of the wrappers that it runs under. */
  options: string[];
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
  #shell: Shell = { folder: ".", pushed: [], variables: {}, options: [], ...NO_OPTIONS };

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
    const own = this.#shell;
    const assigned = withVariables(
      own,
      run.assignments.map(({ name, value }) => `${name}=${value.value ?? "$…"}`),
    );
    const wrapped = depth < DEEPEST_WRAPPING ? wrappedBy(run) : [];
    const passedOn = KEEPS_NO_CODE.test(programName(program)) ? "unknown" : outcome;
    const startsShell = isShell(programName(program));
    for (const each of wrapped) {
      if ("words" in each) {
        this.#shell = under(assigned, words.slice(0, -each.words.length));
        this.#run({ ...run, assignments: [], words: each.words, inner: [] }, passedOn, depth + 1);
      } else {
        this.#shell = { ...assigned, ...(startsShell && NO_OPTIONS) };
        if (startsShell) this.#setOptions(args);
        this.script(each.script.value ?? "", passedOn, depth + 1);
      }
    }
    // Only these run their command in the shell itself.
    if (!/^(eval|command|builtin)$/.test(program)) this.#shell = after(own, words);
    if (program === "set") this.#setOptions(args);
    const suite = wrapped.length === 0 && suiteOf(words);
    if (!suite) return;
    const { folder, variables, options } = assigned;
    const setting = JSON.stringify([Object.entries(variables).sort(), options]);
    this.runs.push({ ...suite, folder, setting, result: outcome, byExitCode: outcome !== "unknown", isLast: true });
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

function within(folder: string, path = "~"): string {
  return /^(\/|[a-z]:)/i.test(path) ? path : `${folder}/${path}`;
}

function withVariables(shell: Shell, words: string[]): Shell {
  const pairs = words.flatMap((word) => {
    const [, name, value] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    return name && !IDLE_VARIABLE.test(name) ? [[name, value]] : [];
  });
  return { ...shell, variables: { ...shell.variables, ...Object.fromEntries(pairs) } };
}

/** The shell after a command that moves it or sets its variables. */
function after(shell: Shell, [program, ...args]: string[]): Shell {
  const { folder, pushed, variables } = shell;
  const target = within(
    folder,
    args.find((arg) => !/^-./.test(arg)),
  );
  switch (program) {
    case "cd":
      return { ...shell, folder: target };
    case "pushd":
      return { ...shell, folder: target, pushed: [folder, ...pushed] };
    case "popd":
      return { ...shell, folder: pushed[0] ?? folder, pushed: pushed.slice(1) };
    case "export":
      return withVariables(shell, args);
    case "unset":
      return {
        ...shell,
        variables: Object.fromEntries(Object.entries(variables).filter(([name]) => !args.includes(name))),
      };
    default:
      return shell;
  }
}

/** What a wrapper's own words, as in `env A=1` or `uv run --directory api`, change for the command that it runs. */
function under(shell: Shell, [path = "", ...args]: string[]): Shell {
  if (IDLE_WRAPPER.test(programName(path))) return shell;
  const inner = withVariables(shell, args);
  const rest = args.values();
  for (const arg of rest) {
    const [movesTo, attached] = FOLDER_OPTION.exec(arg) ?? [];
    if (movesTo) inner.folder = within(inner.folder, attached ?? rest.next().value);
    else if (!IDLE_OPTION.test(arg) && !/^(\w+=|(run|exec|dlx|x)$)/.test(arg)) inner.options = [...inner.options, arg];
  }
  return inner;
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
  const suite = suiteOf(wordsOf(step));
  return cannotFail(step) || (suite !== undefined && !suite.isUncertain);
}

function endsShell({ words }: Run): boolean {
  return /^(exit|exec|return)$/.test(words[0]?.value ?? "");
}
