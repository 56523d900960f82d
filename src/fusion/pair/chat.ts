import type { ChangeSet } from "../model/changes.ts";
import type { Overview } from "../model/conventions.ts";
import type { Attachment } from "../model/events.ts";
import type { ReadonlyFeed } from "../model/feed.ts";
import type { ListedCommand } from "../model/listed-command.ts";
import type { Answer } from "../model/questions.ts";
import type { Role } from "../model/roles.ts";
import type { ChatSettings, SettingKey } from "../model/settings.ts";
import type { Jobs } from "../role/jobs.ts";
import type { ChatWorktree } from "./worktree.ts";

/** What a view can show and answer: a chat, or the run of a document. */
export interface Conversation {
  readonly id: string;
  readonly feed: ReadonlyFeed;
  /** `undefined` declines. An id that is not open is ignored. */
  answer(questionId: string, answer: Answer | undefined): void;
  /** Stops both roles and the turn's jobs, wakes nobody, and resolves when they have stopped. Queued messages stay queued. */
  stop(): Promise<void>;
  /** Resolves when the lead is idle, no handoff runs, no wake is due, and the turn's changes are recorded. */
  idle(): Promise<void>;
  /** Works after `close` too. */
  readBody(ref: string): Promise<string>;
  /** What the turn or handoff of this id has changed by now, or `undefined` unless it is running. */
  changesSoFar(id: string): Promise<ChangeSet | undefined>;
  /** Records a restore, revert or undo, and tells the lead that the files changed. */
  restored(label: string, changes: ChangeSet): void;
  /** Stops, ends both agents and lets go of the journal. */
  close(): Promise<void>;
}

export interface Message {
  text: string;
  attachments?: Attachment[];
  /** While the lead works: `steer` (the default) reaches it at its next tool boundary, `queue` after its turn. */
  /** For the lead, whatever the strategy. */
  toLead?: boolean;
  delivery?: "steer" | "queue";
}

export type Receipt = Omit<PromiseWithResolvers<void>, "promise">;

/** The user's own words for the lead, if any, and the plan if the user has edited it. */
export type Approval = Partial<Pick<Message, "text" | "attachments">> & { edited?: string };

export interface PlanControls {
  /** Holds at once, for running work too. A `request` is sent, and gets a turn of its own. */
  enter(request?: Message): void;
  leave(): Promise<void>;
  /** Leaves plan mode, and has the lead carry out the plan that is waiting. */
  goAhead(approval?: Approval): Promise<void>;
}

/** An agent document that the user has called by name. It is for the host to run. */
export interface DocumentCall {
  /** Its absolute path. */
  document: string;
  mode: "run" | "workflow" | "afresh";
}

/** The user's rules, skills, commands and servers. */
export interface SetUpControls {
  overview(): Promise<Overview>;
  /** `action` is `on`, `off` or one of the row's own. Resolves to what has happened, and when it takes effect. */
  change(nameOrId: string, action: string): Promise<string>;
  /** Carries out `/context`, and answers in the chat. */
  command(argument: string): Promise<void>;
}

export interface SlashControls {
  /** All that `/` offers. Finding the documents takes a search of the workspace. */
  list(options?: { documents: boolean }): Promise<ListedCommand[]>;
  /** The message with what its command stands for, unless that is one of Fusion's own. Rejects a mistyped one. */
  resolve(message: Message): Promise<Message | DocumentCall>;
}

/** A method that refuses throws or rejects with a message for the user, and changes nothing. */
export interface Chat extends Conversation {
  readonly settings: ChatSettings;
  readonly jobs: Pick<Jobs, "latest" | "reach" | "stop">;
  readonly planMode: PlanControls;
  /** Absent when it works in the user's folder itself. */
  readonly worktree: ChatWorktree | undefined;
  readonly slash: SlashControls;
  readonly setUp: SetUpControls;
  /** Until its first message, a chat takes up the defaults that have changed since it was made. */
  followDefaults(): void;
  /** The user is typing: gets the lead and the file snapshot ready. Cheap to call on every keystroke. */
  prepare(): void;
  /** Sends the text as it is. What the user types goes through `submit` in `commands.ts`, for slash commands. */
  send(message: Message): void;
  /** Takes back a message that has not reached the lead. */
  withdraw(id: string): void;
  /** Takes up a turn that failed or was interrupted. */
  retry(): void;
  /**
   * The user's own brief: starts a handoff, or steers the running one. The lead is told. A stop can still turn it
   * back after this returns: the chat then gets a notice, unless the caller asks for a `receipt`.
   */
  assign(text: string, attachments?: Attachment[], receipt?: Receipt): void;
  stopSidekick(): Promise<void>;
  /** Gives the sidekick a fresh context. */
  reset(): Promise<void>;
  compact(role: Role): Promise<void>;
  /** Changes this chat and then, unless `only` is set, the default for new chats. */
  change(key: SettingKey, value: unknown, scope?: { only: true }): Promise<void>;
  /** Starts the role's agent, unless it is an invocation agent, so that it lists its models in the feed. */
  listModels(role: Role): Promise<void>;
  /** Picks a value of one of the agent's own options, such as its mode. */
  pick(role: Role, optionId: string, value: string): Promise<void>;
  rename(title: string): void;
  notify(level: "info" | "warning" | "error", text: string): void;
  /** Ends the role's process and keeps it from starting until `release` is called, so another program can write. */
  lend(role: Role): Promise<{ release(): void }>;
}
