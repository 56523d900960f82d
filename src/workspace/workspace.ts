import { join, resolve } from "node:path";
import { Touches } from "../fusion/changes/touches.ts";
import type { ChangeSet, SnapshotId } from "../fusion/model/changes.ts";
import type { Files } from "../fusion/ports/files.ts";
import { perform, type Work } from "../store/work.ts";
import { isWithinCredentials } from "../system/files/credentials.ts";
import { IgnoreRules } from "../system/files/ignore-rules.ts";
import { realPath, under, within } from "../system/files/paths.ts";
import { SecretFiles } from "../system/files/secret-files.ts";
import { describeChanges, textsOf, unifiedDiff } from "./changes.ts";
import { DiskTimes } from "./file-times.ts";
import { Disk, statOf } from "./on-disk.ts";
import { type RecordRestore, restore } from "./restore.ts";
import { planRestore, planUndo, type RestorePlan } from "./restore-plan.ts";
import type { Reviews } from "./review/reviews.ts";
import { Scribe } from "./review/scribe.ts";
import { Roots } from "./roots.ts";
import { WorkspaceSecrets } from "./secrets/secrets.ts";
import { amend } from "./snapshots/amend.ts";
import { kindOf } from "./snapshots/content.ts";
import { hasBytes, NOT_COVERED, type PathState } from "./snapshots/entry.ts";
import { LIMITS, type Limits } from "./snapshots/limits.ts";
import { MissingSnapshot } from "./snapshots/objects.ts";
import { SnapshotReader, type Uncovered } from "./snapshots/reader.ts";
import { Snapshots } from "./snapshots/snapshots.ts";

export interface WorkspaceOptions {
  /** The first is the working root. */
  roots: readonly [string, ...string[]];
  stateDir: string;
  /** Like `stateDir`, it is left out of snapshots if it lies in a root. */
  globalDir?: string;
  limits?: Partial<Limits>;
  /** Where what the agents write is put up for review by hunk. */
  reviews?: Reviews;
  /**
   * For a chat's worktree, which lies in `globalDir`: its top, the user's own folder that it stands for, and the
   * repositories within that folder, which it holds without their `.git`.
   */
  worktree?: { top: string; origin: string; nested(): string[] };
}

/** Enough to reach back to the start of a turn with many handoffs. */
const RECENT_SNAPSHOTS = 16;

/** The files that the agents work on: what they were, what changed, and the way back. */
export class Workspace {
  readonly roots: Roots;
  readonly touches: Touches;
  readonly secrets: WorkspaceSecrets;
  /** The resolved folders of Fusion's own storage. */
  readonly storage: string[];
  readonly limits: Limits;
  readonly worktree: (NonNullable<WorkspaceOptions["worktree"]> & { storage: string }) | undefined;
  readonly #snapshots: Snapshots;
  readonly #disk: Disk;
  readonly #reviews: Reviews | undefined;
  #recent: SnapshotId[] = [];
  #lastSnapshotAt = 0;
  /** The change time of each file as the user last saved it. */
  readonly #userSaves = new Map<string, number>();
  readonly #saveListeners = new Set<(path: string) => void>();
  readonly #changeListeners = new Set<() => void>();
  readonly #releaseListeners = new Set<(chatId: string) => void>();

