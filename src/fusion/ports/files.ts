import type { DiskChange, SnapshotId } from "../model/changes.ts";
import type { FollowedTurn, TurnScribe } from "./review.ts";

/** One chat's view of the workspace's files. */
export interface Files {
  /** Does the slow part of the next snapshot ahead of time. Cheap to call on every keystroke. */
  prepare(): void;
  /**
   * The state of the disk no earlier than this call, kept for as long as the chat is.
   * One `for-review` is only shown: no restore goes back to it.
   */
  snapshot(purpose?: "for-review"): Promise<SnapshotId>;
  /** `before` with this content in these files, but for those that either snapshot does not cover. */
  amend(
    before: SnapshotId,
    after: SnapshotId,
    files: ReadonlyMap<string, { content: Uint8Array }>,
  ): Promise<SnapshotId>;
  compare(before: SnapshotId, after: SnapshotId): Promise<DiskChange[]>;
  /** A file's text in both snapshots, empty where it is absent. `undefined` unless its text is all that can differ. */
  texts(before: SnapshotId, after: SnapshotId, path: string): Promise<{ before: string; after: string } | undefined>;
  /** A compact unified diff of these paths for a model, with secret files only named, or `undefined` if it would be longer than `maxLength`. */
  patch(before: SnapshotId, after: SnapshotId, paths: string[], maxLength: number): Promise<string | undefined>;
  /** `undefined` where nobody reviews by hunk. */
  follow?(turn: FollowedTurn): TurnScribe | undefined;
  /** The `DiskChange.path` of an absolute or root-relative path, with links resolved. */
  name(path: string): string;
  /** Whether the path lies in one of the workspace's folders. */
  contains(path: string): boolean;
}
