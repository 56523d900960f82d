import type { SnapshotId } from "../../fusion/model/changes.ts";
import type { Work } from "../../store/work.ts";
import { childName } from "../../system/files/names.ts";
import {
  ABSENT,
  asFile,
  decodeFolder,
  decodeManifest,
  type Entries,
  hasBytes,
  isSame,
  type Manifest,
  NOT_COVERED,
  type PathState,
} from "./entry.ts";
import type { ObjectStore } from "./objects.ts";

export interface Difference {
  path: string;
  before: PathState;
  after: PathState;
}

export interface Uncovered {
  path: string;
  reason: string;
}

const OUTSIDE: PathState = { kind: "ignored", mode: 0, id: "" };

/** Looks into snapshots. It remembers the folders that it has opened, so make one for each job. */
export class SnapshotReader {
  readonly #objects: ObjectStore;
  readonly #folders = new Map<string, Entries>();
  readonly #manifests = new Map<SnapshotId, Manifest>();

  constructor(objects: ObjectStore) {
    this.#objects = objects;
  }

  *manifest(snapshot: SnapshotId): Work<Manifest> {
    const manifest = this.#manifests.get(snapshot) ?? decodeManifest(yield* this.#objects.read(snapshot));
    this.#manifests.set(snapshot, manifest);
    return manifest;
  }

  /**
   * The state of a path. Inside a folder that the snapshot skipped, such as an ignored one, it is that folder's state.
   */
  *entry(snapshot: SnapshotId, path: string): Work<PathState> {
    const { roots, pinned } = yield* this.manifest(snapshot);
    const exact = pinned.get(path) ?? roots.get(path);
    if (exact) return exact;
    const holds = (root: string): boolean => (root ? path.startsWith(`${root}/`) : !/^(\/|[a-z]:\/)/i.test(path));
    const [root] = [...roots.keys()].filter(holds).sort((a, b) => b.length - a.length);
    if (root === undefined) return OUTSIDE;
    let entry = roots.get(root) ?? ABSENT;
    for (const name of path.slice(root ? root.length + 1 : 0).split("/")) {
      if (isOpaque(entry)) return entry;
      entry = (yield* this.#children(entry)).get(name) ?? ABSENT;
    }
    return entry;
  }

  /**
   * The files that differ, by path. A path that either snapshot could not see into is not known to differ,
   * unless it became ignored between the two and `onDisk` can tell.
   */
  *differences(before: SnapshotId, after: SnapshotId, onDisk?: (path: string) => Work<PathState>): Work<Difference[]> {
    const [a, b] = [yield* this.manifest(before), yield* this.manifest(after)];
    const found = new Map<string, Difference>();
    const hidden: Difference[] = [];
    for (const [root, entry] of a.roots) yield* this.#compare(root, entry, b.roots.get(root) ?? entry, found, hidden);
    if (onDisk) yield* this.#compareHidden(hidden, onDisk, found);
    for (const path of new Set([...a.pinned.keys(), ...b.pinned.keys()])) {
      // A file that has just become ignored keeps what the disk told of it.
      if ((yield* this.entry(after, path)).kind === "ignored") continue;
      found.delete(path);
      const [was, is] = [asFile(yield* this.entry(before, path)), asFile(yield* this.entry(after, path))];
      yield* this.#compare(path, was, is, found, []);
    }
    return [...found.values()].sort((x, y) => (x.path < y.path ? -1 : 1));
  }

  *uncovered(snapshot: SnapshotId): Work<Uncovered[]> {
    const { roots, pinned } = yield* this.manifest(snapshot);
    const found: Uncovered[] = [];
    const queue = [...roots];
    for (const [path, entry] of queue) {
      const reason = NOT_COVERED[(pinned.get(path) ?? entry).kind];
      if (reason) found.push({ path, reason });
      if (entry.kind !== "folder") continue;
      for (const [name, child] of decodeFolder(yield* this.#objects.read(entry.id)))
        if (!roots.has(childName(path, name))) queue.push([childName(path, name), child]);
      yield;
    }
    return found.sort((x, y) => (x.path < y.path ? -1 : 1));
  }

  *#compare(
    path: string,
    before: PathState,
    after: PathState,
    found: Map<string, Difference>,
    hidden: Difference[],
  ): Work {
    if (after.kind === "ignored") hidden.push({ path, before, after });
    if (isSame(before, after) || isOpaque(before) || isOpaque(after)) return;
    if (!isSame(asFile(before), asFile(after))) found.set(path, { path, before: asFile(before), after: asFile(after) });
    if (before.kind !== "folder" && after.kind !== "folder") return;
    const [a, b] = [yield* this.#children(before), yield* this.#children(after)];
    for (const name of new Set([...a.keys(), ...b.keys()]))
      yield* this.#compare(childName(path, name), a.get(name) ?? ABSENT, b.get(name) ?? ABSENT, found, hidden);
    yield;
  }

  /**
   * Compares paths that became ignored with what is on disk. Otherwise a new ignore rule would hide an edit from review
   * and restore.
   */
  *#compareHidden(
    hidden: Difference[],
    onDisk: (path: string) => Work<PathState>,
    found: Map<string, Difference>,
  ): Work {
    for (const { path, before, after } of hidden) {
      for (const [name, child] of yield* this.#children(before))
        hidden.push({ path: childName(path, name), before: child, after });
      const now = hasBytes(before) ? yield* onDisk(path) : before;
      if (!isSame(before, now)) found.set(path, { path, before, after: now.kind === "absent" ? now : after });
      yield;
    }
  }

  *#children({ kind, id }: PathState): Work<Entries> {
    if (kind !== "folder") return new Map();
    const entries = this.#folders.get(id) ?? decodeFolder(yield* this.#objects.read(id));
    this.#folders.set(id, entries);
    return entries;
  }
}

function isOpaque({ kind }: PathState): boolean {
  return kind === "ignored" || kind === "unreadable";
}
