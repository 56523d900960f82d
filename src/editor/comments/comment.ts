import { crc32 } from "node:zlib";
import { z } from "zod";
import { type Region, regionsBetween } from "../../system/line-diff.ts";

export const commentSchema = z.object({
  version: z.literal(1),
  id: z.string(),
  chat: z.string(),
  /** The document that it was written in: a file, or a snapshot's version of one. */
  uri: z.string(),
  text: z.string(),
  /** Its lines then, counted from 0, with `last` included. */
  first: z.int(),
  last: z.int(),
  quote: z.string(),
  /** The whole document then, as `fingerprintOf` gives it. */
  fingerprint: z.string(),
});

/** A comment on lines that has not been sent yet. */
export type Comment = z.output<typeof commentSchema>;

/** Where a comment's lines are in some text. For lines that are `gone`, it is where they were taken out. */
export interface Whereabouts {
  first: number;
  last: number;
  state: "same" | "changed" | "gone";
}

/** A checksum of each line, blind to indentation and line endings. Unlike the text, it can be stored whatever it holds. */
export function fingerprintOf(text: string): string {
  return text
    .split(/\r\n|\r|\n/)
    .map((line) => crc32(line.trim()).toString(36))
    .join(" ");
}

/**
 * Gives a function that finds comments in `text`. It always starts from the document as it was when the comment was
 * written, so an undo, a write on disk and a reload need nothing of their own.
 */
export function finderIn(text: string): (comment: Comment) => Whereabouts {
  const fingerprint = fingerprintOf(text);
  const now = fingerprint.split(" ");
  const diffs = new Map<string, { then: string[]; regions: Region[] }>();
  return (comment) => {
    const then = diffs.get(comment.fingerprint)?.then ?? comment.fingerprint.split(" ");
    const regions = diffs.get(comment.fingerprint)?.regions ?? regionsBetween(then, now);
    diffs.set(comment.fingerprint, { then, regions });
    const lines = then.slice(comment.first, comment.last + 1);
    const [first, end] = [follow(regions, comment.first, "start"), follow(regions, comment.last, "end")];
    if (now.slice(first, end).join() === lines.join()) return { first, last: end - 1, state: "same" };
    const moved = onlyPlaceOf(lines, then) === undefined ? undefined : onlyPlaceOf(lines, now);
    if (moved !== undefined) return { first: moved, last: moved + lines.length - 1, state: "same" };
    if (end > first) return { first, last: end - 1, state: "changed" };
    const line = Math.min(first, now.length - 1);
    return { first: line, last: line, state: "gone" };
  };
}

/** Where the start or the end of a line has come to be. */
function follow(regions: Region[], line: number, edge: "start" | "end"): number {
  const past = edge === "end" ? 1 : 0;
  const region = regions.findLast(({ oldStart }) => oldStart <= line);
  if (!region) return line + past;
  const { oldStart, oldEnd, newStart, newEnd } = region;
  if (line >= oldEnd) return line + past + newEnd - oldEnd;
  if (newEnd === newStart || (edge === "end" && line === oldEnd - 1)) return newEnd;
  return Math.min(newStart + line - oldStart, newEnd - 1) + past;
}

function onlyPlaceOf(lines: string[], all: string[]): number | undefined {
  const [wanted, whole] = [` ${lines.join(" ")} `, ` ${all.join(" ")} `];
  const at = whole.indexOf(wanted);
  return at >= 0 && at === whole.lastIndexOf(wanted) ? whole.slice(0, at).split(" ").length - 1 : undefined;
}
