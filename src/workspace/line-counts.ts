import type { Work } from "../store/work.ts";

/** About a tenth of a second, and enough for some 3,000 lines that have all changed places. */
const MOST_STEPS = 20_000_000;
const STEPS_BETWEEN_PAUSES = 500_000;
const LINES_BETWEEN_PAUSES = 20_000;
const NEWLINE = 10;

export interface LineCounts {
  added: number;
  removed: number;
}

/**
 * The counts of the shortest diff, or `undefined` if that would take too long to find.
 * A diff library would keep every line and every step, which for repeated lines takes hundreds of times their size.
 */
export function* countLineChanges(before: Buffer, after: Buffer): Work<LineCounts | undefined> {
  const numbers = new Map<string, number>();
  const [a, b] = [yield* numberLines(before, numbers), yield* numberLines(after, numbers)];
  // A line that only one side has cannot be common, and leaving those out makes rewrites cheap.
  const [left, right] = [alsoIn(a, b, numbers.size), alsoIn(b, a, numbers.size)];
  const kept = yield* countCommon(left, right);
  return kept === undefined ? undefined : { added: b.length - kept, removed: a.length - kept };
}

export function countLines(bytes: Buffer): number {
  let count = bytes.length > 0 && bytes.at(-1) !== NEWLINE ? 1 : 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) count++;
  return count;
}

/** Gives equal lines the same number. */
function* numberLines(bytes: Buffer, numbers: Map<string, number>): Work<Int32Array> {
  // Latin-1 keeps every byte distinct, whatever the file's encoding.
  const text = bytes.toString("latin1");
  const lines = new Int32Array(countLines(bytes));
  for (let index = 0, start = 0; index < lines.length; index++) {
    const line = text.slice(start, text.indexOf("\n", start) + 1 || text.length);
    const number = numbers.get(line) ?? numbers.size;
    if (number === numbers.size) numbers.set(line, number);
    lines[index] = number;
    start += line.length;
    if (index % LINES_BETWEEN_PAUSES === 0) yield;
  }
  return lines;
}

function alsoIn(lines: Int32Array, others: Int32Array, distinct: number): Int32Array {
  const isThere = new Uint8Array(distinct);
  for (const line of others) isThere[line] = 1;
  return lines.filter((line) => isThere[line]);
}

/** The length of the longest common subsequence, by the O(NP) algorithm of Wu, Manber, Myers and Miller. */
function* countCommon(one: Int32Array, other: Int32Array): Work<number | undefined> {
  const [short, long] = one.length <= other.length ? [one, other] : [other, one];
  const [offset, last] = [short.length + 1, long.length - short.length];
  // For each diagonal, how far into `long` a path with this many deletions has come.
  const furthest = new Int32Array(short.length + long.length + 3).fill(-1);
  let steps = 0;
  const extend = (diagonal: number): void => {
    const at = diagonal + offset;
    const start = Math.max((furthest[at - 1] as number) + 1, furthest[at + 1] as number);
    let end = start;
    while (end < long.length && long[end] === short[end - diagonal]) end++;
    furthest[at] = end;
    steps += 1 + end - start;
  };
  for (let deletions = 0, pauseAt = STEPS_BETWEEN_PAUSES; steps < MOST_STEPS; deletions++) {
    for (let diagonal = -deletions; diagonal < last; diagonal++) extend(diagonal);
    for (let diagonal = last + deletions; diagonal >= last; diagonal--) extend(diagonal);
    if ((furthest[last + offset] as number) >= long.length) return short.length - deletions;
    if (steps < pauseAt) continue;
    pauseAt = steps + STEPS_BETWEEN_PAUSES;
    yield;
  }
  return undefined;
}
