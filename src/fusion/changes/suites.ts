import { isInterpreter } from "../shell/programs.ts";
import { isRunner, isTestFile } from "./test-commands.ts";

/** Options that pick tests by name. Not pytest's `-m`, which replaces the project's own choice. */
const NAME_FILTER = /^(-[ktg]|-run|-Dtest|--(f?grep|testNamePattern|test-name-pattern|testPathPatterns?|tests))(=|$)/;
/** The same, where other programs give the option another meaning. */
const OWN_FILTER = /^(cargo --test|ctest -R|(dotnet|swift|deno|phpunit|pest) --filter)(=|$)/;
const NARROWING_FLAG = /^--(lf|last-failed|onlyFailures|onlyChanged|exact|lib|doc|bins)$/;
/** Pairs of a word that takes in every package, and the option that picks one of them. */
const PACKAGES: [program: string, all: RegExp, one: RegExp][] = [
  ["cargo", /^--(workspace|all)$/, /^(-p|--package)(=|$)/],
  ["npm", /^(-ws|--workspaces)$/, /^(-w|--workspace)(=|$)/],
  ["pnpm", /^(-r|--recursive)$/, /^(-F|--filter)(=|$)/],
];

/** A suite's words, by what they do to the choice of tests. */
interface Selection {
  filters: string[];
  /** Files, folders and parts of names. Each one adds tests, and without any the runner takes its usual ones. */
  targets: string[];
  packages: string[] | "all";
  /** What these do is not known, so they may bring in other tests. */
  others: string[];
}

function selectionOf(suite: string[]): Selection {
  const [program = "", ...args] = suite;
  const selection = { filters: [] as string[], targets: [] as string[], packages: [] as string[], others: [program] };
  // Without `--test`, the words after an interpreter's script are that script's own.
  if (isInterpreter(program) && !args.includes("--test") && !args.includes("test"))
    return { ...selection, others: suite };
  const [, all, one] = PACKAGES.find(([name]) => name === program) ?? [];
  const rest = args.filter((word) => !all?.test(word)).values();
  for (const word of rest) {
    const withValue = (): string => (word.includes("=") ? word : `${word}=${rest.next().value}`);
    const before = args[args.indexOf(word) - 1] ?? "";
    const mayBeValue = /^-[^=]+$/.test(before) && before !== "--test" && selection.others.at(-1) === before;
    const hasTask = isRunner(program) || selection.others.length > 1;
    if (hasTask && (NAME_FILTER.test(word) || OWN_FILTER.test(`${program} ${word}`)))
      selection.filters.push(withValue());
    else if (NARROWING_FLAG.test(word)) selection.filters.push(word);
    else if (one?.test(word)) selection.packages.push(withValue());
    else if (hasTask && !mayBeValue && isTarget(suite, word)) selection.targets.push(word);
    else selection.others.push(word);
  }
  return args.some((word) => all?.test(word)) ? { ...selection, packages: "all" } : selection;
}

function isTarget([program = "", script]: string[], word: string): boolean {
  if (word.startsWith("-")) return false;
  if (script === "manage.py") return word !== "test";
  return /^(go|cargo|jest|vitest)$/.test(program) ? word !== "run" : isTestFile(word) || isTestFile(`${word}/`);
}

/** Whether a run of the target `outer`, or without any, takes in the target `inner`. */
function covers(program: string, outer: string | undefined, inner: string): boolean {
  if (outer === inner) return true;
  // Go takes one package, unless `...` asks for those below it.
  if (program === "go") {
    const folder = outer?.endsWith("/...") ? outer.replace(/^\.\/|\.\.\.$/g, "") : undefined;
    return folder !== undefined && !/^(\.\.)?\//.test(inner) && `${inner}/`.startsWith(folder);
  }
  if (outer === undefined) return !/^(\.\.|e2e)(\/|$)/.test(inner);
  return inner.startsWith(`${outer}::`) || inner.startsWith(outer.replace(/\/?$/, "/"));
}

/** True if the suite `outer` holds every test of `inner`: they differ only in words that are known to narrow a run. */
export function holds(outer: string[], inner: string[]): boolean {
  const [wide, narrow, program = ""] = [selectionOf(outer), selectionOf(inner), outer[0]];
  const same = (key: keyof Selection): boolean => JSON.stringify(wide[key]) === JSON.stringify(narrow[key]);
  if (!same("others") || (wide.filters.length > 0 && !same("filters"))) return false;
  if (!same("packages") && (wide.packages !== "all" || narrow.packages.length === 0)) return false;
  const targets = narrow.targets.length === 0 && program === "go" ? ["."] : narrow.targets;
  if (same("targets") || targets.length === 0) return same("targets");
  const reach = wide.targets.length > 0 ? wide.targets : [undefined];
  return targets.every((target) => reach.some((each) => covers(program, each, target)));
}

/** True for a project's usual whole run, such as `npm test`, `pytest` or `go test ./...`. */
export function isWholeSuite([program = "", ...args]: string[]): boolean {
  return (isRunner(program) || args.length > 0) && args.every((arg) => /^(test|--test|\.\/\.\.\.)$/.test(arg));
}
