import type { ChangeSet, SnapshotId } from "../fusion/model/changes.ts";
import type { Work } from "../store/work.ts";
import { type History, trace } from "./file-history.ts";
import type { Disk } from "./on-disk.ts";
import { hasBytes, isSame, NOT_COVERED, type PathState } from "./snapshots/entry.ts";
import { MissingSnapshot, type ObjectStore } from "./snapshots/objects.ts";
import { SnapshotReader } from "./snapshots/reader.ts";

export interface RestoreItem {
  path: string;
  action: "rewrite" | "recreate" | "delete";
  /** The snapshot that the file goes back to. */
  snapshot: SnapshotId;
  /** `ask`: restoring may take away something that the user wrote, though undo brings it back. */
  status: "safe" | "ask" | "impossible";
  /** Why it is not safe, as a sentence for the user. */
  reason?: string;
  /** It is asked about only because this command, and no edit tool, changed it. */
  command?: string;
  /** It is no longer as the last of the changes left it. */
  changedSince: boolean;
  /** The file as it was at the preview, and as it will be. */
  current: PathState;
  target: PathState;
}

/** Files that are already as they should be are left out. */
export interface RestorePlan {
  items: RestoreItem[];
}

/** Works out how to take back `changeSets`, oldest first, for all their files or only for `paths`. */
export function* planRestore(
  objects: ObjectStore,
  disk: Disk,
  changeSets: readonly ChangeSet[],
  paths?: readonly string[],
): Work<RestorePlan> {
  yield* objects.refresh();
  return yield* plan(objects, disk, yield* trace(new SnapshotReader(objects), changeSets, paths && new Set(paths)));
}

/** An undo takes away only what its restore wrote, so it doubts nothing but later changes. */
export function* planUndo(objects: ObjectStore, disk: Disk, restored: ChangeSet): Work<RestorePlan> {
  yield* objects.refresh();
  const histories = yield* trace(new SnapshotReader(objects), [restored]);
  for (const history of histories.values()) history.doubt = undefined;
  return yield* plan(objects, disk, histories);
}

function* plan(objects: ObjectStore, disk: Disk, histories: Map<string, History>): Work<RestorePlan> {
  const items: RestoreItem[] = [];
  for (const [path, history] of histories) {
    const { snapshot, target, latest } = history;
    if (!disk.mayChange(path)) {
      const reason = "It is not part of this workspace.";
      items.push({
        path,
        action: "rewrite",
        snapshot,
        status: "impossible",
        reason,
        changedSince: false,
        current: target,
        target,
      });
      continue;
    }
    const current = yield* disk.entry(path);
    yield;
    if (isSame(current, target) && !NOT_COVERED[target.kind]) continue;
    if (hasBytes(target) && objects.sizeOf(target.id) === undefined) throw new MissingSnapshot();
    const action = target.kind === "absent" ? "delete" : current.kind === "absent" ? "recreate" : "rewrite";
    // Of a file that became ignored, no snapshot holds a later version.
    const changedSince = latest.kind !== "ignored" && !isSame(current, latest);
    items.push({ path, action, snapshot, ...assess(history, current), changedSince, current, target });
  }
  yield* markObstructed(disk, items);
  markRivals(items);
  return { items: items.sort((a, b) => (a.path < b.path ? -1 : 1)) };
}

function assess(
  { target, latest, doubt }: History,
  current: PathState,
): Pick<RestoreItem, "status" | "reason" | "command"> {
  if (NOT_COVERED[target.kind])
    return { status: "impossible", reason: `Its earlier content was not kept: it was ${NOT_COVERED[target.kind]}.` };
  if (NOT_COVERED[current.kind])
    return { status: "impossible", reason: `It cannot be backed up first: it is ${NOT_COVERED[current.kind]}.` };
  if (latest.kind === "ignored")
    return { status: "ask", reason: "It has been ignored since, so later changes are not known." };
  if (!isSame(current, latest)) return { status: "ask", reason: "You, or something else, changed it since." };
  return doubt ? { status: "ask", ...doubt } : { status: "safe" };
}

/** A file that takes the place of a folder, or the reverse, is no safer than the deletions that make way for it. */
function* markObstructed(disk: Disk, items: RestoreItem[]): Work {
  const deletions = items.filter(({ action, status }) => action === "delete" && status !== "impossible");
  const possible = new Set(deletions.map(({ path }) => path));
  const safe = new Set(deletions.filter(({ status }) => status === "safe").map(({ path }) => path));
  for (const item of items) {
    if (item.action !== "recreate" || item.status === "impossible") continue;
    const doubtful = disk.obstacle(item.path, safe);
    const fixed = doubtful && disk.obstacle(item.path, possible);
    if (fixed) Object.assign(item, { status: "impossible", reason: `${fixed} is in its way.` });
    else if (doubtful && !item.command)
      Object.assign(item, { status: "ask", reason: `It needs ${doubtful} to be deleted as well.` });
    yield;
  }
}

/** A path that was a file at one time and a folder at another can come back as only one: the earlier wins. */
function markRivals(items: RestoreItem[]): void {
  const files = new Set<string>();
  const fileInFolder = new Map<string, string>();
  for (const item of items) {
    if (item.action !== "recreate" || item.status === "impossible") continue;
    const folders = Array.from(item.path.matchAll(/\//g), ({ index }) => item.path.slice(0, index));
    const rival = fileInFolder.get(item.path) ?? folders.find((folder) => files.has(folder));
    if (rival) {
      Object.assign(item, { status: "impossible", reason: `${rival} comes back in its place.` });
      continue;
    }
    files.add(item.path);
    for (const folder of folders) fileInFolder.set(folder, item.path);
  }
}
