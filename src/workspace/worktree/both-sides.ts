import { extname } from "node:path";
import { statOrNothing } from "../on-disk.ts";
import { ABSENT, type Entries, hasBytes, NOT_COVERED } from "../snapshots/entry.ts";
import type { Workspace } from "../workspace.ts";
import type { Conflict, Merge, Writes } from "./merge.ts";

/** A conflict, and the file that holds the other side's version if markers cannot. */
export type Placed = Conflict & { beside?: string };

/** `logo.png` becomes `logo.from-chat.png`. Where a file stands in place of one of its folders, that step is renamed. */
function besideOf(workspace: Workspace, path: string, side: string, writes: Writes): string {
  const obstacle = workspace.parts.disk.obstacle(path, new Set());
  const step = obstacle && path.startsWith(`${obstacle}/`) ? obstacle : path;
  const extension = extname(step);
  const stem = step.slice(0, step.length - extension.length);
  for (let number = 1; ; number++) {
    const name = `${stem}.from-${side}${number > 1 ? `-${number}` : ""}${extension}${path.slice(step.length)}`;
    const isTaken =
      statOrNothing(workspace.absolute(name)) || (step !== path && workspace.parts.disk.obstacle(name, new Set()));
    if (!isTaken && !writes.has(name)) return name;
  }
}

/** The whole merge, with both sides of each conflict in the user's folder. */
export function intoFolder(folder: Workspace, merged: Merge): { writes: Writes; placed: Placed[] } {
  const writes = new Map(merged.writes);
  const placed = merged.conflicts.map((conflict): Placed => {
    const { path, ours, theirs, marked, obstacle } = conflict;
    if (marked) writes.set(path, { current: ours.path === path ? ours.state : ABSENT, target: marked });
    if (marked || !hasBytes(theirs.state)) return conflict;
    const beside = besideOf(folder, path, "chat", writes);
    writes.set(beside, { current: ABSENT, target: obstacle?.file ?? theirs.state });
    return { ...conflict, beside };
  });
  return { writes, placed };
}

/** Both sides of each conflict in the worktree. `seen` has the user's versions, which the worktree then builds on. */
export function intoWorktree(
  worktree: Workspace,
  conflicts: Conflict[],
): { writes: Writes; placed: Placed[]; seen: Entries } {
  const writes: Writes = new Map();
  const seen: Entries = new Map();
  const placed = conflicts.map((conflict): Placed => {
    const { base, ours, theirs, marked, obstacle } = conflict;
    // Only a file that is really in the worktree can be settled there.
    if (obstacle || NOT_COVERED[ours.state.kind] || ours.state.kind === "absent") return conflict;
    seen.set(base.path, ours.state);
    if (marked) {
      writes.set(theirs.path, { current: theirs.state, target: marked });
      return { ...conflict, path: theirs.path };
    }
    const beside = besideOf(worktree, conflict.path, "folder", writes);
    writes.set(beside, { current: ABSENT, target: ours.state });
    return { ...conflict, beside };
  });
  return { writes, placed, seen };
}
