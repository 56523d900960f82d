import type { ChangeSet, SnapshotId } from "./changes.ts";

/** What is shown of a chat's own worktree. */
export interface WorktreeState {
  /** Where its agents work. */
  path: string;
  /** It holds changes that neither the user's folder nor a branch has. */
  unapplied: boolean;
  /** The latest branch that was made of it. */
  branch?: string;
  /** Its set-up commands have had their turn. */
  isSetUp?: boolean;
  removed?: boolean;
}

/** A change to the user's own folder: an apply, or the undoing of one. Its paths start at the repository's top. */
export interface Applied {
  id: string;
  label: string;
  changes: ChangeSet;
  /** What the worktree and the folder had in common, before and after it. */
  bases: Record<"before" | "after", SnapshotId>;
  isUndo: boolean;
}

/** Who asks for the commands of a `SetUp`, in questions and on their rows. */
export const SET_UP = "The worktree's set-up";

/** The commands that make a new worktree fit to work in. */
export interface SetUp {
  commands: string[];
  env: Record<string, string>;
}

export interface ShownConflict {
  path: string;
  reason: string;
  /** The file that holds the other side's version, where markers cannot. */
  beside?: string;
}

/** The newest apply that has not been undone. Each builds on those before it, so they are undone in that order. */
export function standingApply<Each extends Applied>(all: readonly Each[]): Each | undefined {
  const standing: Each[] = [];
  for (const applied of all) {
    if (applied.isUndo) standing.pop();
    else standing.push(applied);
  }
  return standing.at(-1);
}

export function canUndo(all: readonly Applied[], id: string): boolean {
  return [standingApply(all), all.at(-1)].some((applied) => applied?.id === id);
}
