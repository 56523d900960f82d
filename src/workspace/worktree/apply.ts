import { join } from "node:path";
import type { ChangeSet, SnapshotId } from "../../fusion/model/changes.ts";
import type { Applied } from "../../fusion/model/worktree.ts";
import { type Entries, hasBytes, NOT_COVERED } from "../snapshots/entry.ts";
import type { Difference } from "../snapshots/reader.ts";
import { intoFolder, intoWorktree, type Placed } from "./both-sides.ts";
import { type Conflict, type Merge, merge } from "./merge.ts";
import { hasConflictMarkers } from "./merge-text.ts";
import type { SetUpChanges } from "./set-up-changes.ts";
import type { Versions } from "./versions.ts";
import type { Worktree } from "./worktree.ts";

export interface ApplyOptions {
  /** Go on despite conflicts, and put both sides of each into the user's folder. Otherwise a conflict changes nothing. */
  markers?: boolean;
  /** As for a restore. */
  record(applied: Pick<Applied, "changes" | "bases">, step: "begun" | "taken-back"): void;
}

export interface Outcome {
  /** Absent if no file changed. */
  applied?: Pick<Applied, "changes" | "bases">;
  conflicts: Placed[];
  /** Ignored files, very large ones and those of the set-up, which stay in the worktree. */
  leftOut: string[];
}

function canCarry({ before, after }: Difference): boolean {
  return !NOT_COVERED[before.kind] && !NOT_COVERED[after.kind];
}

function mergeInto(
  { folder, chat }: Worktree,
  { base, ...setUp }: SetUpChanges & { base: SnapshotId },
  changes: Difference[],
  versions: Versions,
): Promise<Merge> {
  return merge({ folder, base, changes, setUp, versions, scratch: join(chat.dir, "merge") });
}

/** The conflicts that went back to the pair, and that it has left as they were. */
async function unsettledAmong(worktree: Worktree, changes: Difference[], versions: Versions): Promise<Conflict[]> {
  const { unsettled } = worktree.record;
  const conflicts: Conflict[] = [];
  for (const { path, after } of changes.filter((change) => unsettled.includes(change.path) && hasBytes(change.after))) {
    const isCopy = path.includes(".from-folder");
    if (!isCopy && !hasConflictMarkers(await versions.bytes(after))) continue;
    const reason = isCopy ? "the pair has not settled this conflict" : "the pair has left conflict markers in it";
    const side = { path, state: after };
    conflicts.push({ path, reason, base: side, ours: side, theirs: side });
  }
  return conflicts;
}

/** Merges what the user's folder lacks of the worktree's work. */
export async function apply(worktree: Worktree, options: ApplyOptions): Promise<Outcome> {
  const versions = worktree.versions();
  const { now, changes: all } = await worktree.changes(versions);
  const changes = all.filter(canCarry);
  const leftOut = [
    ...all.flatMap((change) => (canCarry(change) ? [] : [change.path])),
    ...(await worktree.ignoredWork(now)),
    ...(await worktree.setUpWork()).filter((path) => all.every((change) => change.path !== path)),
  ];
  const merged = await mergeInto(worktree, worktree.record, changes, versions);
  const unsettled = await unsettledAmong(worktree, changes, versions);
  const files = new Map(changes.map(({ path, after }) => [path, after]));
  if (unsettled.length > 0 && !options.markers) return { conflicts: [...merged.conflicts, ...unsettled], leftOut };
  const outcome = await carryOut(worktree, { merged, files, like: now, isUndo: false, versions }, options);
  return { ...outcome, conflicts: [...outcome.conflicts, ...unsettled], leftOut };
}

/** Takes an apply out of the user's folder again, by a merge that keeps what was written there since. */
export async function undo(
  worktree: Worktree,
  { changes, bases, isUndo }: Applied,
  options: ApplyOptions,
): Promise<Outcome> {
  const versions = worktree.versions();
  const back: Difference[] = [];
  for (const { path } of changes.files) {
    const [before, after] = [
      await versions.inSnapshot(changes.after, path),
      await versions.inSnapshot(changes.before, path),
    ];
    back.push({ path, before, after });
  }
  const merged = await mergeInto(worktree, { base: changes.after }, back, versions);
  const files = new Map(
    (await versions.differences(bases.after, bases.before)).map(({ path, after }) => [path, after]),
  );
  const step = { merged, files, like: changes.before, isUndo: !isUndo, versions };
  return { ...(await carryOut(worktree, step, options)), leftOut: [] };
}

interface Step {
  merged: Merge;
  /** How the base changes with it. */
  files: Entries;
  like: SnapshotId;
  isUndo: boolean;
  versions: Versions;
}

async function carryOut(
  worktree: Worktree,
  { merged, files, like, isUndo, versions }: Step,
  { markers, record }: ApplyOptions,
): Promise<Omit<Outcome, "leftOut">> {
  if (merged.conflicts.length > 0 && !markers) return { conflicts: merged.conflicts };
  const { writes, placed } = intoFolder(worktree.folder, merged);
  const before = worktree.record.base;
  const bases = { before, after: await versions.amended(before, files) };
  const note = (changes: ChangeSet, step: "begun" | "taken-back"): void =>
    record({ changes, bases: step === "begun" ? bases : { before: bases.after, after: before } }, step);
  const changes = await worktree.rewrite(
    { side: "folder", writes, like, base: bases.after, isUndo, record: note },
    versions,
  );
  return { applied: changes && { changes, bases }, conflicts: placed };
}

/** Puts both sides of each conflict into the worktree, for the pair to settle. The user's folder does not change. */
export async function handBack(worktree: Worktree): Promise<Placed[]> {
  const versions = worktree.versions();
  const { now, changes } = await worktree.changes(versions);
  const { base, unsettled: earlier } = worktree.record;
  const unsettled = await unsettledAmong(worktree, changes, versions);
  const isNew = ({ theirs }: Conflict): boolean => unsettled.every(({ path }) => path !== theirs.path);
  const { conflicts } = await mergeInto(worktree, worktree.record, changes.filter(canCarry), versions);
  const { writes, placed, seen } = intoWorktree(worktree.worktree, conflicts.filter(isNew));
  worktree.update({ unsettled: [...new Set([...earlier, ...writes.keys()])] });
  const next = await versions.amended(base, seen);
  await worktree.rewrite({ side: "worktree", writes, like: now, base: next, isUndo: false }, versions);
  return [...placed, ...unsettled];
}
