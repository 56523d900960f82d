import type { ChangeSet, SnapshotId } from "../model/changes.ts";

/** A running turn, as the user's review by hunk needs to know it. */
export interface FollowedTurn {
  /** Its user message. */
  id: string;
  before: Promise<SnapshotId>;
  /** Whether a command of the chat's ran when a file got this change time. */
  ranCommandAt(changedAt: number): boolean;
  /** Passes on to both roles what the user has reverted: at once for what came before the turn, and then as it happens. */
  tell(news: string): void;
}

/** Puts what one turn writes up for review. None of its methods fails. */
export interface TurnScribe {
  /** An edit tool has written the file. `explains` says whether the edit's own diff turns one text into the other. */
  edited(path: string, explains: (before: string, after: string) => Promise<boolean>): void;
  /** Takes in what a snapshot has found besides, such as the work of commands. */
  take(changes: ChangeSet): void;
  /** The agents are done, though `take` may still come. */
  stop(): void;
  /** Resolves once all is recorded. */
  end(): Promise<void>;
}
