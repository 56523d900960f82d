import { dirname, join } from "node:path";
import type { ChangeSet, SnapshotId } from "../../fusion/model/changes.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { namesIn, remove } from "../../store/disk.ts";
import type { ChatFolder } from "../../store/layout.ts";
import { perform } from "../../store/work.ts";
import { within } from "../../system/files/paths.ts";
import { repositoryOf } from "../../system/files/repository.ts";
import type { RestoreItem } from "../restore-plan.ts";
import { ABSENT, type Entries, hasBytes, isSame, NOT_COVERED } from "../snapshots/entry.ts";
import { MissingSnapshot } from "../snapshots/objects.ts";
import type { Difference } from "../snapshots/reader.ts";
import type { Workspace } from "../workspace.ts";
import { isOnBranch, makeBranch, strayCommits } from "./branch.ts";
import { type Checkout, gitEntryOf } from "./checkout.ts";
import { writtenAmong } from "./ignored-files.ts";
import type { Writes } from "./merge.ts";
import { type Pending, readWorktreeRecord, type WorktreeRecord, writeWorktreeRecord } from "./record.ts";
import { withSetUp } from "./set-up-changes.ts";
import { Versions } from "./versions.ts";

const DRAFT = /^\.fusion-[\da-f-]{36}\.tmp$/;

export interface Rewrite extends Pick<Pending, "side" | "base" | "isUndo"> {
  writes: Writes;
  /** The snapshot whose folders the written files go into. */
  like: SnapshotId;
  /** As for a restore. */
  record?(changes: ChangeSet, step: "begun" | "taken-back"): void;
}

/** One chat's worktree, and how far the user's folder has its work. Whatever changes either needs the folder's lock. */
export class Worktree {
  readonly chat: ChatFolder;
  readonly checkout: Checkout;
  /** The two sides, each from the top of its repository. */
  readonly worktree: Workspace;
  readonly folder: Workspace;

  constructor(chat: ChatFolder, checkout: Checkout, sides: Record<Pending["side"], Workspace>) {
    this.chat = chat;
    this.checkout = checkout;
    this.worktree = sides.worktree;
    this.folder = sides.folder;
  }

  /** Read each time, since another process may have changed it. */
  get record(): WorktreeRecord {
    const record = readWorktreeRecord(this.chat);
    if (!record) throw new Error("This chat has been deleted.");
    return record;
  }

  update(change: Partial<WorktreeRecord>): void {
    writeWorktreeRecord(this.chat, { ...this.record, ...change });
  }

  /** Why nothing can be done in it any more. */
  get problem(): string | undefined {
    if (this.checkout.exists) return undefined;
    const fate = readWorktreeRecord(this.chat)?.removed
      ? "was discarded"
      : `has been deleted from ${this.checkout.path}`;
    return `This chat's worktree ${fate}. To go on, fork the chat or start a new one.`;
  }

  /** Mends git's links if the user's folder has moved. */
  followMove(): void {
    if (this.record.gitEntry === this.checkout.gitEntry) return;
    this.checkout.relink();
    this.update({ gitEntry: this.checkout.gitEntry });
  }

  /** Gives it its git back, if the repository has forgotten it. */
  async reconnect(): Promise<void> {
    const { checkout, record } = this;
    const top = this.folder.roots.working;
    if (checkout.isForgotten && repositoryOf(top) === top && checkout.gitEntry === gitEntryOf(top, record.name))
      await checkout.register(top, record.start);
  }

  versions(): Versions {
    return new Versions(this.worktree, this.chat.id);
  }

  /** What differs from the base. */
  async changes(versions: Versions = this.versions()): Promise<{ now: SnapshotId; changes: Difference[] }> {
    if (this.problem) throw new Error(this.problem);
    return versions.changesSince(this.record.base, this.worktree).catch((error: unknown) => {
      unlessLost(error);
      throw new Error(
        `What this worktree started from is no longer stored. Make a branch of it, or take its files from ${this.checkout.path}.`,
      );
    });
  }

  /** The changed files that neither the user's folder nor a branch has. With `ignoredToo`, all that a removal would lose. */
  async unapplied({ ignoredToo = false } = {}): Promise<string[]> {
    if (this.problem) return [];
    const { branch } = this.record;
    const saved = branch && (await isOnBranch(this.checkout.path, branch.commit)) ? branch.snapshot : undefined;
    const sinceBranch = saved && (await this.versions().changesSince(saved, this.worktree));
    const { now, changes } = sinceBranch && sinceBranch.changes.length === 0 ? sinceBranch : await this.changes();
    const unsaved = sinceBranch && new Set(sinceBranch.changes.map(({ path }) => path));
    const changed = [...changes.map(({ path }) => path), ...(ignoredToo ? await this.setUpWork() : [])];
    const paths = changed.filter((path) => !unsaved || unsaved.has(path));
    return [...new Set([...paths, ...(ignoredToo ? await this.ignoredWork(now) : [])])];
  }

  /** An apply takes their files along, but only a branch keeps the commits. */
  async strayCommits(): Promise<string[]> {
    return this.problem ? [] : strayCommits(this.checkout, this.record.start);
  }

  /** The ignored files and the repositories that were made here. No apply and no branch takes them along. */
  async ignoredWork(now: SnapshotId): Promise<string[]> {
    const uncovered = (await this.worktree.uncovered(now)).filter(({ reason }) => reason !== NOT_COVERED.large);
    const names = uncovered.map(({ path }) => path);
    const written = await perform(
      writtenAmong(this.checkout.path, this.folder.roots.working, names, this.record.madeAt),
    );
    const { tracked, repositories } = this.worktree.parts.snapshots;
    const nested = repositories.map((dir) => within(this.checkout.path, dir)).filter(Boolean);
    return [
      ...written.filter((name) => !tracked.has(this.worktree.absolute(name))),
      ...nested.map((dir) => `${dir}/.git`),
    ];
  }

