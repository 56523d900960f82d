import { diffArrays } from "diff";

const MOST_LINES = 12;
const LONGEST_LINE = 240;
/** A line with more gaps than this is easier to read whole. */
const MOST_REPLACEMENTS = 3;
/** An old line and a new one fit side by side up to this length. */
const SIDE_BY_SIDE = 60;
const WORD = /\d[\w.]*|[\p{L}\p{N}_$]+|\s+|./gsu;

/** Where a line differs from the one that it replaced. `row` counts among a hunk's added lines. */
export interface WordChange {
  row: number;
  start: number;
  end: number;
  removed: string;
}

/** `undefined` unless at least half of the old line is left. */
function changesIn(before: string, after: string, row: number): WordChange[] | undefined {
  if (Math.max(before.length, after.length) > LONGEST_LINE) return undefined;
  const changes: WordChange[] = [];
  let [column, common] = [0, 0];
  for (const { value: words, added, removed } of diffArrays(before.match(WORD) ?? [], after.match(WORD) ?? [])) {
    const value = words.join("");
    const end = removed ? column : column + value.length;
    if (added || removed) {
      // Neighbouring words read as one replacement.
      const last = changes.at(-1);
      const between = last && after.slice(last.end, column);
      if (last && between?.trim() === "") Object.assign(last, { end, removed: last.removed + between });
      else changes.push({ row, start: column, end, removed: "" });
      if (removed) (changes.at(-1) as WordChange).removed += value;
    } else common += value.trim().length;
    column = end;
  }
  return common * 2 >= before.trim().length && changes.length <= MOST_REPLACEMENTS ? changes : undefined;
}

function sideBySide(before: string, after = ""): WordChange[] | undefined {
  const removed = before.trim();
  if (!removed || !after.trim() || removed.length + after.length > SIDE_BY_SIDE) return undefined;
  return [{ row: 0, start: after.search(/\S/), end: after.length, removed }];
}

/** What a hunk removed, as words within its new lines. `undefined` if some removed line has no like among them. */
export function wordChanges(removed: readonly string[], added: readonly string[]): WordChange[] | undefined {
  if (removed.length > MOST_LINES) return undefined;
  const all: WordChange[] = [];
  let row = 0;
  for (const line of removed) {
    let changes: WordChange[] | undefined;
    for (const last = Math.min(added.length, row + MOST_LINES); !changes && row < last; row++)
      changes = line.trim() || !added[row]?.trim() ? changesIn(line, added[row] as string, row) : undefined;
    if (!changes) return removed.length === 1 ? sideBySide(line, added[0]) : undefined;
    all.push(...changes);
  }
  return all;
}
