import { fromFusion, quoteMarks, unquoteMarks } from "../../fusion/text/strings.ts";
import type { Excerpt } from "../../system/files/excerpt.ts";

/** A number on every line would add a third to the price of a read. */
const EVERY = 25;
const NUMBER_LINE = /^[ \t]*\[Fusion\] line \d+:(?:\r?\n|$)/gm;

/** The excerpt as a model gets it. A number stands on a line of its own, so it cannot be taken for indentation. */
export function withLineNumbers({ text, start }: Excerpt): string {
  const numbered = (line: string, place: number): string => {
    const number = start + place + 1;
    return place > 0 && number % EVERY === 0 ? `${fromFusion(`line ${number}:`)}\n${line}` : line;
  };
  return quoteMarks(text).split("\n").map(numbered).join("\n");
}

/** Text that a model may have copied from a read, as the file has it. */
export function asInFile(text: string): string {
  return unquoteMarks(text.replace(NUMBER_LINE, ""));
}
