import type * as vscode from "vscode";
import type { Log } from "../acp/connection/agent-log.ts";
import type { Run } from "../documents/run.ts";
import { isBusy } from "../fusion/model/state.ts";
import type { Chat, Conversation } from "../fusion/pair/chat.ts";
import type { Host } from "../host/contract.ts";
import type { DraftItem } from "../webview/intents.ts";
import type { Stage, Task } from "../webview/task.ts";
import type { Place, Places } from "./places.ts";
import type { WatchedChat } from "./windows/watched-chat.ts";

/** What a command puts into the composer. It is added to the user's draft, and never replaces it. */
export interface Insertion {
  text?: string;
  attachments?: DraftItem[];
  /** It can be had again, so it is dropped if the user leaves the chat without having changed it. */
  isCopy?: boolean;
}

/** The chat view, in the side bar and in tabs. Where no chat is named, the page that was last focused is meant. */
export interface ChatView {
  readonly visible: boolean;
  readonly isSidebarVisible: boolean;
  /** Fires for every page. */
  readonly onDidChangeVisibility: vscode.Event<void>;
  /** Whether any page that is visible shows this conversation. */
  inSight(id: string): boolean;
  /** As `Editor.show`, but in a tab of its own if `origin` is in one. */
  showNear(conversation: Conversation, origin: Conversation): Promise<void>;
  /** Shows the view and focuses its text box. */
  focus(): Promise<void>;
  /** As `focus`, and adds to the draft. */
  insert(insertion: Insertion): Promise<void>;
  setBadge(badge: vscode.ViewBadge | undefined): void;
}

/** How pages say what they show. A conversation stays open while one shows it. */
export interface Placement {
  readonly places: Places;
  /** What the side bar shows: on first use, the chat that it showed last, or else a new one. */
  inSidebar(): Promise<Conversation>;
  pin(conversation: Conversation): void;
  unpin(id: string): void;
  focus(place: Place): void;
  /** Keeps the chat open until `work` ends, even if the user leaves it meanwhile. */
  hold(chat: Chat, work: () => Promise<unknown>): Promise<void>;
}

/** The chats that work, wait for the user or have something to look at, in all windows of the folder. */
export interface TaskList {
  readonly all: Task[];
  stageOf(conversation: Conversation): Stage | undefined;
  /** Tells of changes to `all`. Other windows are looked at only while somebody watches. Returns how to stop. */
  watch(listener: () => void): () => void;
  stop(id: string): Promise<void>;
  /** Takes them off the list until they work again. */
  dismiss(ids: string[]): void;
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

  placement(): Promise<Placement>;
  /** These two are `undefined` until the core has loaded. */
  readonly places: Places | undefined;
  readonly tasks: TaskList | undefined;

  /** What the page that was last focused shows; `undefined` until it is first needed. Ask once in a command. */
  readonly current: Conversation | undefined;
  readonly onDidChangeCurrent: vscode.Event<Conversation>;
  /** The current conversation, and those that go on behind it. */
  readonly open: Conversation[];
  /** Something happened in one of the open conversations, or to where they are shown. Streamed text does not count. */
  readonly onActivity: vscode.Event<void>;
  /** `current`, which on first use is the chat that this workspace showed last, or else a new one. */
  conversation(): Promise<Conversation>;
  /** As `conversation`, but it goes back to the last chat from a document's run, and takes it as `take` does. */
  chat(): Promise<Chat>;
  /** Makes it `current`, in its tab or else in the side bar, without revealing it. One that it replaces closes once idle. */
  show(conversation: Conversation): void;
  /** The open conversation of this id, or else the stored chat, opened until the next `show` finds it idle. */
  find(id: string): Promise<Conversation>;
  /** As `find`, to write to it: a chat that another window has is taken from there, unless it is running. */
  take(id: string): Promise<Chat>;
  /** Deletes a chat. Its tab closes, and in the side bar a new chat takes its place. */
  deleteChat(id: string, options?: { force: boolean }): Promise<void>;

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
