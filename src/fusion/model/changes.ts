import type { Role } from "./roles.ts";

export type SnapshotId = string;

export interface DiskChange {
  /** Relative to the working root with `/` separators; absolute for a file of another root. */
  path: string;
  status: "added" | "modified" | "deleted";
  /** Line counts; absent for a binary file or one whose content the snapshot does not hold. */
  added?: number;
  removed?: number;
}

/** `mixed` and `unknown` files are never reverted without asking. */
export type Author = Role | "both" | "mixed" | "unknown" | "restore";

export interface FileChange extends DiskChange {
  author: Author;
}

/** What the agents of a chat, or a restore, changed between two snapshots. The user's own changes are left out. */
export interface ChangeSet {
  before: SnapshotId;
  after: SnapshotId;
  files: FileChange[];
}
