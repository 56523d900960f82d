import { usualLineEnding } from "../../system/files/text-file.ts";
import { matchesBetween, type Region, regionsBetween } from "../../system/line-diff.ts";
import { bare } from "./page.ts";
import { type Change, isRemoval, type Line, type Origin, textOf, unkept, type Weave } from "./weave.ts";

/** How far an insertion or a deletion is moved among equal lines to find its best place. */
const FURTHEST_SLIDE = 100;

/** One place where the file's text changed. */
interface Edit {
  /** The weave's lines there: those that were deleted, and those among and beside them that were gone already. */
  lines: Line[];
  inserted: string[];
  /** The gone lines that have come back, each with its index in `inserted`. */
  returned: Map<Line, number>;
}

/** What becomes of the lines of an edit. */
interface Rules {
  inserted(text: string): Line;
  returned(line: Line, text: string): Line[];
  deleted(line: Line): Line[];
}

/** The weave after an agent has made `text` of it. */
export function afterAgent(weave: Weave, text: readonly string[], origin: Origin & Pick<Change, "marks">): Weave {
  const changes = new Map(weave.changes);
  let lastId = [...changes.keys()].reduce((most, id) => Math.max(most, id), 0);
  const mayReturn = (line: Line): boolean =>
    isRemoval(weave, line) && unkept(weave, line.removed)?.chat === origin.chat;
  const { regions, endings } = writtenRegions(textOf(weave), text);
  const parts = split(weave, text, regions, mayReturn, (line) => line);
  const lines = parts.flatMap((part) => {
    if (!("inserted" in part)) return [part];
    const id = ++lastId;
    const isBack = repeatsRevert(weave, part) || undefined;
    changes.set(id, { ...origin, isBack, endings: part === parts.at(-1) ? endings : undefined });
    return merge(part, {
      inserted: (line) => ({ text: line, added: id }),
      returned: ({ added }, line) => [{ text: line, added }],
      deleted: (line) => [{ ...line, gone: true, removed: id }],
    });
  });
  return { lines, changes };
}

/** A line is not changed by the ending that it gains or loses as the file's last, when lines come or go after it. */
function writtenRegions(
  was: readonly string[],
  text: readonly string[],
): { regions: Region[] } & Pick<Change, "endings"> {
  const ended = (lines: readonly string[]): readonly string[] => {
    const last = lines.at(-1);
    if (!last || last !== bare(last)) return lines;
    return lines.with(-1, last + (usualLineEnding(text.join("")) ?? usualLineEnding(was.join("")) ?? "\n"));
  };
  const [old, now] = [ended(was), ended(text)];
  const regions = regionsBetween(old, now);
  if (old === was && now === text) return { regions };
  const tail = regions.at(-1);
  if (tail?.oldEnd !== was.length) return { regions: was.at(-1) === text.at(-1) ? regions : regionsBetween(was, text) };
  const [before = "", after = ""] = [was[tail.oldStart - 1], text[tail.newStart - 1]].map((line = "") =>
    line.slice(bare(line).length),
  );
  return { regions, endings: before === after ? undefined : { before, after } };
}

/**
 * The weave after the user, or anything but an agent, has made `text` of it. What they wrote is theirs. It is known from
 * the text alone, so typing and undoing it need no record.
 */
export function afterUser(weave: Weave, text: readonly string[]): Weave {
  const was = textOf(weave);
  if (was.length === text.length && was.every((line, at) => line === text[at])) return weave;
  const [before, after] = [was.map(bare), text.map(bare)];
  const regions = bestPlaced(weave, before, after, regionsBetween(before, after));
  const parts = split(weave, text, regions, () => true, bare);
  const edits = parts.filter((part) => "inserted" in part);
  const redone = redoneChanges(weave, edits);
  const isWhole = wholeReturns(weave, edits, redone);
  const rules: Rules = {
    inserted: (line) => ({ text: line }),
    returned: (line, typed) => {
      const isAgents = !unkept(weave, line.added) || isWhole(line);
      return isAgents ? [{ ...line, text: typed, gone: false }] : [{ text: typed }];
    },
    deleted: (line) => {
      if (redone.has(line.removed)) return [{ ...line, gone: true }];
      return line.added === undefined ? [] : [{ text: line.text, gone: true, added: line.added }];
    },
  };
  const lines = parts.flatMap((part) => ("inserted" in part ? merge(part, rules) : [part]));
  return { ...weave, lines: withEndingsOf(text, was, lines) };
}

