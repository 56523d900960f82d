import { type ParseScript, programName, type Run, runsOf, type Word } from "../../fusion/shell/script.ts";
import { wrappedBy } from "../../fusion/shell/wrappers.ts";

const DEEPEST_WRAPPING = 16;
/** Any other option of git's own takes no value, so the word after it is the subcommand. */
const GIT_VALUED = /^(-C|-c|--git-dir|--work-tree|--namespace|--config-env|--attr-source|--super-prefix)$/;

/** `certain` is false when the command could turn out to be the denied one, as `git $VERB` could. */
export interface Denial {
  rule: string;
  certain: boolean;
}

type Match = "yes" | "maybe" | "no";

/** The words of a rule from the settings, with its quotes read as a shell would. */
export function wordsOfRule(rule: string, parse: ParseScript): string[] {
  const { step, whole } = parse(rule);
  const [run, ...others] = runsOf(step);
  if (!run || !whole || others.length > 0) return rule.split(/\s+/);
  const assignments = run.assignments.map(({ name, value }) => `${name}=${value.value}`);
  return [...assignments, ...run.words.map(({ value = "" }) => value)];
}

/** The deny rule that some part of the command meets, however it is wrapped. It cannot see into scripts on disk. */
export function denialOf(command: string, rules: string[], parse: ParseScript): Denial | undefined {
  if (rules.length === 0) return undefined;
  const commands = commandsIn({ value: command }, parse, 0);
  const results = rules.map((rule) => {
    const wanted = wordsOfRule(rule, parse);
    return { rule, matches: commands.map((words) => match(wanted, words)) };
  });
  const certain = results.find(({ matches }) => matches.includes("yes"));
  const found = certain ?? results.find(({ matches }) => matches.includes("maybe"));
  return found && { rule: found.rule, certain: found === certain };
}

/** What cannot be read counts as a command of one unknown word. */
function commandsIn(script: Word, parse: ParseScript, depth: number): Word[][] {
  if (script.value === undefined) return [[{}]];
  const { step, whole } = parse(script.value);
  return [...runsOf(step).flatMap((run) => unwrapped(run, parse, depth)), ...(whole ? [] : [[{}]])];
}

function unwrapped(run: Pick<Run, "words" | "redirections">, parse: ParseScript, depth: number): Word[][] {
  if (depth > DEEPEST_WRAPPING) return [[{}]];
  const inner = wrappedBy(run).flatMap((each) =>
    "words" in each ? unwrapped({ ...run, ...each }, parse, depth + 1) : commandsIn(each.script, parse, depth + 1),
  );
  return [run.words, ...inner];
}

/** A rule's operands must come first and in order, and its options may stand anywhere. */
function match([name = "", ...wanted]: string[], [first, ...args]: Word[]): Match {
  if (!first) return "no";
  if (first.value === undefined || first.glob) return "maybe";
  const program = programName(first.value);
  if (program !== programName(name)) return "no";
  const operands = wanted.filter((word) => !word.startsWith("-"));
  const results = [
    matchOperands(operands, args, program),
    ...wanted.filter((word) => word.startsWith("-")).map((option) => matchOption(option, args)),
  ];
  if (!results.includes("no")) return results.includes("maybe") ? "maybe" : "yes";
  return program === "git" && args.some(({ value = "" }) => /^alias\.[^=]+=/i.test(value)) ? "maybe" : "no";
}

function matchOperands(wanted: string[], args: Word[], program: string): Match {
  let found = 0;
  for (const [at, { value, glob }] of args.entries()) {
    if (found === wanted.length) break;
    const before = args[at - 1]?.value ?? "";
    const isGitsOwn = program === "git" && found === 0;
    if (isGitsOwn && GIT_VALUED.test(before)) continue;
    if (value === wanted[found]) found++;
    else if (value === undefined || glob) return "maybe";
    else if (!/^[-+]/.test(value) && (isGitsOwn || !/^-[^=]*$/.test(before))) return "no";
  }
  return found === wanted.length ? "yes" : "no";
}

/** `-rf` is also met by `-fr` and by `-r -f`. */
function matchOption(option: string, args: Word[]): Match {
  const values = args.map(({ value }) => value);
  const letters = values.filter((value) => /^-[a-z]+$/i.test(value ?? "")).join("");
  const isMet =
    values.some((value) => value === option || value?.startsWith(`${option}=`)) ||
    (/^-[a-z]+$/i.test(option) && [...option].every((letter) => letters.includes(letter)));
  return isMet ? "yes" : values.includes(undefined) ? "maybe" : "no";
}
