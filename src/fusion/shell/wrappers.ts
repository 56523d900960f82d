import { isShell, operandPlaces } from "./programs.ts";
import { programName, type Run, type Word } from "./script.ts";

/** What a program such as `env` or `sh -c` goes on to run. A script without a value cannot be known. */
export type Wrapped = { words: Word[] } | { script: Word };

interface Wrapper {
  /** Its options that take the next word as their value. */
  valued?: string;
  /** Its options whose value is a script. */
  scripts?: string;
  /** How many operands of its own come before the command. */
  operands?: number;
}

const PACKAGE_RUNNER: Wrapper = {
  valued: "-p --package -w --workspace --with --from --python --project --directory --group --extra",
  scripts: "-c --call",
};

const WRAPPERS = new Map<string, Wrapper>([
  ["env", { valued: "-u --unset -C --chdir -a --argv0 -P", scripts: "-S --split-string" }],
  ["timeout", { valued: "-s --signal -k --kill-after", operands: 1 }],
  ["xargs", { valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars" }],
  ["sudo", { valued: "-u -g -h -p -C -D -R -T -U --user --group --chdir" }],
  ["doas", { valued: "-u -C" }],
  ["nice", { valued: "-n --adjustment" }],
  ["ionice", { valued: "-c -n" }],
  ["time", { valued: "-f -o --format --output" }],
  ["stdbuf", { valued: "-i -o -e" }],
  ["exec", { valued: "-a" }],
  ["flock", { valued: "-w -E --timeout", scripts: "-c --command", operands: 1 }],
  ["taskset", { operands: 1 }],
  ["xvfb-run", { valued: "-n -s -e -f -p -w" }],
  ["strace", { valued: "-e -o -p -s" }],
  ["script", { scripts: "-c --command", operands: 1 }],
  ["su", { scripts: "-c --command", operands: 1 }],
  ...named("command builtin nohup setsid busybox caffeinate unbuffer chronic cross-env corepack c8 nyc", {}),
  ...named("npx pnpx bunx uvx", PACKAGE_RUNNER),
]);

/** Tools that run any program after one of these words. */
const RUNS_ANY = /^((npm|pnpm|yarn|bun|bundle|mise) (exec|dlx|x)|(uv|poetry|pipenv|pipx|pdm|hatch) run)$/;

function named(names: string, wrapper: Wrapper): [string, Wrapper][] {
  return names.split(" ").map((name) => [name, wrapper]);
}

/** The commands that this one starts in its turn, as far as its words tell. */
export function wrappedBy({ words, redirections }: Pick<Run, "words" | "redirections">): Wrapped[] {
  const [first, ...args] = words;
  const program = programName(first?.value ?? "");
  if (isShell(program)) return shellScript(args, redirections);
  if (program === "eval") return [{ script: joined(args) }];
  if (program === "trap") return args.slice(0, 1).map((script) => ({ script }));
  if (program === "find") return foundActions(args);
  if (program === "watch") {
    const [wrapped] = afterOptions(args, { valued: "-n --interval" });
    return wrapped && "words" in wrapped ? [{ script: joined(wrapped.words) }] : [];
  }
  const [verb = 0] = operandPlaces(
    program,
    args.map(({ value = "" }) => value),
  );
  if (RUNS_ANY.test(`${program} ${args[verb]?.value}`)) return afterOptions(args.slice(verb + 1), PACKAGE_RUNNER);
  const wrapper = WRAPPERS.get(program);
  if (!wrapper || (program === "command" && /^-[vV]$/.test(args[0]?.value ?? ""))) return [];
  const wrapped = afterOptions(args, wrapper);
  if (program !== "xargs") return wrapped;
  // It adds words from its input, at the end or in the place of a mark.
  const unmarked = (word: Word): Word => (/\{\}|^[%@]$/.test(word.value ?? "") ? {} : word);
  return wrapped.map((each) => ("words" in each ? { words: [...each.words.map(unmarked), {}] } : each));
}

/** True for a program whose job is to run whatever it is given. */
export function isWrapper(program: string): boolean {
  return WRAPPERS.has(program) || isShell(program) || ["eval", "trap", "watch"].includes(program);
}

function afterOptions(args: Word[], { valued = "", scripts = "", operands = 0 }: Wrapper): Wrapped[] {
  const isIn = (list: string, option: string): boolean =>
    list.split(" ").includes(/^-[a-z]+$/i.test(option) ? `-${option.at(-1)}` : option);
  let skipped = 0;
  for (let at = 0; at < args.length; at++) {
    const value = args[at]?.value ?? "";
    const [, option = "", attached] = /^(--[\w-]+(?==)|-\w)=?(.+)$/s.exec(value) ?? [];
    if (value && isIn(scripts, value)) return [{ script: joined(args.slice(at + 1)) }];
    if (option && isIn(scripts, option)) return [{ script: joined([{ value: attached }, ...args.slice(at + 1)]) }];
    if (value.startsWith("-")) at += Number(isIn(valued, value));
    else if (!/^\w+=/.test(value) && skipped++ === operands) return [{ words: args.slice(at) }];
  }
  return [];
}

/** A shell that is given neither `-c` nor a file runs its input. */
function shellScript(args: Word[], redirections: Run["redirections"]): Wrapped[] {
  const has = (option: RegExp): boolean => args.some(({ value = "" }) => option.test(value));
  const operand = args.find(
    ({ value }, at) => !/^[-+]/.test(value ?? "") && !/^[-+][a-z]*o$/i.test(args[at - 1]?.value ?? ""),
  );
  if (has(/^-[a-z]*c[a-z]*$/i)) return [{ script: operand ?? {} }];
  if (has(/^--(version|help)$/) || (operand && !has(/^-[a-z]*s[a-z]*$/))) return [];
  return [{ script: redirections.findLast(({ type }) => type === "text")?.target ?? {} }];
}

function foundActions(args: Word[]): Wrapped[] {
  const start = args.findIndex(({ value = "" }) => /^-(exec|ok)(dir)?$/.test(value));
  if (start < 0) return [];
  const rest = args.slice(start + 1);
  const end = rest.findIndex(({ value }) => value === ";" || value === "+");
  const words = (end < 0 ? rest : rest.slice(0, end)).map((word) => (word.value === "{}" ? {} : word));
  return [{ words }, ...(end < 0 ? [] : foundActions(rest.slice(end)))];
}

function joined(words: Word[]): Word {
  return words.every(({ value }) => value !== undefined) ? { value: words.map(({ value }) => value).join(" ") } : {};
}
