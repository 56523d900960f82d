import type { ChangeTracker } from "../changes/tracker.ts";
import type { Role } from "../model/roles.ts";
import type { ChatSettings } from "../model/settings.ts";
import type { ChatPorts } from "../ports/chat-ports.ts";
import type { Budget } from "./budget.ts";
import type { Inquiries } from "./inquiries.ts";
import type { Jobs } from "./jobs.ts";
import type { Recorder } from "./recorder.ts";

/** What the parts of one chat share. */
export interface ChatScope {
  ports: ChatPorts;
  recorder: Recorder;
  inquiries: Inquiries;
  /** Stops both roles. With a `failure`, their work ends as failed for that reason. */
  halt(failure?: string): void;
  /** The chat is in use, though no event may show that. */
  stir(): void;
  budget: Budget;
  tracker: ChangeTracker;
  jobs: Jobs;
  settings(): ChatSettings;
  /** Only in a worktree: runs its set-up if that is due, and resolves to what the role must know of it. */
  setUpWorktree?(role: Role, signal: AbortSignal): Promise<string> | undefined;
  /** Sends the user's words to a role that is at work. */
  tell(role: Role, text: string): void;
}
