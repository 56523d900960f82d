import { randomUUID } from "node:crypto";
import {
  accessSync,
  chmodSync,
  constants,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { ChangeSet, SnapshotId } from "../fusion/model/changes.ts";
import { causeOf, PRIVATE_FILE } from "../store/disk.ts";
import { perform, type Work } from "../store/work.ts";
import { pauseIfBusy } from "../system/files/busy.ts";
import { describeChanges } from "./changes.ts";
import { type Disk, statOf } from "./on-disk.ts";
import type { RestoreItem } from "./restore-plan.ts";
import { contentOf } from "./snapshots/content.ts";
import { type Entries, encodeManifest, hasBytes, isSame } from "./snapshots/entry.ts";
import type { ObjectStore } from "./snapshots/objects.ts";
import { SnapshotReader } from "./snapshots/reader.ts";
import type { Snapshots } from "./snapshots/snapshots.ts";

/** Keeps what undo needs. It is called just before the first file changes, and again if all are then put back. */
export type RecordRestore = (changes: ChangeSet, step: "begun" | "taken-back") => void;

/** Restores all of `items` or none. The result can be undone, also after a kill has cut it short. */
export async function restore(
  snapshots: Snapshots,
  disk: Disk,
  chatId: string,
  items: RestoreItem[],
  record: RecordRestore,
): Promise<ChangeSet> {
  const { objects } = snapshots;
  const refused = items.find(({ status }) => status === "impossible");
  if (refused) throw new Error(`Nothing was restored, because ${refused.path} cannot be. ${refused.reason}`);
  const before = await snapshots.take(chatId, function* (put) {
    const pinned: Entries = new Map();
    for (const { path } of items) {
      pinned.set(path, yield* disk.entry(path, put));
      yield;
    }
    return pinned;
  });
  const reader = new SnapshotReader(objects);
  const { roots, pinned } = await perform(reader.manifest(before));
  const changed = items.find(({ path, current }) => !isSame(pinned.get(path) ?? current, current));
  if (changed) throw changedSincePreview(changed.path);
  // Everything that undo needs is on the disk before the first file changes.
  const restored = new Map([...pinned, ...items.map(({ path, target }) => [path, target] as const)]);
  const after = await snapshots.derive(chatId, (put) => put(contentOf(encodeManifest({ roots, pinned: restored }))));
  const differences = items.map(({ path, current, target }) => ({ path, before: current, after: target }));
  const files = await perform(describeChanges(objects, differences));
  const changes: ChangeSet = { before, after, files: files.map((file) => ({ ...file, author: "restore" })) };
  await objects.synced();
  await perform(new Rewrite(objects, disk).allOrNothing(items, changes, record));
  return changes;
}

function reversed({ before, after, files }: ChangeSet): ChangeSet {
  const opposite = { added: "deleted", deleted: "added", modified: "modified" } as const;
  const back = files.map((file) => ({
    ...file,
    status: opposite[file.status],
    added: file.removed,
    removed: file.added,
  }));
  return { before: after, after: before, files: back };
}

function changedSincePreview(path: string): Error {
  return new Error(`Nothing was restored, because ${path} changed after the preview. Try again.`);
}

/** Changes the files. New content is written beside them first, so a full disk shows before anything is replaced. */
class Rewrite {
  readonly #objects: ObjectStore;
  readonly #reader: SnapshotReader;
  readonly #disk: Disk;

  constructor(objects: ObjectStore, disk: Disk) {
    this.#objects = objects;
    this.#reader = new SnapshotReader(objects);
    this.#disk = disk;
  }

  *allOrNothing(items: RestoreItem[], changes: ChangeSet, record: RecordRestore): Work {
    const done: RestoreItem[] = [];
    let recorded = false;
    try {
      yield* this.#apply(items, done, () => {
        record(changes, "begun");
        recorded = true;
      });
    } catch (error) {
      const backup = changes.before;
      const back = done.map((item) => ({ ...item, snapshot: backup, current: item.target, target: item.current }));
      try {
        yield* this.#apply(back, []);
      } catch {
        const paths = done.map(({ path }) => path).join(", ");
        throw new Error(`The restore stopped halfway (${causeOf(error)}). These may have been restored: ${paths}.`);
      }
      if (recorded) record(reversed(changes), "taken-back");
      const { syscall, path } = error as NodeJS.ErrnoException;
      throw syscall ? new Error(`Nothing was restored: ${causeOf(error)}${path ? ` (${path})` : ""}.`) : error;
    }
  }

  *#apply(items: RestoreItem[], done: RestoreItem[], onStaged?: () => void): Work {
    const deletions = items.filter(({ target }) => !hasBytes(target));
    const writes = items.filter(({ target }) => hasBytes(target));
    const deleted = new Set(deletions.map(({ path }) => path));
    const drafts = new Map<RestoreItem, string>();
    try {
      for (const item of items) yield* this.#stage(item, deleted, drafts);
      onStaged?.();
      for (const item of [...deletions, ...writes]) {
        yield* this.#change(item, drafts.get(item));
        drafts.delete(item);
        done.push(item);
        yield;
      }
    } finally {
      for (const draft of drafts.values()) rmSync(draft, { force: true });
    }
    for (const item of deletions) yield* this.#prune(item);
  }

  /** Deletes the file if there is no draft. */
  *#change(item: RestoreItem, draft: string | undefined): Work {
    const path = this.#disk.roots.absolute(item.path);
    for (let pauses = 0; ; pauses++) {
      // No pause comes between this look and the change, so a save in the editor cannot slip in.
      if (!isSame(yield* this.#disk.entry(item.path), item.current)) throw changedSincePreview(item.path);
      try {
        return draft ? yield* this.#moveIn(draft, path, item.snapshot) : unlinkSync(path);
      } catch (error) {
        pauseIfBusy(error, pauses);
        yield;
      }
    }
  }

  *#stage(item: RestoreItem, deleted: ReadonlySet<string>, drafts: Map<RestoreItem, string>): Work {
    const { path, current, target } = item;
    const folder = this.#disk.nearestFolder(this.#disk.roots.absolute(path));
    accessSync(folder, constants.W_OK);
    // Reading proves that the backup is sound.
    if (hasBytes(current)) yield* this.#objects.read(current.id);
    yield;
    if (!hasBytes(target)) return;
    const obstacle = this.#disk.obstacle(path, deleted);
    if (obstacle) throw new Error(`Nothing was restored, because ${obstacle} is in the way of ${path}.`);
    const bytes = yield* this.#objects.read(target.id);
    const draft = join(folder, `.fusion-${randomUUID()}.tmp`);
    drafts.set(item, draft);
    if (target.kind === "link") return symlinkSync(bytes.toString(), draft);
    writeFileSync(draft, bytes, { mode: PRIVATE_FILE, flag: "wx" });
    chmodSync(draft, target.mode);
  }

  *#moveIn(draft: string, path: string, snapshot: SnapshotId): Work {
    const missing: string[] = [];
    for (let dir = dirname(path); !statOf(dir); dir = dirname(dir)) missing.unshift(dir);
    for (const dir of missing) {
      const { kind, mode } = yield* this.#reader.entry(snapshot, this.#disk.roots.nameOf(dir));
      mkdirSync(dir);
      if (kind === "folder") chmodSync(dir, mode | 0o700);
    }
    if (statOf(path)?.isDirectory()) removeEmptyFolders(path);
    renameSync(draft, path);
  }

  /** Removes the folders that a deletion left empty, unless they were there before. */
  *#prune({ path, snapshot }: RestoreItem): Work {
    const { roots } = this.#disk;
    for (let dir = dirname(roots.absolute(path)); !roots.all.includes(dir); dir = dirname(dir)) {
      if ((yield* this.#reader.entry(snapshot, roots.nameOf(dir))).kind !== "absent") return;
      try {
        rmdirSync(dir);
      } catch {
        return;
      }
    }
  }
}

/** Fails, rather than delete it, on finding any file. */
function removeEmptyFolders(dir: string): void {
  for (const child of readdirSync(dir, { withFileTypes: true }))
    if (child.isDirectory()) removeEmptyFolders(join(dir, child.name));
  rmdirSync(dir);
}
