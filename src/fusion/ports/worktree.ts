import type { SetUp } from "../model/worktree.ts";

/** A chat's own worktree. */
export interface WorktreePort {
  path: string;
  /** Why nothing can be done in it any more. */
  problem(): string | undefined;
  hasUnapplied(): Promise<boolean>;
  /**
   * Gives `run` the set-up commands, if there are any. What they change does not count as the chat's work.
   * `ranCommandAt` tells whether one was running at a file's change time.
   */
  setUp(run: (setUp: SetUp) => Promise<void>, ranCommandAt: (changedAt: number) => boolean): Promise<void>;
}
