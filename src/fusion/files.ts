import type { PermissionRequest, Role } from "./agent.ts";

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

/** One chat's view of the workspace's files. */
export interface Files {
  /** Does the slow part of the next snapshot ahead of time. Cheap to call on every keystroke. */
  prepare(): void;
  /** The state of the disk no earlier than this call, kept for as long as the chat is. */
  snapshot(): Promise<SnapshotId>;
  compare(before: SnapshotId, after: SnapshotId): Promise<DiskChange[]>;
  /** A compact unified diff of these paths, or `undefined` if it would be longer than `maxLength`. */
  patch(before: SnapshotId, after: SnapshotId, paths: string[], maxLength: number): Promise<string | undefined>;
  /** The `DiskChange.path` of an absolute or root-relative path, with links resolved. */
  name(path: string): string;
}

export type Verdict =
  | { type: "allow" }
  /** `rule`, when there is one, is what "Always allow" would store, as the user reads it. */
  | { type: "ask"; reason: string; rule?: string };

export interface Permissions {
  judge(request: PermissionRequest): Promise<Verdict>;
  /** Stores the rule that `judge` offered for this request. */
  remember(request: PermissionRequest): Promise<void>;
}
