import type { SnapshotId } from "../../fusion/model/changes.ts";
import { ABSENT, hasBytes, isSame, NOT_COVERED, type PathState } from "../snapshots/entry.ts";
import type { Difference } from "../snapshots/reader.ts";
import type { Workspace } from "../workspace.ts";
import { mergeText } from "./merge-text.ts";
import { Renames } from "./renames.ts";
import { type SetUpChanges, setUpsChange } from "./set-up-changes.ts";
import type { Versions } from "./versions.ts";

export interface Side {
  path: string;
  state: PathState;
}

/** One file in its three versions, which have different paths if a side renamed it. `path` is where the result goes. */
interface Sides {
  path: string;
  base: Side;
  ours: Side;
  theirs: Side;
}

export interface Conflict extends Sides {
  /** For the user, after the path. */
  reason: string;
  /** For a text: both sides' lines, between markers. */
  marked?: PathState;
  /** What stands in its way, and the file that has no place. */
  obstacle?: { path: string; file: PathState };
}

/** What a file is now, and what it is to be. */
export type Writes = Map<string, { current: PathState; target: PathState }>;

export interface Merge {
  /** All that has no conflict. */
  writes: Writes;
  conflicts: Conflict[];
}

export interface MergeJob {
  /** The user's side, which is "ours". */
  folder: Workspace;
  base: SnapshotId;
  /** From `base` to "theirs". */
  changes: Difference[];
  /** The base has these, and the user's folder may not. */
  setUp: SetUpChanges;
  versions: Versions;
  scratch: string;
}

/** Works out a three-way merge into the user's folder. It changes nothing there. */
export async function merge(job: MergeJob): Promise<Merge> {
  const result: Merge = { writes: new Map(), conflicts: [] };
  const all = await withRenames(job, await sidesOf(job));
  for (const sides of all) {
    const { path, ours } = sides;
    const outcome = await mergeFile(job, sides);
    if (ours.path !== path) result.writes.set(ours.path, { current: ours.state, target: ABSENT });
    const current = ours.path === path ? ours.state : ABSENT;
    if ("reason" in outcome) result.conflicts.push({ ...sides, ...outcome });
    else if (!isSame(current, outcome)) result.writes.set(path, { current, target: outcome });
  }
  const deleted = new Set([...result.writes].flatMap(([path, { target }]) => (hasBytes(target) ? [] : [path])));
  for (const sides of all) {
    const write = result.writes.get(sides.path);
    const path = write?.current.kind === "absent" && job.folder.parts.disk.obstacle(sides.path, deleted);
    if (!path) continue;
    result.writes.delete(sides.path);
    result.conflicts.push({ ...sides, reason: `${path} is in its way`, obstacle: { path, file: write.target } });
  }
  return result;
}

async function sidesOf(job: MergeJob): Promise<Sides[]> {
  const { folder, changes, versions } = job;
  const all: Sides[] = [];
  for (const { path, before, after } of changes) {
    const ours = await versions.onDisk(folder, path, [before, after]);
    all.push(await pastSetUp(job, sidesAt(path, before, ours, after)));
  }
  return all;
}

function sidesAt(path: string, base: PathState, ours: PathState, theirs: PathState): Sides {
  return { path, base: { path, state: base }, ours: { path, state: ours }, theirs: { path, state: theirs } };
}

/**
 * That the user lacks the set-up's change is no change of theirs. Where the chat's work cannot do without it, it is
 * taken out of the base, and so comes along.
 */
async function pastSetUp(job: MergeJob, sides: Sides): Promise<Sides> {
  const { path, base } = sides;
  const change = await setUpsChange(job.setUp, path, job.versions);
  if (!change || !("reason" in (await mergeFile(job, sides)))) return sides;
  const state = await mergeFile(job, sidesAt(path, change.after, base.state, change.before));
  return "reason" in state ? sides : { ...sides, base: { path, state } };
}

/** Where one side changed a file that the other no longer has, the change follows the file to its new name. */
async function withRenames({ folder, base, changes, versions }: MergeJob, all: Sides[]): Promise<Sides[]> {
  const byPath = new Map(all.map((sides) => [sides.path, sides]));
  const hasRoom = ({ path }: Difference): boolean =>
    byPath.get(path)?.ours.state.kind === "absent" && !folder.parts.disk.obstacle(path, new Set());
  const isText = async ({ state }: Side): Promise<boolean> =>
    state.kind === "file" && !(await versions.bytes(state)).includes(0);
  let [theirRenames, ourRenames]: (Renames | undefined)[] = [];
  for (const sides of all) {
    const { ours, theirs, base: old } = sides;
    const kept = ours.state.kind === "absent" ? theirs : theirs.state.kind === "absent" ? ours : undefined;
    if (!kept || isSame(kept.state, old.state) || !(await isText(old)) || !(await isText(kept))) continue;
    if (kept === ours) theirRenames ??= new Renames(changes.filter(hasRoom), versions);
    else {
      ourRenames ??= new Renames(
        (await versions.changesSince(base, folder)).changes.filter(({ path }) => !byPath.has(path)),
        versions,
      );
    }
    const added = await (kept === ours ? theirRenames : ourRenames)?.take(old.state);
    const renamed = added && { path: added.path, state: added.after };
    if (!renamed || !(await isText(renamed))) continue;
    byPath.delete(sides.path);
    byPath.set(renamed.path, { ...sides, path: renamed.path, [kept === ours ? "theirs" : "ours"]: renamed });
  }
  return [...byPath.values()];
}

async function mergeFile(
  { versions, scratch }: MergeJob,
  sides: Sides,
): Promise<PathState | Pick<Conflict, "reason" | "marked">> {
  const [base, ours, theirs] = [sides.base.state, sides.ours.state, sides.theirs.state];
  if (isSame(ours, base) || isSame(ours, theirs)) return theirs;
  if (isSame(theirs, base)) return ours;
  if (NOT_COVERED[ours.kind]) return { reason: `yours is ${NOT_COVERED[ours.kind]}` };
  if (ours.kind === "absent") return { reason: "you deleted it, and the chat changed it" };
  if (theirs.kind === "absent") return { reason: "you changed it, and the chat deleted it" };
  const both = base.kind === "absent" ? "you and the chat both added it" : "you and the chat both changed it";
  if (ours.kind !== "file" || theirs.kind !== "file" || base.kind === "link") return { reason: both };
  const mode =
    base.kind === "absent" ? ours.mode | (theirs.mode & 0o111) : theirs.mode === base.mode ? ours.mode : theirs.mode;
  if (ours.id === base.id || ours.id === theirs.id) return { ...theirs, mode };
  if (theirs.id === base.id) return { ...ours, mode };
  const text = await mergeText(
    [await versions.bytes(ours), await versions.bytes(base), await versions.bytes(theirs)],
    scratch,
  );
  if (!text) return { reason: `${both}, and it is no text` };
  const merged = versions.add(text.bytes, mode);
  if (text.clean) return merged;
  return { reason: base.kind === "absent" ? both : "you and the chat changed the same lines", marked: merged };
}