  constructor({ roots, stateDir, globalDir = stateDir, limits, reviews, worktree }: WorkspaceOptions) {
    this.#reviews = reviews;
    this.roots = new Roots(roots);
    this.limits = { ...LIMITS, ...limits };
    this.worktree = worktree && { ...worktree, storage: realPath(resolve(globalDir)) };
    // Storage may also be a folder that holds the workspace, and then only its own parts count.
    this.storage = [globalDir, stateDir, ...["chats", "snapshots", "permissions"].map((part) => join(stateDir, part))]
      .map((dir) => realPath(resolve(dir)))
      .filter((dir) => this.roots.all.every((root) => within(dir, root) === undefined));
    this.#snapshots = new Snapshots(this.roots, realPath(resolve(stateDir)), this.storage, this.limits);
    // A command in a worktree can still read the user's own secret files.
    this.secrets = new WorkspaceSecrets(worktree ? new Roots([...roots, worktree.origin]) : this.roots, this.storage);
    this.#disk = new Disk(this.roots, this.limits.fileBytes);
    const times = new DiskTimes(this.roots, this.#snapshots.trees);
    this.touches = new Touches({ now: Date.now }, times, (name) => this.#disk.read(name));
  }

  /** For the other parts of this folder that work on snapshots. */
  get parts(): { snapshots: Snapshots; disk: Disk } {
    return { snapshots: this.#snapshots, disk: this.#disk };
  }

  filesFor(chatId: string): Files {
    const { objects } = this.#snapshots;
    return {
      prepare: () => this.#snapshots.prepare(),
      contains: (path) => this.roots.locate(realPath(this.roots.absolute(path))) !== undefined,
      snapshot: async (purpose) => {
        const startedAt = Date.now();
        // The search for secrets starts now, while the model thinks, so that it holds up no first message.
        const id = await this.#snapshots.take(chatId).finally(() => void this.secrets.refresh());
        if (purpose === "for-review") return id;
        this.#lastSnapshotAt = Math.max(this.#lastSnapshotAt, startedAt);
        this.#recent = [...new Set([id, ...this.#recent])].slice(0, RECENT_SNAPSHOTS);
        return id;
      },
      amend: (before, after, files) =>
        this.#snapshots.derive(chatId, (put) => amend(this.#reader(), [before, after], files, put)),
      compare: async (before, after) => {
        if (before === after) return [];
        const differences = await perform(this.#reader().differences(before, after, (path) => this.#disk.entry(path)));
        return perform(describeChanges(objects, differences));
      },
      texts: async (before, after, path) => {
        const reader = this.#reader();
        const [was, is] = [await perform(reader.entry(before, path)), await perform(reader.entry(after, path))];
        return perform(textsOf(objects, { path, before: was, after: is }));
      },
      patch: async (before, after, paths, maxLength) => {
        const wanted = new Set(paths);
        const differences = (await perform(this.#reader().differences(before, after))).filter(({ path }) =>
          wanted.has(path),
        );
        await this.secrets.refresh();
        const secret = new SecretFiles(this.roots.all);
        return perform(unifiedDiff(objects, differences, maxLength, (path) => secret.has(this.absolute(path))));
      },
      follow: (turn) => this.#reviews && new Scribe({ chat: chatId, reviews: this.#reviews, workspace: this }, turn),
      name: (path) => this.name(path),
    };
  }

  /** The `DiskChange.path` of an absolute or root-relative path, with links resolved. */
  name(path: string): string {
    return this.roots.nameOf(realPath(under(this.roots.working, path)));
  }

  /** The save would hide what a command or another program had changed before it. */
  userWillSave(name: string): void {
    this.touches.expect(name, "user");
  }

  /** No snapshot holds what the user has just saved, so an edit to it cannot be undone until the next one. */
  userSaved(name: string): void {
    this.touches.record(name, "user");
    this.#userSaves.set(name, this.touches.times.changedAt(name));
    for (const listener of this.#saveListeners) listener(this.absolute(name));
    for (const listener of this.#changeListeners) listener();
  }

  /** Tells the absolute path of each file that the user saves in the editor. Returns how to stop. */
  onUserSave(listener: (path: string) => void): () => void {
    this.#saveListeners.add(listener);
    return () => this.#saveListeners.delete(listener);
  }

  /** Tells of each save in the editor, and of each restore once its files have changed. Returns how to stop. */
  onUserChange(listener: () => void): () => void {
    this.#changeListeners.add(listener);
    return () => this.#changeListeners.delete(listener);
  }

  absolute(name: string): string {
    return this.roots.absolute(name);
  }

  /** True if this resolved path is part of Fusion's own storage. */
  isStorage(real: string): boolean {
    const { worktree, storage } = this;
    if (worktree && within(worktree.top, real) !== undefined) return false;
    return [...storage, ...(worktree ? [worktree.storage] : [])].some((dir) => within(dir, real) !== undefined);
  }

  /** Keeps another chat's snapshots for as long as this one, its fork, exists. */
  async retain(chatId: string, snapshots: readonly SnapshotId[]): Promise<void> {
    if (snapshots.length > 0) this.#snapshots.refs.add(chatId, snapshots);
  }

  /** Frees the snapshots that only this chat needed. */
  async release(chatId: string): Promise<void> {
    for (const listener of this.#releaseListeners) listener(chatId);
    this.#reviews?.forget(chatId);
    await this.#snapshots.settled();
    if (this.#snapshots.refs.remove(chatId)) await this.#snapshots.collect();
  }

  /** Ends the review of each chat that lived in memory, and whose host was killed. */
  endAbandonedReviews(): void {
    for (const chatId of this.#reviews?.store.chats() ?? [])
      if (this.#snapshots.refs.isGone(chatId)) this.#reviews?.forget(chatId);
  }

  /** Tells of each chat whose snapshots are about to go. Returns how to stop. */
  onRelease(listener: (chatId: string) => void): () => void {
    this.#releaseListeners.add(listener);
    return () => this.#releaseListeners.delete(listener);
  }

  /** Takes over the snapshots in the storage of a folder that was moved here. */
  bringOver(stateDir: string, keepOriginal = false): Promise<void> {
    return this.#snapshots.bringOver(realPath(resolve(stateDir)), keepOriginal);
  }

  /** `undefined` if there was no such file. A link reads as its target. */
  async read(snapshot: SnapshotId, path: string): Promise<Buffer | undefined> {
    const entry = await perform(this.#reader().entry(snapshot, path));
    const reason = NOT_COVERED[entry.kind];
    if (reason) throw new Error(`The content of ${path} was not kept: it was ${reason}.`);
    return hasBytes(entry) ? perform(this.#snapshots.objects.read(entry.id)) : undefined;
  }

  /** Whether the snapshot holds this file, or would if it had been there. */
  async covers(snapshot: SnapshotId, path: string): Promise<boolean> {
    const { kind } = await perform(this.#reader().entry(snapshot, path));
    if (kind !== "absent") return kind === "file";
    const real = this.absolute(path);
    return !isWithinCredentials(real) && !this.#isIgnored(real);
  }

  /** The files and folders whose content the snapshot does not hold. */
  uncovered(snapshot: SnapshotId): Promise<Uncovered[]> {
    return perform(this.#reader().uncovered(snapshot));
  }

  /** When the latest snapshot began, or 0 if there is none to restore from. */
  get lastSnapshotAt(): number {
    return this.#snapshots.failure ? 0 : this.#lastSnapshotAt;
  }

  /** The names that either of the last two snapshots does not hold: a handoff's, say, and its turn's. */
  async lastUncovered(): Promise<string[]> {
    const lists = await Promise.all(this.#recent.slice(0, 2).map((id) => this.uncovered(id).catch(() => [])));
    return lists.flat().map(({ path }) => path);
  }

  /** Previews taking back `changeSets`, oldest first. Changes nothing. */
  planRestore(changeSets: readonly ChangeSet[], paths?: readonly string[]): Promise<RestorePlan> {
    return perform(planRestore(this.#snapshots.objects, this.#disk, changeSets, paths));
  }

  /** Previews taking back one restore. */
  planUndo(restored: ChangeSet): Promise<RestorePlan> {
    return perform(planUndo(this.#snapshots.objects, this.#disk, restored));
  }

  /** Restores all the chosen files or none. `planUndo` takes the result. */
  applyRestore(
    chatId: string,
    plan: RestorePlan,
    chosenPaths: readonly string[],
    record: RecordRestore = () => {},
  ): Promise<ChangeSet> {
    const chosen = new Set(chosenPaths);
    const items = plan.items.filter(({ path }) => chosen.has(path));
    // To a chat that works meanwhile, this is the user's doing.
    for (const { path } of items) this.touches.expect(path, "user");
    return restore(this.#snapshots, this.#disk, chatId, items, record).finally(() => {
      for (const { path } of items) this.touches.record(path, "user");
      for (const listener of this.#changeListeners) listener();
    });
  }

  /** Why restore could not undo a change to this resolved path inside a root, as the end of "It is …". */
  async whyNotRestorable(real: string): Promise<string | undefined> {
    await this.#snapshots.settled();
    if (this.#snapshots.failure) return "not in any snapshot, because none could be taken";
    const stats = statOf(real);
    if (stats?.isDirectory()) return "a folder, which may hold files that snapshots do not cover";
    if (stats && stats.nlink > 1) return "hard-linked to another file, which would change with it";
    if (isWithinCredentials(real)) return "in a place for credentials, which snapshots never copy";
    if (!this.#snapshots.tracked.has(real) && this.#isIgnored(real)) return NOT_COVERED.ignored;
    if (!stats) return undefined;
    const isUsersVersion = this.#userSaves.get(this.roots.nameOf(real)) === stats.ctimeMs;
    if (isUsersVersion && Math.floor(stats.ctimeMs) > this.#lastSnapshotAt)
      return "saved by you since the last snapshot";
    return NOT_COVERED[kindOf(stats, this.limits.fileBytes)] ?? perform(this.#recentlyUncovered(real));
  }

  async close(): Promise<void> {
    await Promise.all([this.#snapshots.close(), this.secrets.close()]);
  }

  #reader(): SnapshotReader {
    return new SnapshotReader(this.#snapshots.objects);
  }

  #isIgnored(real: string): boolean {
    const { root = real, steps = [] } = this.roots.locate(real) ?? {};
    let [dir, rules] = [root, IgnoreRules.ofRoot(root)];
    for (const [index, step] of steps.entries()) {
      if (rules.ignores(step, index < steps.length - 1)) return true;
      dir = join(dir, step);
      rules = rules.enter(dir, step);
    }
    return false;
  }

  /** Taking a file off the ignore list does not put it into the snapshot that a restore would go back to. */
  *#recentlyUncovered(real: string): Work<string | undefined> {
    const reader = this.#reader();
    for (const snapshot of this.#recent) {
      let entry: PathState;
      try {
        entry = yield* reader.entry(snapshot, this.roots.nameOf(real));
      } catch (error) {
        if (error instanceof MissingSnapshot) continue;
        throw error;
      }
      if (NOT_COVERED[entry.kind]) return `missing from a recent snapshot, when it was ${NOT_COVERED[entry.kind]}`;
    }
    return undefined;
  }
}
