import { decodeText, encodeText, isBinary, legible, usualLineEnding } from "../../system/files/text-file.ts";
import { MB } from "../snapshots/limits.ts";

/** A larger file is reviewed as a whole. */
const MOST_BYTES = 4 * MB;
/** As the editor counts lines. */
const LINE = /[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g;
const UTF8_MARK = /^\xEF\xBB\xBF/;

/**
 * A text file as lines, each with its ending. A line has one character for each byte, so that it is written back exactly
 * whatever its encoding. Only UTF-16 is converted, to the bytes of UTF-8.
 */
export interface Page {
  lines: string[];
  /** The file with other lines in it. */
  bytesOf(lines: readonly string[]): Buffer;
}

/** `undefined` for a file that is binary or too large. */
export function pageOf(bytes: Buffer): Page | undefined {
  if (bytes.length > MOST_BYTES) return undefined;
  const file = decodeText(bytes);
  const isWide = file.encoding.startsWith("utf16");
  if (isBinary(file) || (isWide && !file.text.isWellFormed())) return undefined;
  const raw = (isWide ? Buffer.from(file.text) : bytes).toString("latin1");
  const mark = isWide ? "" : (UTF8_MARK.exec(raw)?.[0] ?? "");
  return {
    lines: raw.slice(mark.length).match(LINE) ?? [],
    bytesOf(lines) {
      // What was the last line may have others after it now.
      const ending = usualLineEnding(raw) ?? "\n";
      const ended = lines.map((line, at) => (at < lines.length - 1 && line === bare(line) ? line + ending : line));
      const narrow = Buffer.from(mark + ended.join(""), "latin1");
      return isWide ? encodeText({ ...file, text: narrow.toString() }) : narrow;
    },
  };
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
