import type { SetUp } from "../model/worktree.ts";

/** A chat's own worktree. */
export interface WorktreePort {
  path: string;
  /** Why nothing can be done in it any more. */
  problem(): string | undefined;
  hasUnapplied(): Promise<boolean>;
  /** Gives `run` the set-up commands, if there are any. What they change does not count as the chat's work. */
  setUp(run: (setUp: SetUp) => Promise<void>): Promise<void>;
}
