import { basename, dirname, parse, relative } from "node:path";
import type { PromptFile } from "./prompt-file.ts";

/** The file in the active editor. */
export interface OpenFile {
  path: string;
  selection: string;
}

export interface Invocation {
  file: Pick<PromptFile, "place" | "path" | "header" | "body">;
  /** All that follows the command's name. */
  typed: string;
  root: string;
  open?: OpenFile | undefined;
}

/** What a placeholder stands for. Only what the user typed has `words`, as which it goes into a shell command. */
export interface Value {
  text: string;
  words?: string[];
}

/** One product's rules for arguments, applied to one invocation. */
export interface Dialect {
  /** Has the flag `g`, and no groups. */
  placeholder: RegExp;
  /** `undefined` leaves the placeholder as it is. */
  valueOf(placeholder: string): Value | undefined;
  /** What goes after the prompt, given whether a placeholder has taken an argument. */
  appendix(taken: boolean): string;
}

const QUOTED = String.raw`"(?:\\.|[^"\\])*"|'[^']*'|“[^“”]*”`;
/** A quote opens only at the start of a word or after `name=`, so that an apostrophe is a letter. */
const WORD = new RegExp(String.raw`([\w-]{1,64}=)?(${QUOTED})(?!\S)|(?:\\ |\S)+`, "gs");

export function splitArguments(typed: string): string[] {
  return [...typed.matchAll(WORD)].map(([word, name = "", quoted]) => {
    if (quoted === undefined) return word.replaceAll("\\ ", " ");
    return name + (quoted.startsWith('"') ? quoted.slice(1, -1).replace(/\\(["\\])/g, "$1") : quoted.slice(1, -1));
  });
}

function valueOfWords(words: string[]): Value {
  return { text: words.join(" "), words };
}

function numbersIn(placeholder: string): number[] {
  return (placeholder.match(/\d+/g) ?? []).map(Number);
}

function claude({ file, typed, root }: Invocation): Dialect {
  const words = splitArguments(typed);
  const names = file.header.list("arguments").flatMap((item) => item.split(/\s+/));
  const named = names.filter((name) => /^[A-Za-z_][\w-]*$/.test(name)).toSorted((a, b) => b.length - a.length);
  const word = `(?:${["ARGUMENTS", String.raw`\d+`, ...named].join("|")})`;
  const fixed = new Map([
    ["CLAUDE_SKILL_DIR", dirname(file.path)],
    ["CLAUDE_PROJECT_DIR", root],
  ]);
  const braced = `(?:${["ARGUMENTS", ...named, ...fixed.keys()].join("|")})`;
  return {
    placeholder: new RegExp(String.raw`\\\$(?=${word})|\$ARGUMENTS\[\d+\]|\$${word}(?!\w)|\$\{${braced}\}`, "g"),
    valueOf(placeholder) {
      if (placeholder === "\\$") return { text: "$" };
      const name = placeholder.replace(/[${}]/g, "");
      const folder = fixed.get(name);
      if (folder) return { text: folder };
      if (name === "ARGUMENTS") return { text: typed, words };
      const [index = 0] = names.includes(name) ? [names.indexOf(name)] : numbersIn(name);
      // It may be a price, or awk's field.
      const isNoArgument = /^[1-9]/.test(name) && index >= words.length;
      return isNoArgument ? undefined : valueOfWords(words.slice(index, index + 1));
    },
    appendix: (taken) => (typed && !taken ? `ARGUMENTS: ${typed}` : ""),
  };
}

function pi({ typed }: Invocation): Dialect {
  const words = splitArguments(typed);
  return {
    placeholder: /\$(?:@|ARGUMENTS\b|[1-9]\d*|\{(?:@|ARGUMENTS|[1-9]\d*)(?::-[^}]{0,1000}|(?::\d+){1,2})?\})/g,
    valueOf(placeholder) {
      const [target = "", ...fallback] = placeholder.replace(/^\$\{?|\}$/g, "").split(":-");
      const [from = 1, count = /^\d/.test(target) ? 1 : words.length] = numbersIn(target);
      const chosen = words.slice(Math.max(0, from - 1)).slice(0, count);
      return chosen.length === 0 && fallback.length > 0 ? { text: fallback.join(":-") } : valueOfWords(chosen);
    },
    appendix: (taken) => (taken ? "" : typed),
  };
}

const INPUT = /\$\{input:([^:}\n]{1,100})(?::([^}\n]{0,300}))?\}/g;

/** The names of a Copilot prompt's inputs, in the order in which arguments fill them. */
export function inputsOf(body: string): string[] {
  return [...new Set([...body.matchAll(INPUT)].map(([, name = ""]) => name))];
}

/** `name=value` fills that input. Other words fill the rest in order, and the last takes all that is left. */
function fillInputs(names: string[], typed: string): { values: Map<string, string>; left: string } {
  const values = new Map<string, string>();
  const words = splitArguments(typed).filter((word) => {
    const name = names.find((each) => word.toLowerCase().startsWith(`${each.toLowerCase()}=`));
    if (name) values.set(name, word.slice(name.length + 1));
    return !name;
  });
  const open = names.filter((name) => !values.has(name));
  const isOneText = values.size === 0 && open.length <= 1 && words.length > 1;
  const rest = (): string => (isOneText ? typed : words.join(" "));
  for (const name of open.slice(0, words.length))
    values.set(name, name === open.at(-1) ? rest() : (words.shift() ?? ""));
  return { values, left: open.length === 0 ? rest() : "" };
}

function copilot({ file, typed, root, open }: Invocation): Dialect {
  const { values, left } = fillInputs(inputsOf(file.body), typed);
  const ofFile = (read: (path: string) => string): string => (open ? read(open.path) : "(no file is open)");
  const selection = open?.selection || "(nothing is selected)";
  const variables: Record<string, string> = {
    workspaceFolder: root,
    workspaceFolderBasename: basename(root),
    selection,
    selectedText: selection,
    file: ofFile((path) => path),
    relativeFile: ofFile((path) => relative(root, path)),
    fileBasename: ofFile(basename),
    fileDirname: ofFile(dirname),
    fileBasenameNoExtension: ofFile((path) => parse(path).name),
  };
  return {
    placeholder: new RegExp(String.raw`\$\{(?:input:[^}\n]{1,401}|${Object.keys(variables).join("|")})\}`, "g"),
    valueOf(placeholder) {
      const [variable = "", name = "", ...hint] = placeholder.slice(2, -1).split(":");
      if (variable !== "input") return { text: variables[variable] ?? "" };
      const example = hint.length > 0 ? ` (${hint.join(":")})` : "";
      return { text: values.get(name) ?? `[${name}${example}: not given, so ask the user if you need it]` };
    },
    appendix: () => left,
  };
}

function cursor({ typed }: Invocation): Dialect {
  return {
    placeholder: /\$ARGUMENTS\b/g,
    valueOf: () => valueOfWords([typed]),
    appendix: (taken) => (taken ? "" : typed),
  };
}

/** Skills have Claude's rules, wherever they lie. */
export function speaksClaude({ place }: Pick<PromptFile, "place">): boolean {
  return place.kind === "skill" || place.product === "claude";
}

export function dialectOf(invocation: Invocation): Dialect {
  if (speaksClaude(invocation.file)) return claude(invocation);
  const { product } = invocation.file.place;
  return (product === "pi" ? pi : product === "copilot" ? copilot : cursor)(invocation);
}
