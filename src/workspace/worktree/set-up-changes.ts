import type { SnapshotId } from "../../fusion/model/changes.ts";
import type { Entries, PathState } from "../snapshots/entry.ts";
import type { Difference } from "../snapshots/reader.ts";
import type { WorktreeRecord } from "./record.ts";
import type { Versions } from "./versions.ts";

/** What a record holds of the files that changed while the set-up ran. */
export type SetUpChanges = Pick<WorktreeRecord, "setUp" | "aroundSetUp">;

/** Takes `changes` into the base, so that they are no work to apply, and notes what each file was before. */
export async function withSetUp(
  { base, setUp = {}, aroundSetUp = { before: base, after: base } }: WorktreeRecord,
  changes: Difference[],
  versions: Versions,
): Promise<SetUpChanges & { base: SnapshotId }> {
  const files: Entries = new Map(changes.map(({ path, after }) => [path, after]));
  // A set-up that was stopped runs again.
  const first = changes.filter(({ path }) => !Object.hasOwn(setUp, path));
  return {
    base: await versions.amended(base, files),
    setUp: { ...setUp, ...Object.fromEntries(changes.map(({ path, after }) => [path, after.id])) },
    aroundSetUp: {
      before: await versions.amended(aroundSetUp.before, new Map(first.map(({ path, before }) => [path, before]))),
      after: await versions.amended(aroundSetUp.after, files),
    },
  };
}

/** The file before and after the set-up. `undefined` if that left it alone, or if the record is too old to tell. */
export async function setUpsChange(
  { setUp = {}, aroundSetUp }: SetUpChanges,
  path: string,
  versions: Versions,
): Promise<Record<"before" | "after", PathState> | undefined> {
  if (!aroundSetUp || !Object.hasOwn(setUp, path)) return undefined;
  const before = await versions.inSnapshot(aroundSetUp.before, path);
  return { before, after: await versions.inSnapshot(aroundSetUp.after, path) };
}
