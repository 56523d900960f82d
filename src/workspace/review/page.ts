import { isAscii, isUtf8 } from "node:buffer";
import { decodeText, encodeText, isBinary, legible, usualLineEnding } from "../../system/files/text-file.ts";
import { MB } from "../snapshots/limits.ts";

/** A larger file is reviewed as a whole. */
const MOST_BYTES = 4 * MB;
/** As the editor counts lines. */
const LINE = /[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g;
const UTF8_MARK = "\xEF\xBB\xBF";

/** The byte order mark that a file starts with. */
export const MARKS = ["none", "utf8", "utf16le", "utf16be"] as const;
export type Mark = (typeof MARKS)[number];
/** What the bytes of a page's lines are. `legacy` is any encoding but UTF-8. */
export const CHARSETS = ["ascii", "utf8", "legacy"] as const;
export type Charset = (typeof CHARSETS)[number];

/**
 * A text file as lines, each with its ending. A line has one character for each byte, so that it is written back exactly
 * whatever its encoding. Only UTF-16 is converted, to the bytes of UTF-8.
 */
export interface Page {
  lines: string[];
  mark: Mark;
  charset: Charset;
}

/** `undefined` for a file that is binary or too large. */
export function pageOf(bytes: Buffer): Page | undefined {
  if (bytes.length > MOST_BYTES) return undefined;
  const file = decodeText(bytes);
  const wide = isWide(file.encoding) ? file.encoding : undefined;
  if (isBinary(file) || (wide && !file.text.isWellFormed())) return undefined;
  const raw = (wide ? Buffer.from(file.text) : bytes).toString("latin1");
  const mark = wide ?? (raw.startsWith(UTF8_MARK) ? "utf8" : "none");
  const lines = raw.slice(mark === "utf8" ? UTF8_MARK.length : 0).match(LINE) ?? [];
  return { lines, mark, charset: wide ? "utf8" : charsetOf(bytes) };
}

export function isWide(encoding: string): encoding is "utf16le" | "utf16be" {
  return encoding.startsWith("utf16");
}

export function charsetOf(bytes: Buffer): Charset {
  if (isAscii(bytes)) return "ascii";
  return isUtf8(bytes) ? "utf8" : "legacy";
}

/** The file that has these lines. Bytes that are no UTF-8 cannot become UTF-16, and stay as they are. */
export function bytesOf(lines: readonly string[], mark: Mark): Buffer {
  // What was the last line may have others after it now.
  const ending = usualLineEnding(lines.join("")) ?? "\n";
  const ended = lines.map((line, at) => (at < lines.length - 1 && line === bare(line) ? line + ending : line));
  const narrow = Buffer.from((mark === "utf8" ? UTF8_MARK : "") + ended.join(""), "latin1");
  return isWide(mark) && isUtf8(narrow) ? encodeText({ text: narrow.toString(), encoding: mark, bom: true }) : narrow;
}

/** Without its ending. */
export function bare(line: string): string {
  const end = line.endsWith("\n") ? line.length - 1 : line.length;
  return line.slice(0, line[end - 1] === "\r" ? end - 1 : end);
}

/** A page's line as text, where the file's encoding is not known. */
export function legibleLine(line: string): string {
  return legible(decodeText(Buffer.from(bare(line), "latin1")));
}
