import { parseScript } from "../../fusion/shell/parse.ts";
import { inSingleQuotes, isPlain, quoted } from "../../fusion/shell/quote.ts";
import { type Run, runsOf } from "../../fusion/shell/script.ts";
import { wrappedBy } from "../../fusion/shell/wrappers.ts";
import { oneLine } from "../../fusion/text/strings.ts";
import type { Shell } from "../../system/process/shell.ts";
import type { Value } from "./dialects.ts";

const MARK = "fusion_argument";
/** A way of quoting that brings this through unchanged brings any text through. */
const PROBE = `${MARK} '"\\ \`x\` $x ;)\n#`;

/** For a placeholder outside quotes, within double quotes, and within single ones. */
const QUOTINGS: ((value: Value) => string)[] = [
  ({ text, words = [text] }) => words.map((word) => quoted(word)).join(" "),
  ({ text }) => text.replace(/["\\`$]/g, "\\$&"),
  ({ text }) => inSingleQuotes(text),
];

/** Whether the mark names a program, or may be part of a script that a shell is given. */
function runsMark(run: Pick<Run, "words" | "redirections">): boolean {
  if (run.words[0]?.value?.includes(MARK)) return true;
  return wrappedBy(run).some((wrapped) =>
    "words" in wrapped ? runsMark({ ...wrapped, redirections: [] }) : (wrapped.script.value?.includes(MARK) ?? true),
  );
}

/** The value as it must be written into the line, or `undefined` if the shell could take it for code there. */
function written(value: Value, lineWith: (text: string) => string, language: Shell["language"]): string | undefined {
  const { text, words } = value;
  const marks = words?.map(() => MARK).join(" ");
  if (marks && runsOf(parseScript(lineWith(marks)).step).some(runsMark)) return undefined;
  if (text === "" || (isPlain(text) && (words?.length ?? 1) === 1)) return text;
  const fits = (quote: (value: Value) => string): boolean => {
    const { step, whole } = parseScript(lineWith(quote({ text: PROBE })));
    return whole && runsOf(step).some((run) => run.words.some((word) => word.value?.includes(PROBE)));
  };
  const quote = language === "bash" ? QUOTINGS.find(fits) : undefined;
  return quote ? quote(value) : words ? undefined : text;
}

/** Joins a command's own text with its values, so that the shell takes each of those as data. Throws if it might not. */
export function commandLine(pieces: (string | Value)[], language: Shell["language"]): string {
  const lineWith = (at: number, text: string): string =>
    pieces.map((piece, index) => (index === at ? text : typeof piece === "string" ? piece : "x")).join("");
  return pieces
    .map((piece, at) => {
      const text = typeof piece === "string" ? piece : written(piece, (text) => lineWith(at, text), language);
      if (text !== undefined) return text;
      throw new Error(`\`${oneLine(lineWith(at, "ARGUMENT"), 200)}\` could run your argument as shell code`);
    })
    .join("");
}
