import type * as vscode from "vscode";
import type { Log } from "../acp/connection/agent-log.ts";
import type { Run } from "../documents/run.ts";
import { isBusy } from "../fusion/model/state.ts";
import type { Chat, Conversation } from "../fusion/pair/chat.ts";
import type { Host } from "../host/contract.ts";
import type { DraftItem } from "../webview/intents.ts";
import type { WatchedChat } from "./windows/watched-chat.ts";

/** What a command puts into the composer. It is added to the user's draft, and never replaces it. */
export interface Insertion {
  text?: string;
  attachments?: DraftItem[];
  /** It can be had again, so it is dropped if the user leaves the chat without having changed it. */
  isCopy?: boolean;
}

/** The sidebar view. It draws `Editor.current`, and exists only in a trusted window that has a folder. */
export interface ChatView {
  readonly visible: boolean;
  readonly onDidChangeVisibility: vscode.Event<void>;
  /** Shows the view and focuses its text box. */
  focus(): Promise<void>;
  /** As `focus`, and adds to the draft. */
  insert(insertion: Insertion): Promise<void>;
  setBadge(badge: vscode.ViewBadge | undefined): void;
}

/**
 * What every part of the extension is given.
 *
 * Each folder's `index.ts` exports `activate(editor)`, which runs at start-up and so imports only types and `vscode`.
 * Whatever it reaches through `import()` becomes a file of its own that is loaded on first use.
 */
export interface Editor {
  readonly context: vscode.ExtensionContext;
  readonly log: Log & { show(): void };
  readonly view: ChatView;
  /** Loads the core on first use. Rejects, saying what to do, in a window that is untrusted or has no folder. */
  host(): Promise<Host>;

  /** What the view shows; `undefined` until it is first needed. */
  readonly current: Conversation | undefined;
  readonly onDidChangeCurrent: vscode.Event<Conversation>;
  /** The current conversation, and those that go on behind it. */
  readonly open: Conversation[];
  /** Something happened in one of the open conversations. Streamed text does not count. */
  readonly onActivity: vscode.Event<void>;
  /** `current`, which on first use is the chat that this workspace showed last, or else a new one. */
  conversation(): Promise<Conversation>;
  /** As `conversation`, but it goes back to the last chat from a document's run, and takes it as `take` does. */
  chat(): Promise<Chat>;
  /** Makes it `current`, without revealing the view. The one that it replaces is closed once it is idle. */
  show(conversation: Conversation): void;
  /** The open conversation of this id, or else the stored chat, opened until the next `show` finds it idle. */
  find(id: string): Promise<Conversation>;
  /** As `find`, to write to it: a chat that another window has is taken from there, unless it is running. */
  take(id: string): Promise<Chat>;
  /** Deletes a chat. If it is `current`, a new chat takes its place. */
  deleteChat(id: string): Promise<void>;

  /** Registers a command. What it throws is logged and shown to the user. */
  command<Args extends unknown[]>(id: `fusion.${string}`, run: (...args: Args) => unknown): void;
  /** Logs a failure and shows its message. */
  report(error: unknown): void;
}

/** False for the run of a document, and for a chat that another window writes. Neither takes messages. */
export function isChat(conversation: Conversation): conversation is Chat {
  return "send" in conversation;
}

export function isRun(conversation: Conversation | undefined): conversation is Run {
  return conversation !== undefined && "perform" in conversation;
}

export function isWatched(conversation: Conversation | undefined): conversation is WatchedChat {
  return conversation !== undefined && "elsewhere" in conversation;
}

/** A run also counts between two prompts, when no agent is at work. */
export function isRunning(conversation: Conversation | undefined): boolean {
  return isRun(conversation) ? conversation.running : conversation !== undefined && isBusy(conversation.feed.state);
}
