import { chmodSync, unlinkSync } from "node:fs";
import { perform, type Work } from "../../store/work.ts";
import { writeBytes } from "../../system/files/disk.ts";
import { within } from "../../system/files/paths.ts";
import { statOf } from "../on-disk.ts";
import {
  type Content,
  contentOf,
  type FileReview,
  forgotten,
  isSameContent,
  openIds,
  pruned,
  reviewOf,
  standingDecisions,
  withWholeChange,
  withWrite,
} from "./file-review.ts";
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
    if (stored === known?.stored && isSameContent(content, known?.review.content)) return known?.review;
    const review = stored && reviewOf(stored, content);
    if (review && known && known.stored === stored && isRevertUndone(known.review, review)) {
      // Once the user has typed beside those lines, the text alone would no longer show whose they are.
      this.store.write(review.record);
      return this.look(path);
    }
    if (stored && review) this.#files.set(path, { stored, review });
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
    const { record, rewrite } = this.planRevert(review, hunks, at);
    this.write(record);
    return rewrite;
  }

  /** As `revert`, but the caller writes the record. */
  planRevert(review: FileReview, hunks: readonly Hunk[], at: number): { record: FileRecord; rewrite: Rewrite } {
    const { record, content, page } = review;
    const ids = new Set(hunks.flatMap((hunk) => hunk.ids));
    const weave = withChanges(reverted(record, ids), ids, { decided: { as: "reverted", at } });
    const lines = textOf(weave);
    const isUnmade = lines.length === 0 && record.created !== undefined && ids.has(record.created.id);
    const rewrite = { path: record.path, before: content, after: isUnmade ? undefined : page?.bytesOf(lines) };
    return { record: { ...record, ...weave }, rewrite };
  }

  /** Takes back the latest decision that still stands. A revert's rewrites are the caller's to make. */
  undo(): { as: "kept" | "reverted"; paths: string[]; ids: number[]; rewrites: Rewrite[] } | undefined {
    const standing = [...this.#files.keys()].flatMap((path) => standingDecisions(this.look(path)));
    const last = standing.reduce((most, { at }) => Math.max(most, at), 0);
    const meant = standing.filter(({ at }) => at === last);
    const rewrites: Rewrite[] = [];
    const byFile = Map.groupBy(meant, ({ review }) => review);
    for (const [{ record, content, page }, decisions] of byFile) {
      const ids = decisions.map(({ id }) => id);
      if (decisions[0]?.as === "kept") {
        this.mark(record.path, ids, { decided: undefined });
        continue;
      }
      const weave = withChanges(reapplied(record, new Set(ids)), ids, { decided: undefined });
      const after = page?.bytesOf(textOf(weave)) ?? Buffer.from(textOf(weave).join(""), "latin1");
      this.write({ ...record, ...weave });
      rewrites.push({ path: record.path, before: content, after, mode: record.created?.mode });
    }
    const paths = [...byFile.keys()].map(({ record }) => record.path);
    return meant[0] && { as: meant[0].as, paths, ids: meant.map(({ id }) => id), rewrites };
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
