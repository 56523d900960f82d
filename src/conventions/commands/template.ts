import { placeholderOf } from "../../fusion/pair/embedded-commands.ts";
import { type Dialect, type Invocation, speaksClaude, type Value } from "./dialects.ts";
import type { PromptFile } from "./prompt-file.ts";

/** A block that opens with ```!, or a code span after a `!` that starts a word. */
const EMBEDDED = /^```![ \t]*\n((?:(?!```).*\n)+)```[ \t]*$|(?<!\S)!`([^`\n]+)`/gm;

export function embedsCommands(file: Pick<PromptFile, "place" | "body">): boolean {
  return speaksClaude(file) && file.body.search(EMBEDDED) >= 0;
}

export interface Filled {
  /** With a placeholder for the output of each embedded command. */
  text: string;
  /** Each one's own text, and the values that go into it. */
  commands: (string | Value)[][];
}

/** Commands are found before any value is put in, and no value is searched, so an argument stays text. */
export function fill({ body, place }: Invocation["file"], dialect: Dialect): Filled {
  let taken = false;
  const piecesOf = (text: string): (string | Value)[] =>
    text.split(new RegExp(`(${dialect.placeholder.source})`)).map((piece, index) => {
      const value = index % 2 === 1 ? dialect.valueOf(piece) : undefined;
      taken ||= Boolean(value?.words?.length);
      return value ?? piece;
    });
  const prose = (text: string): string =>
    piecesOf(text)
      .map((piece) => (typeof piece === "string" ? piece : piece.text))
      .join("");

  const filled: Filled = { text: "", commands: [] };
  let from = 0;
  for (const { 0: whole, 1: block, 2: span = "", index } of speaksClaude({ place }) ? body.matchAll(EMBEDDED) : []) {
    filled.text += prose(body.slice(from, index)) + placeholderOf(filled.commands.length);
    filled.commands.push(piecesOf((block ?? span).trim()));
    from = index + whole.length;
  }
  filled.text += prose(body.slice(from));
  return { ...filled, text: `${filled.text}\n\n${dialect.appendix(taken)}`.trim() };
}
