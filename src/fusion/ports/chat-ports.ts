import type { Touches } from "../changes/touches.ts";
import type { ChatSettings, Config, SettingKey } from "../model/settings.ts";
import type { Agents } from "./agent.ts";
import type { Clock } from "./clock.ts";
import type { CustomCommands } from "./custom-commands.ts";
import type { ErrorWatch } from "./errors.ts";
import type { Files } from "./files.ts";
import type { Journal } from "./journal.ts";
import type { Permissions } from "./permissions.ts";
import type { Secrets } from "./secrets.ts";
import type { SetUp } from "./set-up.ts";
import type { WorktreePort } from "./worktree.ts";

export const PROMPT_NAMES = [
  "lead",
  "sidekick",
  "guidance",
  "reminder",
  "plan-mode",
  "review",
  "check-failed",
  "tool-sidekick",
  "tool-read",
  "tool-stop",
] as const;

/** The files of `resources/prompts/`, by name. */
export type Prompts = Record<(typeof PROMPT_NAMES)[number], string>;

/** All that a chat needs from the world. */
export interface ChatPorts {
  id: string;
  clock: Clock;
  agents: Agents;
  journal: Journal;
  files: Files;
  permissions: Permissions;
  secrets?: Secrets;
  commands?: CustomCommands;
  setUp?: SetUp;
  touches: Touches;
  prompts: Prompts;
  /** False when nobody can be asked. */
  attended: boolean;
  /** Neither role may change anything. */
  readonly: boolean;
  /** The settings for a new chat. A chat follows them until its first message. */
  defaults(): ChatSettings;
  /** Settings of which a chat keeps no copy. */
  live(): Pick<Config, "check" | "strategy">;
  saveDefault(key: SettingKey, value: unknown): Promise<void>;
  /** Rejects if the agent is known not to have this model. */
  checkModel(agent: string, model: string): Promise<void>;
  /** True advises the sidekick for this request. Never rejects. */
  advise(request: string, signal: AbortSignal): Promise<boolean>;
  beforeTurn(): Promise<void>;
  /** Absent where there is no editor. */
  watchErrors?: (() => ErrorWatch) | undefined;
  repository?: {
    /** Starts what is slow in `describe`. Cheap to call on every keystroke. */
    prepare(): void;
    /** The branch and what is uncommitted, as far as that is known promptly. Empty outside a repository. */
    describe(): Promise<string>;
  };
  /** Ends the helper processes that the host holds for an idle chat. Without this, the chat never rests. */
  rest?(): Promise<void>;
  /** Absent when the chat works in the user's folder itself. */
  worktree?: WorktreePort | undefined;
  onClosing(closed: Promise<void>): void;
}