/** For each line of the file, and for its end, the index in the weave. */
function placesOf({ lines }: Weave): number[] {
  const places: number[] = [];
  for (const [place, { gone }] of lines.entries()) if (!gone) places.push(place);
  places.push(lines.length);
  return places;
}

/** The weave as its unchanged lines, which take their endings from `text`, and the edits between them. */
function split(
  weave: Weave,
  text: readonly string[],
  regions: Region[],
  mayReturn: (line: Line) => boolean,
  keyOf: (text: string) => string,
): (Line | Edit)[] {
  const places = placesOf(weave);
  const parts: (Line | Edit)[] = [];
  let [place, number] = [0, 0];
  const copyUpTo = (end: number): void => {
    for (; place < end; place++) {
      const line = weave.lines[place] as Line;
      const now = line.gone ? line.text : (text[number++] as string);
      parts.push(now === line.text ? line : { ...line, text: now });
    }
  };
  for (const { oldStart, oldEnd, newStart, newEnd } of regions) {
    copyUpTo((places[oldStart - 1] ?? -1) + 1);
    const [lines, inserted] = [weave.lines.slice(place, places[oldEnd]), text.slice(newStart, newEnd)];
    const gone = lines.filter((line) => line.gone && mayReturn(line));
    const keys = gone.map((line) => keyOf(line.text));
    const matches = gone.length > 0 ? matchesBetween(keys, inserted.map(keyOf)) : [];
    parts.push({ lines, inserted, returned: new Map([...matches].map(([from, to]) => [gone[from] as Line, to])) });
    [place, number] = [places[oldEnd] as number, newEnd];
  }
  copyUpTo(weave.lines.length);
  return parts;
}

/** New lines go where the deleted ones were, so that a revert beside them leaves everything in its order. */
function merge({ lines, inserted, returned }: Edit, rules: Rules): Line[] {
  const pieces: Line[][] = [];
  let next = 0;
  let gap = lines[0]?.gone && lines[0].removed === undefined ? undefined : 0;
  const insertUpTo = (end: number): void => {
    pieces.splice(gap ?? pieces.length, 0, inserted.slice(next, end).map(rules.inserted));
    next = end + 1;
  };
  for (const line of lines) {
    const at = returned.get(line);
    if (at !== undefined) insertUpTo(at);
    if (at !== undefined) pieces.push(rules.returned(line, inserted[at] as string));
    else pieces.push(line.gone ? [line] : rules.deleted(line));
    if (at !== undefined || !line.gone) gap = pieces.length;
  }
  insertUpTo(inserted.length);
  return pieces.flat();
}

