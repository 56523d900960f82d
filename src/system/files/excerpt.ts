import { linesOf } from "./text-file.ts";

const MOST_LINES = 2000;
const MOST_BYTES = 50_000;

/** In lines, from 1. */
export interface LineRange {
  offset?: number | undefined;
  limit?: number | undefined;
  /** The bytes that fit the model's window. Tokens follow bytes more closely than characters. */
  room?: number | undefined;
}

/** `text` shows the lines from `start` up to `end`, counted from 0. */
export interface Excerpt {
  text: string;
  /** What is left out, and how to go on. */
  notes: string[];
  start: number;
  end: number;
}

/** As much of the range as one read may give a model. */
export function excerptOf(text: string, { offset = 1, limit = MOST_LINES, room = MOST_BYTES }: LineRange): Excerpt {
  if (text === "") return { text: "(empty file)", notes: [], start: 0, end: 0 };
  const lines = linesOf(text);
  const start = Math.max(0, Math.floor(offset) - 1);
  if (start >= lines.length) throw new Error(`The offset is past the end: there are ${lines.length} lines.`);
  const most = Math.min(room, MOST_BYTES);
  let size = 0;
  const shown = lines.slice(start, start + Math.max(1, Math.min(limit, MOST_LINES))).filter((line, place) => {
    size += Buffer.byteLength(line);
    return place === 0 || size <= most;
  });
  const end = start + shown.length;
  const body = shown.map((line) => line.replace(/\r?\n$|\r$/, "")).join("\n");
  const fitting = new TextEncoder().encodeInto(body, new Uint8Array(most)).read;
  const isCut = fitting < body.length;
  const notes = [
    ...(isCut ? [`This line is cut: it has ${body.length} characters.`] : []),
    ...(end < lines.length ? [`Lines ${start + 1}-${end} of ${lines.length}. Go on with offset=${end + 1}.`] : []),
  ];
  return { text: body.slice(0, fitting).toWellFormed(), notes, start, end: isCut ? start : end };
}