  /**
   * The files that changed while the set-up ran, and that the user's folder has otherwise. No apply takes those changes
   * along, but the disk does not say who made them, so they may be the user's.
   */
  async setUpWork(): Promise<string[]> {
    const [folder, copy] = [this.folder.parts.disk, this.worktree.parts.disk];
    const found: string[] = [];
    for (const path of Object.keys(this.record.setUp ?? {})) {
      const [ours, theirs] = [await perform(folder.entry(path)), await perform(copy.entry(path))];
      if (hasBytes(theirs) ? theirs.id !== ours.id : theirs.kind === "large") found.push(path);
    }
    return found;
  }

  /** What the set-up has changed since `before` is no work to apply, except in files that had some then. */
  async disregard(before: SnapshotId, isSetUps: (path: string) => boolean): Promise<void> {
    const [versions, { record }] = [this.versions(), this];
    const changes: Difference[] = [];
    for (const change of (await versions.changesSince(before, this.worktree)).changes)
      if (isSetUps(change.path) && isSame(change.before, await versions.inSnapshot(record.base, change.path)))
        changes.push(change);
    if (changes.length > 0) this.update(await withSetUp(record, changes, versions));
  }

  /** Resolves to the files that were left out. Their changes still count as unapplied. */
  async makeBranch(name: string, message: string): Promise<string[]> {
    if (this.problem) throw new Error(this.problem);
    const now = await this.worktree.parts.snapshots.take(this.chat.id);
    // This is also the way out when the base is lost.
    const { changes = [] } = await this.changes().catch(() => ({ changes: undefined }));
    const { commit, leftOut } = await makeBranch(this.checkout, {
      name,
      message,
      changed: changes.map(({ path }) => path),
      folder: this.folder.roots.working,
      prefix: this.record.prefix,
      copied: this.record.nested ?? [],
    });
    const unsaved = [...(await this.setUpWork()).map((path) => ({ path, before: ABSENT })), ...changes].filter(
      ({ path }) => leftOut.includes(path),
    );
    const snapshot = await this.versions().amended(now, new Map(unsaved.map(({ path, before }) => [path, before])));
    this.update({ branch: { name, commit, snapshot } });
    return leftOut;
  }

  /** Changes files on one side and moves the base, as one step: after a kill, `recover` does the rest. */
  async rewrite({ side, writes, like, record, ...next }: Rewrite, versions: Versions): Promise<ChangeSet | undefined> {
    if (writes.size === 0) return void this.update({ base: next.base });
    await versions.amended(like, new Map([...writes].map(([path, { target }]) => [path, target])));
    const items = [...writes].map(
      ([path, write]): RestoreItem => ({
        path,
        ...write,
        action: "rewrite",
        snapshot: like,
        status: "safe",
        changedSince: false,
      }),
    );
    const pending = { side, paths: [...writes.keys()], ...next };
    let begun = false;
    this.update({ pending });
    try {
      const changes = await this[side].applyRestore(this.chat.id, { items }, pending.paths, (made, step) => {
        record?.(made, step);
        begun = step === "begun";
        if (begun) this.update({ pending: { ...pending, changes: made } });
      });
      this.update({ base: next.base, pending: undefined });
      return changes;
    } catch (error) {
      if (!begun) this.update({ pending: undefined });
      const message = messageOf(error).replace("was restored", "was changed").replace("after the preview", "meanwhile");
      throw new Error(message, { cause: error });
    }
  }

  /** Finishes a `rewrite` that a kill cut short. A file that has changed since is left, and is merged again later. */
  async recover(): Promise<void> {
    const { pending, base } = this.record;
    if (!pending) return;
    const { side, paths, changes, isUndo } = pending;
    await removeDrafts(this[side], paths);
    if (!changes || (side === "worktree" && this.problem)) return this.update({ pending: undefined });
    const plan = await this[side]
      .planUndo({ ...changes, before: changes.after, after: changes.before })
      .catch(unlessLost);
    if (!plan) return this.update({ base: isUndo ? pending.base : base, pending: undefined });
    const safe = plan.items.filter(({ status }) => status === "safe").map(({ path }) => path);
    if (safe.length > 0) await this[side].applyRestore(this.chat.id, plan, safe);
    const versions = this.versions();
    const left: Entries = new Map();
    for (const { path, status } of isUndo ? [] : plan.items)
      if (status !== "safe") left.set(path, await versions.inSnapshot(base, path));
    this.update({ base: await versions.amended(pending.base, left), pending: undefined });
  }

  async remove(): Promise<void> {
    this.checkout.markUnfinished();
    this.update({ removed: true });
    await this.checkout.erase();
    await this.worktree.parts.snapshots.forgetScans();
  }
}

function unlessLost(error: unknown): undefined {
  if (!(error instanceof MissingSnapshot)) throw error;
}

/** New content is written into the nearest folder that exists, which may be any on the way to its file. */
async function removeDrafts(workspace: Workspace, paths: string[]): Promise<void> {
  const dirs = new Set(paths.map(dirname));
  for (const dir of dirs) dirs.add(dirname(dir));
  for (const dir of [...dirs].map((name) => workspace.absolute(name)))
    for (const name of namesIn(dir)) if (DRAFT.test(name)) await remove(join(dir, name));
}
