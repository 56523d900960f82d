import { digest } from "../../system/digest.ts";
import { bare, type Mark } from "./page.ts";

/** Where a change came from. */
export interface Origin {
  chat: string;
  /** The user message whose work it is. */
  turn: string;
  at: number;
  /** It was made while a command of the chat's ran, and not by an edit tool. */
  byCommand?: boolean;
}

type Side = "before" | "after";

/** One stretch of lines that one write replaced. */
export interface Change extends Origin {
  /** It brings back what the user had reverted. */
  isBack?: boolean;
  /** The user's last word on it. Changes that were decided together have the same time. */
  decided?: { as: "kept" | "reverted"; at: number };
  /** The chat has been told that it was reverted. */
  told?: boolean;
  /** It has been seen to leave the file, and this is a digest of how it last stood there. */
  leftAs?: string;
  /** What its revert left: how many lines that put back, and the lines around them. */
  place?: { restored: number; landmarks: string[] };
  /** Of the line before it, which became the file's last or ceased to be. The last line's ending is empty. */
  endings?: Record<Side, string>;
  /** Its write changed the file's byte order mark. */
  marks?: Record<Side, Mark>;
}

/** A line that neither `added` nor `removed` names is the user's. */
export interface Line {
  text: string;
  /** It is not in the file. */
  gone?: boolean;
  /** The ids of the changes that did so. They stay when a change is reverted, so that it can come back. */
  added?: number;
  removed?: number;
  /** It is in an encoding that the file no longer has. */
  isForeign?: boolean;
}

/** A file's lines, with those that agents removed still in their places. Nothing changes one in place. */
export interface Weave {
  lines: readonly Line[];
  changes: ReadonlyMap<number, Change>;
}

/** Neighbouring changes of one chat that are still to be decided. Lines count from 0. */
export interface Hunk {
  /** Stays the same while the hunk moves, and changes with its text. */
  key: string;
  chat: string;
  ids: number[];
  /** The lines that it spans, among which may be the user's. They are equal if it only removes. */
  start: number;
  end: number;
  added: number[];
  removed: string[];
  byCommand: boolean;
  isBack: boolean;
}

export const EMPTY: Weave = { lines: [], changes: new Map() };

export function textOf({ lines }: Weave): string[] {
  return lines.filter(({ gone }) => !gone).map(({ text }) => text);
}

/** A blank line or a brace could be anyone's, and anywhere. */
export function hasWords(text: string): boolean {
  return /[\w\x80-\xff]/.test(text);
}

/** The change of this id, unless it was kept. */
export function unkept({ changes }: Weave, id: number | undefined): Change | undefined {
  const change = id === undefined ? undefined : changes.get(id);
  return change?.decided?.as === "kept" ? undefined : change;
}

/** A line that a chat added and then removed again is nothing that a revert brings back. */
export function isRemoval(weave: Weave, { gone, added, removed }: Line): boolean {
  const change = gone && unkept(weave, removed);
  return change ? unkept(weave, added)?.chat !== change.chat : false;
}

/** The undecided changes that a line is part of. */
function idsOf(weave: Weave, line: Line): number[] {
  const own = line.gone ? line.removed : line.added;
  if (!unkept(weave, own)) return [];
  return (line.gone && !isRemoval(weave, line) ? [own, line.added] : [own]) as number[];
}

interface Group extends Pick<Hunk, "chat" | "start" | "end" | "added" | "removed"> {
  ids: Set<number>;
  addedText: string[];
  /** The last place of any of its changes, so that a line typed within a hunk does not split it. */
  reach: number;
}

function groupsOf(weave: Weave): Group[] {
  const members: { line: Line; ids: number[]; place: number; number: number }[] = [];
  const lastPlaces = new Map<number, number>();
  let count = 0;
  for (const [place, line] of weave.lines.entries()) {
    const ids = line.added === undefined && line.removed === undefined ? undefined : idsOf(weave, line);
    if (ids?.length) members.push({ line, ids, place, number: count });
    for (const id of ids ?? []) lastPlaces.set(id, place);
    if (!line.gone) count++;
  }
  const groups: Group[] = [];
  const latest = new Map<string, Group>();
  for (const { line, ids, place, number } of members) {
    const { chat } = weave.changes.get(ids[0] as number) as Change;
    let group = latest.get(chat);
    if (!group || (group.end < number && group.reach < place)) {
      group = { chat, start: number, end: number, added: [], removed: [], ids: new Set(), addedText: [], reach: 0 };
      groups.push(group);
      latest.set(chat, group);
    }
    for (const id of ids) {
      group.ids.add(id);
      group.reach = Math.max(group.reach, lastPlaces.get(id) as number);
    }
    group.end = line.gone ? number : number + 1;
    if (isRemoval(weave, line)) group.removed.push(line.text);
    if (line.gone) continue;
    group.added.push(number);
    group.addedText.push(line.text);
  }
  return groups;
}

