import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { digest } from "../../system/digest.ts";
import { LIMITS } from "../snapshots/limits.ts";
import { offerOf } from "./absence.ts";
import { afterAgent, afterUser } from "./advance.ts";
import { bytesOf, charsetOf, isWide, type Mark, type Page, pageOf } from "./page.ts";
import { recoded } from "./recode.ts";
import type { FileRecord } from "./store.ts";
import { type Change, EMPTY, type Hunk, type Origin, takenOver, textOf, unkept, type Weave, without } from "./weave.ts";

/** How long a decision can be undone, and a change that has left the file can come back to it. */
const REMEMBERED_MS = 7 * 86_400_000;
/** Past this many lines that are no longer in the file, what is settled is forgotten at once. */
const MOST_GONE_LINES = 20_000;

/** A file's bytes, or `undefined` if there is no file. */
export type Content = Buffer | undefined;

/** A file's record, held against what is in the file now. */
export interface FileReview {
  /** Its lines are those of `page`, if there is one. */
  record: FileRecord;
  content: Content;
  page?: Page;
  hunks: Hunk[];
  /** An undecided change that has no lines to show. */
  whole?: Change;
}

/** What is no plain file, a link say, reads as a few binary bytes that change when it does. */
export function contentOf(path: string): Content {
  try {
    const stats = lstatSync(path);
    if (stats.isFile() && stats.size <= LIMITS.fileBytes) return readFileSync(path);
    if (stats.isDirectory()) return undefined;
    return Buffer.from(`\0${stats.isSymbolicLink() ? readlinkSync(path) : `${stats.size} ${stats.mtimeMs}`}`);
  } catch {
    return undefined;
  }
}

export function isSameContent(one: Content, other: Content): boolean {
  return one && other ? one.equals(other) : one === other;
}

function digestOf(content: Content): string {
  return content ? digest(content) : "";
}

export function reviewOf(stored: FileRecord, content: Content): FileReview {
  const page = content && pageOf(content);
  const base = page ? recoded(stored, stored.charset, page) : stored;
  const offer = page && offerOf(base, afterUser(base, page.lines));
  const record = offer ? { ...stored, ...offer.weave, mark: page.mark, charset: page.charset } : stored;
  const whole = unkept(record, record.whole?.id);
  return {
    record,
    content,
    page,
    hunks: offer?.hunks ?? [],
    whole: whole && record.whole?.left === digestOf(content) ? whole : undefined,
  };
}

/** The record with other lines, and the file that has them. */
export function rewritten(record: FileRecord, weave: Weave, mark: Mark): { record: FileRecord; after: Buffer } {
  const after = bytesOf(textOf(weave), mark);
  return { record: { ...record, ...weave, mark, charset: isWide(mark) ? "utf8" : charsetOf(after) }, after };
}

/** The ids of the changes that are still to be decided. */
export function openIds({ record, hunks, whole }: FileReview): number[] {
  return [...hunks.flatMap(({ ids }) => ids), ...(whole && record.whole ? [record.whole.id] : [])];
}

/** A revert that the user has undone in the editor stands no more, and one cannot be undone in a file that has gone. */
export function standingDecisions(
  review: FileReview | undefined,
): (Required<Change>["decided"] & { id: number; review: FileReview })[] {
  if (!review) return [];
  const { record, page, content } = review;
  const open = new Set(openIds(review));
  const wasUnmade = (id: number): boolean =>
    !content &&
    record.created !== undefined &&
    record.changes.get(record.created.id)?.decided?.at === record.changes.get(id)?.decided?.at &&
    isVacant(record.path);
  return [...record.changes].flatMap(([id, { decided }]) => {
    const stands = decided && (decided.as === "kept" || (!open.has(id) && (page !== undefined || wasUnmade(id))));
    return stands ? [{ ...decided, id, review }] : [];
  });
}

/** Nothing is there, and no file stands in place of one of its folders. */
function isVacant(path: string): boolean {
  try {
    return !lstatSync(path);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ENOENT";
  }
}

/** The record without the changes that are settled and old. */
export function pruned(review: FileReview, now: number): FileRecord {
  const { record } = review;
  const open = new Set(openIds(review));
  const isBloated = record.lines.filter(({ gone }) => gone).length > MOST_GONE_LINES;
  const isOld = ({ at, decided }: Change): boolean => isBloated || now - (decided?.at ?? at) > REMEMBERED_MS;
  return forgotten(record, (change, id) => !open.has(id) && isOld(change));
}

export function forgotten(record: FileRecord, isMeant: (change: Change, id: number) => boolean): FileRecord {
  const ids = new Set<number | undefined>(
    [...record.changes].filter(([id, each]) => isMeant(each, id)).map(([id]) => id),
  );
  if (ids.size === 0) return record;
  const [created, whole] = [record.created, record.whole].map((part) => !ids.has(part?.id));
  return {
    ...record,
    ...without(record, ids),
    created: created ? record.created : undefined,
    whole: whole ? record.whole : undefined,
  };
}

/** Once an agent builds on what the user has made of its hunks, an undo in the editor no longer brings those lines back. */
function withUsersEditsFinal(record: FileRecord, open: Set<number | undefined>): FileRecord {
  const taken = takenOver(record);
  const rest = forgotten(record, (_, id) => taken.has(id));
  return { ...rest, lines: rest.lines.filter(({ gone, added, removed }) => !gone || removed || !open.has(added)) };
}

/** The record after an agent's write, or `undefined` if that changed no line of text. */
export function withWrite(
  stored: FileRecord,
  [before, after]: [Content, Content],
  origin: Origin,
  mode: number,
): FileRecord | undefined {
  const [old, page] = [pageOf(before ?? Buffer.alloc(0)), after && pageOf(after)];
  // UTF-16 could not hold the old lines of one hunk.
  if (!old || !page || (old.charset === "legacy" && isWide(page.mark))) return undefined;
  const review = reviewOf(stored, before);
  const current = pruned(review, origin.at);
  // The lines from before a deletion belong to another file.
  const base = before
    ? withUsersEditsFinal(current, new Set(openIds(review)))
    : { ...forgotten(current, (_, id) => id !== current.whole?.id), lines: [] };
  const { mark, charset } = page;
  const marks = before && old.mark !== mark ? { before: old.mark, after: mark } : undefined;
  const weave = afterAgent(base, page.lines, { ...origin, marks });
  const id = [...weave.changes.keys()].at(-1);
  if (id === undefined || weave.changes.size === base.changes.size) return undefined;
  return { ...base, ...weave, mark, charset, ...(!before && { created: { id, mode } }), restsSince: undefined };
}

/** The record after a change that has no lines to show. */
export function withWholeChange(record: FileRecord, content: Content, origin: Origin): FileRecord {
  // A file that a chat made and deleted again leaves nothing to decide.
  if (!content && unkept(record, record.created?.id)?.chat === origin.chat) return { ...EMPTY, path: record.path };
  const left = digestOf(content);
  if (record.whole?.left === left && record.changes.get(record.whole.id)?.turn === origin.turn) return record;
  const id = [...record.changes.keys()].reduce((most, each) => Math.max(most, each), 0) + 1;
  return { ...record, changes: new Map(record.changes).set(id, origin), whole: { id, left }, restsSince: undefined };
}
