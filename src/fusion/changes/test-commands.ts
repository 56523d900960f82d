import { programName } from "../shell/script.ts";

const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e)\/|(^|[/._-])(tests?|specs?)\.[^/]+$|(^|\/)(test[_-][^/]+|conftest\.py)$/i;
const TEST_CLASS_FILE = /[a-z0-9](Tests?|Spec)\.\w+$/;

const RUNNER =
  /^(jest|vitest|_?mocha|ava|tap|tape|uvu|jasmine|karma|pytest|py\.test|unittest|nose2|tox|nox|rspec|phpunit|pest|ctest|bats|prove|gotestsum)$/;
/** These run the file that they are given. */
const INTERPRETER = /^(node|tsx|ts-node|python[\d.]*|py|ruby|php|perl|sh|bash|zsh)$/;
/** These run tests when a subcommand, script or target says so. */
const TASK_RUNNER =
  /^(npm|pnpm|yarn|bun|deno|turbo|nx|ng|hatch|cargo|go|dotnet|swift|zig|mix|dart|flutter|make|just|task|rake|rails|composer|mvnw?|gradlew?|sbt|bazel|stack|cabal|lein|meson|playwright)$/;
const TEST_TASK = /^(nextest|spec|(\S*:)?tests?([:_-]\S*)?|[\w-]+[_-]tests?)$/;
/** What follows one of these is a package's or a folder's name, even if that is `test`. */
const OTHER_TASK =
  /^(i|install|add|remove|uninstall|rm|update|view|info|why|ls|list|init|new|create|get|fmt|vet|lint|clippy|check)$/;
const VALUED_OPTION = /^(-C|-w|-F|-r|-p|-W|-X|--(prefix|cwd|dir|filter|workspace|require|import|loader|env-file))$/;
const RUNS_NO_TEST = /^--(help|version|list|listTests|collect-only|co|no-run|dry-run|check|init|showConfig)$/;
/** Options that change how a run is shown, but not which tests it holds. */
const ONLY_SHOWS =
  /^(--|-[qvs]+|--(silent|quiet|verbose|(no-)?colou?rs?|nocapture|(test-)?reporter=.*|tb=.*|runInBand|run|exit))$/;
const WIDENS =
  /\.\.\.$|^--?(r|recursive|all\b.*|ws|workspaces?|(include-)?ignored|features|tags|race|project|config)(=|$)/;

/** The lines in which common runners sum up a failed run. A test's name or a linter's output does not look like them. */
const FAILURE_SUMMARY = new RegExp(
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
  ]
    .map(({ source }) => source)
    .join("|"),
  "m",
);

export function isTestFile(path: string): boolean {
  return TEST_FILE.test(path) || TEST_CLASS_FILE.test(path);
}

export function showsFailedTests(output: string): boolean {
  return FAILURE_SUMMARY.test(output);
}

/**
 * The words that say which tests a simple command runs, in one spelling, or `undefined` if it runs none. That goes by
 * the program, so `grep test` and `eslint a.test.js` are no test runs.
 */
export function suiteOf([path = "", ...args]: string[]): string[] | undefined {
  const program = programName(path);
  if (args.some((arg) => RUNS_NO_TEST.test(arg))) return undefined;
  const telling = args.filter((arg) => !ONLY_SHOWS.test(arg)).map((arg) => arg.replace(/^\.\/(?!\.\.\.)/, ""));
  const operands = telling.filter((arg, at) => !arg.startsWith("-") && !VALUED_OPTION.test(telling[at - 1] ?? ""));
  const [first = ""] = operands;
  const fromFirst = (): string[] | undefined => suiteOf(telling.slice(telling.indexOf(first)));
  if (RUNNER.test(program)) return [program, ...telling.filter((arg) => program !== "vitest" || arg !== "run")];
  if (INTERPRETER.test(program)) {
    if (args.includes("--test")) return [program, ...telling];
    if (args.some((arg) => /^-(c|e|p|n|l|-eval|-print)$/.test(arg) && args.indexOf(arg) < args.indexOf(first)))
      return undefined;
    if (args.includes("-m") || RUNNER.test(programName(first).replace(/\.[cm]?js$/, ""))) return fromFirst();
    return isTestFile(first) || (first === "manage.py" && operands[1] === "test") ? [program, ...telling] : undefined;
  }
  if (TASK_RUNNER.test(program)) {
    if (/^(yarn|pnpm|bun)$/.test(program) && (RUNNER.test(first) || first === "playwright")) return fromFirst();
    const words = telling.filter((arg) => !/^run(-script)?$/.test(arg)).map((arg) => (arg === "t" ? "test" : arg));
    const tasks = words
      .slice(0, 4)
      .filter((arg, at) => !arg.startsWith("-") && !VALUED_OPTION.test(words[at - 1] ?? ""));
    // Build tools take several targets, as in `mvn clean test`; the others take one, and then its arguments.
    const targets = /^(make|mvnw?|gradlew?|sbt|rake|zig)$/.test(program)
      ? tasks
      : tasks.slice(0, first === "workspace" ? 3 : 1);
    return !OTHER_TASK.test(first) && targets.some((task) => TEST_TASK.test(task)) ? [program, ...words] : undefined;
  }
  return path.includes("/") && isTestFile(path) ? [path.replace(/^\.\//, ""), ...telling] : undefined;
}

/** True if the suite `outer` holds every test of `inner`: it lacks only a filter, or names the same files and more. */
export function holds(outer: string[], inner: string[]): boolean {
  if (outer.every((word, at) => word === inner[at]))
    return !inner.slice(outer.length).some((word) => WIDENS.test(word));
  const added = outer.filter((word) => !inner.includes(word));
  // An interpreter without `--test` runs only the first file.
  const takesSeveral = RUNNER.test(outer[0] ?? "") || outer.includes("--test") || outer[1] === "test";
  return (
    takesSeveral && inner.some(isTestFile) && inner.every((word) => outer.includes(word)) && added.every(isTestFile)
  );
}

/** True for a project's usual whole run, such as `npm test`, `pytest` or `go test ./...`. */
export function isWholeSuite([program = "", ...args]: string[]): boolean {
  return (RUNNER.test(program) || args.length > 0) && args.every((arg) => /^(test|--test|\.\/\.\.\.)$/.test(arg));
}
