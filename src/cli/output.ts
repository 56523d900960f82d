// Default imports, because an old Node would fail on a name that it lacks before the version check could explain.
import util from "node:util";

export type Style = Parameters<typeof util.styleText>[0];

/** Control codes other than tab and line feed, and the marks that reorder text on screen. */
const CONTROLS = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text that cannot move the cursor, recolour the screen or reach the clipboard. */
export function withoutControlCodes(text: string): string {
  return util.stripVTControlCharacters(text).replace(CONTROLS, "");
}

/** For what the user must approve: nothing is dropped, and each control code shows as an escape. */
export function visible(text: string): string {
  return text.replace(CONTROLS, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** For a name that must stay on one line. */
export function visibleLine(text: string): string {
  return visible(text).replaceAll("\n", "\\n");
}

/** Writes a result to stdout, ending it with one line feed. */
export function print(text: string): void {
  const result = withoutControlCodes(text);
  if (result) process.stdout.write(result.endsWith("\n") ? result : `${result}\n`);
}

/** Prints JSON with control codes as escapes, so that it is safe for a terminal and loses nothing. */
export function printJson(value: unknown): void {
  process.stdout.write(`${visible(JSON.stringify(value, undefined, 2))}\n`);
}

/** Colours text for stderr, if that is a terminal that takes colours. */
export function styled(style: Style, text: string): string {
  return util.styleText(style, text, { stream: process.stderr });
}

/** Writes one of Fusion's own messages to stderr. */
export function warn(message: string): void {
  process.stderr.write(`fusion: ${withoutControlCodes(message)}\n`);
}

/** Aligns the columns; the last one may be of any length. */
export function table(rows: string[][]): string {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

/** Somebody can see a question and answer it. */
export function hasTerminal(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY;
}
