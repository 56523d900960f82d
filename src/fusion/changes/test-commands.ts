import { isInterpreter, isShell, operandPlaces, runsPackagePrograms } from "../shell/programs.ts";
import { programName } from "../shell/script.ts";
import { anyPattern } from "../text/strings.ts";

const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|__mocks__|__fixtures__|testdata|e2e)\/|\.(golden|snap)$|(^|[/._-])(tests?|specs?)\.[^/]+$|(^|\/)(test[_-][^/]+|conftest\.py)$/i;
const TEST_CLASS_FILE = /[a-z0-9](Tests?|Spec)\.\w+$/;
/** What a folder of tests calls the script that runs them all. */
const ENTRY_POINT = /^(index|main|all|run(ner|[_-]?(all|tests))?)(\.\w+)?$/;
const HELPER =
  /(^|[._-])(set-?up|teardown|fixtures?|seed|gen(erate)?|update|helpers?|utils?|data|env|server|conftest)[._-]/i;

const RUNNER =
  /^(jest|vitest|_?mocha|ava|tap|tape|uvu|jasmine|karma|pytest|py\.test|unittest|nose2|tox|nox|rspec|phpunit|pest|ctest|bats|prove|gotestsum)$/;
/** These run tests when a subcommand, script or target says so. */
const TASK_RUNNER =
  /^(npm|pnpm|yarn|bun|deno|turbo|lerna|nx|ng|hatch|cargo|go|dotnet|swift|zig|mix|dart|flutter|g?make|just|task|rake|rails|composer|mvnw?|gradlew?|sbt|bazel|stack|cabal|lein|meson|playwright)$/;
const TEST_TASK = /^(nextest|spec|(\S*:)?tests?([:_-]\S*)?|[\w-]+[_-]tests?)$/;
/** Build tools take several targets, as in `mvn clean test`. With each, its other targets that test, and those that may. */
const BUILD_TOOLS: [program: RegExp, tests?: RegExp, mayTest?: RegExp][] = [
  [/^g?make$/, /^(dist)?check$/],
  [/^mvnw?$/, /^verify$/, /^(package|install)$/],
  [/^gradlew?$/, /^(\S*:)?(check|[a-z]\w*Test)$/, /^(\S*:)?build$/],
  [/^(sbt|rake|zig)$/],
];
const RUNS_NO_TEST =
  /^(--(help|version|list|listTests|collect-only|co|no-run|dry-run|check|init|showConfig)|-D(skipTests|maven\.test\.skip)(=true)?)$/;
const SKIPS_TESTS = /^(g?make .*(?<= )-n|gradlew? .*(-x|--exclude-task) test)( |$)/;
/** Options that change how a run is shown or when it gives up, but not which tests a passing one holds. */
const ONLY_SHOWS =
  /^(--|-[qvs]+|-count=\d+|--(silent|quiet|verbose|(no-)?colou?rs?|no-?capture|(test-)?reporter=.*|tb=.*|runInBand|run|exit|bail|(no-)?fail-?fast|maxfail=\d+|watch(All)?=false))$/;
const SHOWS_BY_VALUE = /^--((test-)?reporter|tb|maxfail)$/;

