import { diffArrays } from "diff";

/** The lines from `oldStart` up to `oldEnd` gave way to those from `newStart` up to `newEnd`. */
export interface Region {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** The exact algorithm takes time in the square of this. A stretch with more edits counts as rewritten. */
const MOST_EDITS = 600;

/** Where two lists of lines differ, in order. It splits them at unique lines first, so its time grows with their length. */
export function regionsBetween(before: readonly string[], after: readonly string[]): Region[] {
  const whole = trimmed(before, after, { oldStart: 0, oldEnd: before.length, newStart: 0, newEnd: after.length });
  const regions: Region[] = [];
  let { oldStart, newStart } = whole;
  for (const [oldEnd, newEnd] of [...anchorsIn(before, after, whole), [whole.oldEnd, whole.newEnd] as const]) {
    if (oldEnd > oldStart || newEnd > newStart)
      regions.push(...exactRegions(before, after, trimmed(before, after, { oldStart, oldEnd, newStart, newEnd })));
    [oldStart, newStart] = [oldEnd + 1, newEnd + 1];
  }
  return regions;
}

/** For each line of `before` that `after` still has, its index there. */
export function matchesBetween(before: readonly string[], after: readonly string[]): Map<number, number> {
  const matches = new Map<number, number>();
  const end = { oldStart: before.length, oldEnd: before.length, newEnd: after.length };
  let [from, to] = [0, 0];
  for (const { oldStart, oldEnd, newEnd } of [...regionsBetween(before, after), end]) {
    while (from < oldStart) matches.set(from++, to++);
    [from, to] = [oldEnd, newEnd];
  }
  return matches;
}

function trimmed(before: readonly string[], after: readonly string[], region: Region): Region {
  let { oldStart, oldEnd, newStart, newEnd } = region;
  for (; oldStart < oldEnd && newStart < newEnd && before[oldStart] === after[newStart]; newStart++) oldStart++;
  for (; oldStart < oldEnd && newStart < newEnd && before[oldEnd - 1] === after[newEnd - 1]; newEnd--) oldEnd--;
  return { oldStart, oldEnd, newStart, newEnd };
}

/** The index of each line that occurs once, and -1 for the others. */
function uniqueLines(lines: readonly string[], start: number, end: number): Map<string, number> {
  const places = new Map<string, number>();
  for (let at = start; at < end; at++) places.set(lines[at] as string, places.has(lines[at] as string) ? -1 : at);
  return places;
}

/** The longest run of lines that both sides have once, and in the same order. */
function anchorsIn(before: readonly string[], after: readonly string[], region: Region): [number, number][] {
  interface Anchor {
    from: number;
    to: number;
    previous?: Anchor;
  }
  const places = uniqueLines(after, region.newStart, region.newEnd);
  // The run of each length that ends earliest.
  const ends: Anchor[] = [];
  for (const [line, from] of uniqueLines(before, region.oldStart, region.oldEnd)) {
    const to = places.get(line) ?? -1;
    if (from < 0 || to < 0) continue;
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] as Anchor).to < to) low = middle + 1;
      else high = middle;
    }
    ends[low] = { from, to, previous: ends[low - 1] };
  }
  const anchors: [number, number][] = [];
  for (let anchor = ends.at(-1); anchor; anchor = anchor.previous) anchors.push([anchor.from, anchor.to]);
  return anchors.reverse();
}

function exactRegions(before: readonly string[], after: readonly string[], region: Region): Region[] {
  const [was, is] = [before.slice(region.oldStart, region.oldEnd), after.slice(region.newStart, region.newEnd)];
  if (was.length + is.length === 0) return [];
  const known = new Set(was);
  const parts = is.some((line) => known.has(line)) && diffArrays(was, is, { maxEditLength: MOST_EDITS });
  if (!parts) return [region];
  const regions: Region[] = [];
  let { oldStart, newStart } = region;
  for (const { added, removed, count } of parts) {
    const [oldEnd, newEnd] = [oldStart + (added ? 0 : count), newStart + (removed ? 0 : count)];
    const last = regions.at(-1);
    if (added || removed) {
      if (last?.oldEnd === oldStart && last.newEnd === newStart) Object.assign(last, { oldEnd, newEnd });
      else regions.push({ oldStart, oldEnd, newStart, newEnd });
    }
    [oldStart, newStart] = [oldEnd, newEnd];
  }
  return regions;
}