/**
 * The changes of hunks whose new lines the user has all rewritten or deleted, or all but those without words. Those are
 * theirs, with what they removed.
 */
export function takenOver(weave: Weave, groups: Group[] = groupsOf(weave)): Set<number> {
  const lost = weave.lines.filter(({ gone, removed }) => gone && !removed);
  const deleted = new Set(lost.map(({ added }) => added));
  const reworded = new Set(lost.filter(({ text }) => hasWords(text)).map(({ added }) => added));
  const taken = groups.filter(
    ({ addedText, ids }) =>
      !addedText.some(hasWords) && [...ids].some((id) => (addedText.length === 0 ? deleted : reworded).has(id)),
  );
  return new Set(taken.flatMap(({ ids }) => [...ids]));
}

export function hunksOf(weave: Weave): Hunk[] {
  const groups = groupsOf(weave);
  const taken = takenOver(weave, groups);
  return groups
    .filter(
      ({ ids, addedText, removed }) => ![...ids].some((id) => taken.has(id)) && addedText.join("") !== removed.join(""),
    )
    .map(({ ids, addedText, reach: _, ...group }) => {
      const changes = [...ids].map((id) => weave.changes.get(id) as Change);
      return {
        ...group,
        key: digest(JSON.stringify([[...ids], addedText.map(bare), group.removed.map(bare)])),
        ids: [...ids],
        byCommand: changes.some(({ byCommand }) => byCommand),
        isBack: changes.some(({ isBack }) => isBack),
      };
    });
}

export function withChanges(weave: Weave, ids: Iterable<number>, fields: Partial<Change>): Weave {
  const changes = new Map(weave.changes);
  for (const id of ids) changes.set(id, { ...(changes.get(id) as Change), ...fields });
  return { ...weave, changes };
}

/** Takes out the lines that these changes added, and puts back those that they removed. No other text is touched. */
export function reverted(weave: Weave, ids: ReadonlySet<number | undefined>): Weave {
  const lines = withEndings(weave, ids, "before").flatMap((line): Line[] => {
    const { text, gone, added, removed } = line;
    if (gone && ids.has(removed)) return isRemoval(weave, line) ? [{ ...line, gone: false }] : [];
    if (!gone && ids.has(added)) return [{ text, gone: true, added }];
    // What had been taken back before is not for the undo of this revert to make again.
    if (ids.has(removed)) return [{ text, added }];
    return ids.has(added) && removed === undefined ? [] : [line];
  });
  return { ...weave, lines };
}

/** Undoes `reverted`. */
export function reapplied(weave: Weave, ids: ReadonlySet<number | undefined>): Weave {
  const lines = weave.lines.map((line) => {
    if (ids.has(line.removed)) return { ...line, gone: true };
    return ids.has(line.added) && line.removed === undefined ? { ...line, gone: false } : line;
  });
  return { ...weave, lines: withEndings({ ...weave, lines }, ids, "after") };
}

/** The lines of a weave in which these changes are made, with the `endings` of one side of them. */
function withEndings(weave: Weave, ids: ReadonlySet<number | undefined>, side: Side): Line[] {
  const lines = [...weave.lines];
  const isThere = (line: Line): boolean => {
    if (side === "after") return !line.gone;
    return line.gone ? ids.has(line.removed) && isRemoval(weave, line) : !ids.has(line.added);
  };
  const last = lines.findLastIndex(isThere);
  for (const [id, { endings }] of weave.changes) {
    if (!endings || !ids.has(id)) continue;
    const isLater = (other = 0): boolean => other > id && ids.has(other);
    const first = lines.findIndex(({ added, removed }) => added === id || removed === id);
    const at = lines.findLastIndex(
      ({ gone, added, removed }, index) => index < first && !isLater(added) && (!gone || isLater(removed)),
    );
    const line = lines[at];
    if (!line || !isThere(line)) continue;
    const isDue = endings[side] ? at < last && line.text === bare(line.text) : at === last && bare(line.text) !== "";
    if (isDue) lines[at] = { ...line, text: bare(line.text) + endings[side] };
  }
  return lines;
}

/** Forgets these changes, and leaves the file as it is. */
export function without(weave: Weave, ids: ReadonlySet<number | undefined>): Weave {
  if (ids.size === 0) return weave;
  const unless = (id?: number): number | undefined => (ids.has(id) ? undefined : id);
  const lines = weave.lines
    .filter(({ gone, added, removed }) => !gone || !ids.has(removed ?? added))
    .map((line) => ({ ...line, added: unless(line.added), removed: unless(line.removed) }));
  return { lines, changes: new Map([...weave.changes].filter(([id]) => !ids.has(id))) };
}