/** The lines in which common runners sum up a failed run. A test's name or a linter's output does not look like them. */
const FAILURE_SUMMARY = anyPattern(
  [
    /^\s*[1-9]\d* (failing|failed|fail|tests? failed)$/,
    /^[#ℹ] fail +[1-9]/,
    /^\s*(Tests?|Test Suites|Test Files):? +(\d+ \w+[,| ]+)*[1-9]\d* failed/,
    /^[= ]*[1-9]\d* failed(, \d+ \w+)* in [\d.]+s/,
    /^FAILED (\S+::|\((failures|errors)=)/,
    /^(test result: FAILED|--- FAIL: |FAIL\t| ?FAIL +\S+\.\w+|✖ failing tests:|Failed! +- |FAILURES!)/,
    /^not ok \d+(?!\d|.*# (TODO|SKIP))/,
    /^\d+ (examples?|tests?|runs, \d+ assertions), [1-9]\d* failures?/,
    /Tests run: \d+, Failures: [1-9]/,
  ],
  "m",
);

const PASS_SUMMARY =
  /^\s*[1-9]\d* (passing|pass(ed)?|tests? passed)\b|^[#ℹ] pass +[1-9]|^ok \d|^Ran [1-9]\d* tests? in |^=+ [1-9]\d* passed|^[1-9]\d* (examples?|tests?|runs, \d+ assertions), 0 failures|Tests run: [1-9]/m;

/** The tests that a simple command runs. */
export interface Suite {
  /** The words that say which, in one spelling. */
  suite: string[];
  /** It may run none: a script that only lies among the tests, or a build that can include them. */
  isUncertain?: boolean;
}

export function isRunner(program: string): boolean {
  return RUNNER.test(program);
}

export function isTestFile(path: string): boolean {
  return TEST_FILE.test(path) || TEST_CLASS_FILE.test(path);
}

export function showsFailedTests(output: string): boolean {
  // pnpm and turbo put the package and its script before each line.
  return FAILURE_SUMMARY.test(output) || FAILURE_SUMMARY.test(output.replace(/^\S+[ :]test\S*: /gm, ""));
}

export function showsTests(output: string): boolean {
  return PASS_SUMMARY.test(output) || showsFailedTests(output);
}

/** `undefined` if the command runs no test. That goes by the program, so `grep test` and `eslint a.test.js` run none. */
export function suiteOf([path = "", ...args]: string[]): Suite | undefined {
  const program = programName(path);
  if (args.some((arg) => RUNS_NO_TEST.test(arg)) || SKIPS_TESTS.test([program, ...args].join(" "))) return undefined;
  const telling = args
    .filter((arg, at) => !ONLY_SHOWS.test(arg) && !SHOWS_BY_VALUE.test(arg) && !SHOWS_BY_VALUE.test(args[at - 1] ?? ""))
    .map((arg) => arg.replace(/^\.\/(?!\.\.\.)(?=.)/, ""));
  if (RUNNER.test(program)) {
    const idle = program === "vitest" ? "run" : program === "pytest" ? "-x" : undefined;
    return { suite: [program, ...telling.filter((arg) => arg !== idle)] };
  }
  if (isInterpreter(program)) return interpreted(program, args, telling);
  if (TASK_RUNNER.test(program)) return taskOf(program, telling);
  return path.includes("/") ? scriptOf(path, [path.replace(/^\.\//, ""), ...telling]) : undefined;
}

function interpreted(program: string, args: string[], telling: string[]): Suite | undefined {
  const suite = [program, ...telling];
  const [at = telling.length] = operandPlaces(program, telling);
  const [first = "", second] = telling.slice(at);
  const options = args.slice(0, operandPlaces(program, args)[0]);
  if (args.includes("--test")) return { suite };
  if (options.includes("--run")) return TEST_TASK.test(first) ? { suite } : undefined;
  // A shell's `-e` and `-l` are options for the script, not code in its place.
  if (options.some((arg) => (isShell(program) ? /^-[cn]$/ : /^-(c|e|p|n|l|-eval|-print)$/).test(arg))) return undefined;
  if (options.includes("-m") || RUNNER.test(programName(first).replace(/\.[cm]?js$/, "")))
    return suiteOf([first.replace(/\.[cm]?js$/, ""), ...telling.slice(at + 1)]);
  return first === "manage.py" && second === "test" ? { suite } : scriptOf(first, suite);
}

function taskOf(program: string, telling: string[]): Suite | undefined {
  const words = telling.filter((arg) => !/^run(-script)?$/.test(arg)).map((arg) => (arg === "t" ? "test" : arg));
  const suite = [program, ...words];
  const places = operandPlaces(program, words);
  const tasks = places.map((at) => words[at] ?? "");
  const [first = ""] = tasks;
  if (runsPackagePrograms(program) && (RUNNER.test(first) || isInterpreter(first) || first === "playwright")) {
    const inner = suiteOf(words.slice(places[0]));
    // The options before it may choose a package.
    return inner && { ...inner, suite: [...inner.suite, ...words.slice(0, places[0])] };
  }
  const [isBuildTool, tests, mayTest] = BUILD_TOOLS.find(([name]) => name.test(program)) ?? [];
  const skipped =
    first === "workspace" ? 2 : tasks.findIndex((task) => !/^(workspaces|foreach|recursive|run-many)$/.test(task));
  const targets = isBuildTool ? tasks : tasks.slice(skipped, skipped + 1);
  if (targets.some((task) => TEST_TASK.test(task) || tests?.test(task))) return { suite };
  return targets.some((task) => mayTest?.test(task)) ? { suite, isUncertain: true } : undefined;
}

/** A folder of tests also holds the scripts that prepare them. */
function scriptOf(path: string, suite: string[]): Suite | undefined {
  if (!isTestFile(path)) return undefined;
  const name = path.replace(/^.*\//, "");
  const isNamedAsTest = /\.(test|spec)\./.test(name) || (isTestFile(name) && !HELPER.test(name));
  return isNamedAsTest || (ENTRY_POINT.test(name) && /(^|\/)(tests?|specs?|e2e)\/[^/]+$/.test(path))
    ? { suite }
    : { suite, isUncertain: true };
}