/** Among equal lines, a diff cannot tell which came or went. This prefers what takes a change back or redoes it. */
function bestPlaced(weave: Weave, before: string[], after: string[], regions: Region[]): Region[] {
  const places = placesOf(weave);
  const scoreOf = ({ oldStart, oldEnd, newStart, newEnd }: Region): number => {
    const lines = weave.lines.slice((places[oldStart - 1] ?? -1) + 1, places[oldEnd]);
    if (oldStart < oldEnd)
      return lines.filter((line) => !line.gone && unkept(weave, line.added ?? line.removed)).length;
    return matchesBetween(
      lines.map(({ text }) => bare(text)),
      after.slice(newStart, newEnd),
    ).size;
  };
  const placed: Region[] = [];
  for (const [index, region] of regions.entries()) {
    const { oldStart, oldEnd, newStart, newEnd } = region;
    const [lines, start, end] = oldStart === oldEnd ? [after, newStart, newEnd] : [before, oldStart, oldEnd];
    // One unchanged line stays between two regions.
    const up = Math.min(FURTHEST_SLIDE, oldStart - (placed.at(-1)?.oldEnd ?? -1) - 1);
    const down = Math.min(FURTHEST_SLIDE, (regions[index + 1]?.oldStart ?? before.length + 1) - oldEnd - 1);
    const shifts: number[] = [];
    if (oldStart === oldEnd || newStart === newEnd) {
      for (let by = 1; by <= up && lines[start - by] === lines[end - by]; by++) shifts.push(-by);
      for (let by = 0; by < down && lines[start + by] === lines[end + by]; by++) shifts.push(by + 1);
    }
    let best = { region, score: shifts.length > 0 ? scoreOf(region) : 0 };
    for (const by of shifts) {
      const moved = { oldStart: oldStart + by, oldEnd: oldEnd + by, newStart: newStart + by, newEnd: newEnd + by };
      if (scoreOf(moved) > best.score) best = { region: moved, score: scoreOf(moved) };
    }
    placed.push(best.region);
  }
  return placed;
}

/** An agent's lines are its own again only if all that went together have returned. One brace may be the user's. */
function wholeReturns({ lines }: Weave, edits: Edit[], redone: Set<number | undefined>): (line: Line) => boolean {
  const groupOf = ({ added, removed }: Line): string => `${added} ${removed}`;
  const returned = new Set(edits.flatMap((edit) => [...edit.returned.keys()]));
  const partial = new Set(lines.filter((line) => line.gone && !returned.has(line)).map(groupOf));
  for (const edit of edits) {
    // Nor are they if the lines that they replaced are no longer known, since a revert could not put those back.
    const lost = edit.lines.filter(({ gone, removed }) => !gone && removed !== undefined && !redone.has(removed));
    for (const { removed } of lost) partial.add(groupOf({ text: "", added: removed }));
    for (const line of lost.length > 0 ? edit.returned.keys() : []) partial.add(groupOf(line));
  }
  return (line) => !partial.has(groupOf(line));
}

/** The reverted changes that these edits make again in full, as an undo in the editor does. */
function redoneChanges({ lines }: Weave, edits: Edit[]): Set<number | undefined> {
  const exact = edits.filter(({ inserted, returned }) => inserted.length === returned.size);
  const turned = new Set(exact.flatMap((edit) => edit.lines.filter((line) => !line.gone || edit.returned.has(line))));
  const redone = new Set([...turned].map(({ gone, removed }) => (gone ? undefined : removed)));
  for (const line of lines) {
    if (turned.has(line)) continue;
    if (!line.gone) redone.delete(line.removed);
    else if (line.removed === undefined) redone.delete(line.added);
  }
  redone.delete(undefined);
  return redone;
}

/** When the user converts the file's line endings, the lines that a revert would bring back are converted too. */
function withEndingsOf(text: readonly string[], was: readonly string[], lines: Line[]): Line[] {
  const [old, ending] = [was, text].map((each) => usualLineEnding(each.join("")));
  if (!old || !ending || old === ending) return lines;
  const isStale = ({ gone, text: line }: Line): boolean => Boolean(gone) && line !== bare(line);
  return lines.map((line) => (isStale(line) ? { ...line, text: bare(line.text) + ending } : line));
}

function repeatsRevert(weave: Weave, { lines, inserted }: Edit): boolean {
  const wasReverted = (id?: number): boolean => unkept(weave, id)?.decided?.as === "reverted";
  const rejected = lines.filter(({ gone, added, removed }) => gone && removed === undefined && wasReverted(added));
  const written = new Set(inserted);
  if (rejected.length > 0) return rejected.every(({ text }) => written.has(text));
  return inserted.length === 0 && lines.some(({ gone, removed }) => !gone && wasReverted(removed));
}
