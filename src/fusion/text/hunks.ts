import { type StructuredPatchHunk, structuredPatch } from "diff";

export type Hunk = StructuredPatchHunk;

/** The diff library takes some hundred bytes for each line. */
const MOST_LINES = 100_000;

export interface HunkOptions {
  context: number;
  maxEditLength: number;
  stripTrailingCr?: boolean;
}

/** Both texts without the whole lines that they share at each end, but for `context`. `skipped` lines come before. */
interface Middle {
  before: string;
  after: string;
  skipped: number;
}

function countBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

function middleOf(before: string, after: string, context: number): Middle {
  const shorter = Math.min(before.length, after.length);
  let [start, common] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (common < shorter - start && before.at(-1 - common) === after.at(-1 - common)) common++;
  let end = before.length - common;
  for (let line = 0; line <= context; line++) {
    const from = start - (line === 0 ? 1 : 2);
    start = from < 0 ? 0 : before.lastIndexOf("\n", from) + 1;
    end = before.indexOf("\n", end) + 1 || before.length;
  }
  return {
    before: before.slice(start, end),
    after: after.slice(start, after.length - (before.length - end)),
    skipped: countBreaks(before.slice(0, start)),
  };
}

/** The hunks of a shortest diff, or `undefined` if finding it would take too much time or memory. */
export function hunksBetween(oldText: string, newText: string, options: HunkOptions): Hunk[] | undefined {
  const { before, after, skipped } = middleOf(oldText, newText, options.context);
  if (Math.max(countBreaks(before), countBreaks(after)) > MOST_LINES) return undefined;
  const patch = structuredPatch("", "", before, after, undefined, undefined, options);
  return patch?.hunks.map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart + skipped,
    newStart: hunk.newStart + skipped,
  }));
}

/** One hunk that replaces everything from the first difference to the last. */
export function rewriteHunk(oldText: string, newText: string): Hunk {
  const { before, after, skipped } = middleOf(oldText, newText, 0);
  const signed = (sign: string, text: string): string[] =>
    text
      ? text
          .replace(/\r?\n$/, "")
          .split(/\r?\n/)
          .map((line) => sign + line)
      : [];
  const [removed, added] = [signed("-", before), signed("+", after)];
  const start = skipped + 1;
  return {
    oldStart: start,
    oldLines: removed.length,
    newStart: start,
    newLines: added.length,
    lines: removed.concat(added),
  };
}
