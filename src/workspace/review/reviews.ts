import { chmodSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { perform, type Work } from "../../store/work.ts";
import { writeBytes } from "../../system/files/disk.ts";
import { within } from "../../system/files/paths.ts";
import { statOf } from "../on-disk.ts";
import { withAbsences } from "./absence.ts";
import {
  type Content,
  contentOf,
  type FileReview,
  forgotten,
  isSameContent,
  openIds,
  pruned,
  reviewOf,
  rewritten,
  standingDecisions,
  withWholeChange,
  withWrite,
} from "./file-review.ts";
import { isAsReverted, withPlaces } from "./place.ts";
import { markAfterRevert, markAfterUndo, mixesEncodings } from "./recode.ts";
import { type FileRecord, ReviewStore } from "./store.ts";
import { type Change, EMPTY, type Hunk, type Origin, reapplied, reverted, textOf, withChanges } from "./weave.ts";

/** What is still to be reviewed. `added` and `removed` count lines. */
export interface Pending {
  files: number;
  changes: number;
  added: number;
  removed: number;
}

/** What a revert, or its undo, makes of a file. The record already expects it; the caller makes it so. */
export interface Rewrite {
  path: string;
  before: Content;
  after: Content;
  /** For a file that comes back. */
  mode?: number;
}

export function rewriteOnDisk({ path, before, after, mode }: Rewrite): void {
  if (!isSameContent(contentOf(path), before)) throw new Error(`${path} has just changed, so it was left as it is.`);
  if (!after) return unlinkSync(path);
  writeBytes(path, after, before);
  if (!before && mode) chmodSync(path, mode);
}

/**
 * What agents have changed and the user has yet to decide, line by line, for all chats of a folder. Paths are absolute,
 * with links resolved. Whatever changes files for a chat hands that to `offer`; all else counts as the user's.
 */
export class Reviews {
  readonly store: ReviewStore;
  /** For failures in the background, as on a full disk. */
  readonly report: (error: unknown) => void;
  /** Every file that has a record, as it was last looked at. */
  readonly #files = new Map<string, { stored: FileRecord; review: FileReview }>();
  readonly #unsaved = new Map<string, Buffer>();
  readonly #listeners = new Set<(path: string) => void>();
  /** The times of the decisions that `undo` has refused. */
  readonly #refused = new Set<number>();
  #loading: Promise<void> | undefined;

  constructor(stateDir: string, report: (error: unknown) => void) {
    this.report = report;
    this.store = new ReviewStore(stateDir);
  }

  /** Reads what earlier windows left. Until then `files` and `pendingOf` know only of this one's. */
  load(): Promise<void> {
    this.#loading ??= perform(this.#load());
    return this.#loading;
  }

  /** Tells of each file whose review has changed. Returns how to stop. */
  onChange(listener: (path: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** As they were last looked at, with the settled ones. */
  get files(): FileReview[] {
    return [...this.#files.values()].map(({ review }) => review);
  }

  get isEmpty(): boolean {
    return this.#files.size === 0;
  }

  has(path: string): boolean {
    return this.#files.has(path);
  }

  /** Of one chat, or of all. It reads no file. */
  pendingOf(chat?: string): Pending {
    const pending = { files: 0, changes: 0, added: 0, removed: 0 };
    const isMeant = (part?: { chat: string }): boolean => part !== undefined && part.chat === (chat ?? part.chat);
    for (const { review } of this.#files.values()) {
      const hunks = review.hunks.filter(isMeant);
      const changes = hunks.length + Number(isMeant(review.whole));
      pending.files += Math.sign(changes);
      pending.changes += changes;
      for (const { added, removed } of hunks) {
        pending.added += added.length;
        pending.removed += removed.length;
      }
    }
    return pending;
  }

  /** The file as it is now: with its unsaved text, and with what other windows have decided. */
  look(path: string): FileReview | undefined {
    const [stored, known] = [this.store.read(path), this.#files.get(path)];
    const content = stored && (this.#unsaved.get(path) ?? contentOf(path));
    const isSeen = isSameContent(content, known?.review.content);
    if (stored === known?.stored && isSeen) return known?.review;
    const review = stored && reviewOf(stored, content);
    if (review && known && known.stored === stored && isRevertUndone(known.review, review)) {
      // Once the user has typed beside those lines, the text alone would no longer show whose they are.
      this.store.write(review.record);
      return this.look(path);
    }
    // Only for a new text, or two windows with different unsaved ones would answer each other for ever.
    const last = known && { weave: known.review.record, hunks: known.review.hunks };
    const changes = stored && review && !(known && isSeen) && withAbsences(stored, last, review.hunks);
    if (stored && review) this.#files.set(path, { stored: changes ? this.#noted(stored, changes) : stored, review });
    else this.#files.delete(path);
    for (const listener of this.#listeners) listener(path);
    return review;
  }

  /** The hunks in this version of the file. An editor shows an earlier one until it has noticed a write. */
  hunksIn(path: string, content: Buffer): Hunk[] {
    const { stored, review } = this.#files.get(path) ?? {};
    if (!stored || !review) return [];
    return (isSameContent(content, review.content) ? review : reviewOf(stored, content)).hunks;
  }

  /** The editor's text stands for the file until this is called without one. */
  setUnsaved(path: string, content: Buffer | undefined): void {
    if (content) this.#unsaved.set(path, content);
    else this.#unsaved.delete(path);
    this.look(path);
  }

  /** Puts a write up for review. False, with nothing recorded, if it changed no line of text. */
  offer(path: string, before: Content, after: Content, origin: Origin): boolean {
    const mode = (statOf(path)?.mode ?? 0) & 0o7777;
    const record = withWrite(this.store.read(path) ?? { ...EMPTY, path }, [before, after], origin, mode);
    if (record) this.#offered(record, origin);
    return record !== undefined;
  }

  /** Puts up the file as it is now, for a change that has no lines to show. */
  offerWhole(path: string, origin: Origin): void {
    this.#offered(withWholeChange(this.store.read(path) ?? { ...EMPTY, path }, contentOf(path), origin), origin);
  }

  /** A time for one decision, which may be about several files. `undo` takes them back together. */
  newDecision(): number {
    const changes = this.files.flatMap(({ record }) => [...record.changes.values()]);
    return changes.reduce((time, { decided }) => Math.max(time, (decided?.at ?? 0) + 1), Date.now());
  }

  keep(path: string, ids: readonly number[], at: number = this.newDecision()): void {
    this.mark(path, ids, { decided: { as: "kept", at } });
  }

  /** `review` is what `look` has just given. */
  revert(review: FileReview, hunks: readonly Hunk[], at: number = this.newDecision()): Rewrite {
    if (mixesEncodings(review.record, hunks))
      throw new Error(
        `Nothing was reverted: the removed lines are in another encoding than ${basename(review.record.path)} has now. Save it with its earlier encoding first.`,
      );
    const { record, rewrite } = this.planRevert(review, hunks, at);
    this.write(record);
    return rewrite;
  }

  /** As `revert`, but the caller writes the record. */
  planRevert(review: FileReview, hunks: readonly Hunk[], at: number): { record: FileRecord; rewrite: Rewrite } {
    const { path, created, mark = "none" } = review.record;
    const ids = new Set(hunks.flatMap((hunk) => hunk.ids));
    const weave = withPlaces(withChanges(reverted(review.record, ids), ids, { decided: { as: "reverted", at } }), ids);
    const { record, after } = rewritten(review.record, weave, markAfterRevert(weave, ids, mark));
    const isUnmade = created !== undefined && ids.has(created.id) && textOf(weave).length === 0;
    return { record, rewrite: { path, before: review.content, after: isUnmade ? undefined : after } };
  }

  /**
   * Takes back the latest decision that still stands. A revert's rewrites are the caller's to make. It throws for a revert
   * whose place has changed, and from then on passes over it for as long as that is so.
   */
  undo(): { as: "kept" | "reverted"; paths: string[]; ids: number[]; rewrites: Rewrite[] } | undefined {
    const standing = [...this.#files.keys()].flatMap((path) => standingDecisions(this.look(path)));
    for (const [at, meant] of [...Map.groupBy(standing, ({ at }) => at)].sort(([one], [other]) => other - one)) {
      const as = meant[0]?.as ?? "kept";
      const files = [...Map.groupBy(meant, ({ review }) => review)].map(([review, decisions]) => ({
        ...review,
        ids: decisions.map(({ id }) => id),
      }));
      const changed = as === "reverted" && files.find(({ record, ids }) => !isAsReverted(record, ids));
      if (changed && this.#refused.has(at)) continue;
      if (changed) {
        this.#refused.add(at);
        throw new Error(
          `The revert was not undone, because ${basename(changed.record.path)} has changed there since. Undo again to take back the decision before it.`,
        );
      }
      if (as === "kept") for (const { record, ids } of files) this.mark(record.path, ids, { decided: undefined });
      const rewrites = as === "kept" ? [] : files.map((file) => this.#reapply(file, file.ids));
      return { as, paths: files.map(({ record }) => record.path), ids: meant.map(({ id }) => id), rewrites };
    }
    return undefined;
  }

  /** Follows a file or a folder that has been renamed. */
  move(from: string, to: string): void {
    for (const stored of from === to ? [] : [...this.store.all()]) {
      const steps = within(from, stored.path);
      const path = join(to, steps ?? "");
      if (steps === undefined || path === stored.path) continue;
      const formerPaths = [...(stored.formerPaths ?? []), stored.path].filter((former) => former !== path);
      this.write({ ...stored, path, formerPaths });
      this.#unsaved.delete(stored.path);
      this.write({ ...EMPTY, path: stored.path });
    }
  }

  /** Where the review of the file that was at this path has gone. */
  pathNow(path: string): string {
    if (this.has(path)) return path;
    for (const [now, { stored }] of this.#files) if (stored.formerPaths?.includes(path)) return now;
    return path;
  }

  mark(path: string, ids: readonly number[], fields: Partial<Change>): void {
    const stored = this.store.read(path);
    const known = ids.filter((id) => stored?.changes.has(id));
    if (stored && known.length > 0) this.write({ ...stored, ...withChanges(stored, known, fields) });
  }

  /** Notes that no turn works on the file any more, so that a later commit is the user's. */
  rest(path: string): void {
    const stored = this.store.read(path);
    if (stored) this.write({ ...stored, restsSince: Date.now() });
  }

  /** Leaves a chat's changes in the files, or in those of one folder, with nothing more to decide. */
  forget(chat: string, folder?: string): void {
    for (const stored of [...this.store.all()]) {
      if (folder !== undefined && within(folder, stored.path) === undefined) continue;
      const record = forgotten(stored, (change) => change.chat === chat);
      if (record !== stored) this.write(record);
    }
    if (folder === undefined) this.store.uncover(chat);
  }

  write(record: FileRecord): void {
    this.store.write(record);
    this.look(record.path);
  }

  #reapply({ record: was, content }: FileReview, ids: number[]): Rewrite {
    const weave = withChanges(reapplied(was, new Set(ids)), ids, { decided: undefined, place: undefined });
    const { record, after } = rewritten(was, weave, markAfterUndo(was, ids, was.mark ?? "none"));
    this.write(record);
    return { path: record.path, before: content, after, mode: record.created?.mode };
  }

  /** A look must not fail for a full disk. */
  #noted(stored: FileRecord, changes: FileRecord["changes"]): FileRecord {
    try {
      const record = { ...stored, changes };
      this.store.write(record);
      return record;
    } catch (error) {
      this.report(error);
      return stored;
    }
  }

  #offered(record: FileRecord, { chat, turn }: Origin): void {
    this.write(record);
    this.store.cover(chat, record.path, [turn]);
  }

  *#load(): Work {
    for (const { path } of this.store.all()) {
      const review = this.look(path);
      const rest = review && pruned(review, Date.now());
      if (rest?.changes.size === 0) this.write(rest);
      yield;
    }
  }
}

/** Whether a reverted change has come back into the file, as by an undo in the editor. */
function isRevertUndone(before: FileReview, now: FileReview): boolean {
  const wasOpen = new Set(openIds(before));
  return openIds(now).some((id) => !wasOpen.has(id) && now.record.changes.get(id)?.decided?.as === "reverted");
}
