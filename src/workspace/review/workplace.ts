import type { Touches } from "../../fusion/changes/touches.ts";
import type { SnapshotId } from "../../fusion/model/changes.ts";
import type { Secrets } from "../../fusion/ports/secrets.ts";

/** What review by hunk needs of a chat's `Workspace`. */
export interface Workplace {
  readonly touches: Touches;
  readonly secrets: Pick<Secrets, "holds" | "mask">;
  readonly worktree: { top: string } | undefined;
  name(path: string): string;
  absolute(name: string): string;
  covers(snapshot: SnapshotId, name: string): Promise<boolean>;
  read(snapshot: SnapshotId, name: string): Promise<Buffer | undefined>;
}
