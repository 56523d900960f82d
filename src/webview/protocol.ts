import type { Overview } from "../fusion/model/conventions.ts";
import type { ChatEvent } from "../fusion/model/events.ts";
import type { ListedCommand } from "../fusion/model/listed-command.ts";
import type { Folders } from "../fusion/text/relative-paths.ts";
import type { DraftItem, Intent } from "./intents.ts";
import type { Task } from "./task.ts";

export interface Draft {
  text: string;
  items: DraftItem[];
}

/** What the view knows of the window around it. */
export interface Surroundings {
  /** The working root first. */
  roots?: { name: string; path: string }[];
  /** Where the shown chat works, which for one in a worktree is not among `roots`. */
  folders?: Folders;
  /** Whether the built-in agent has a model provider; absent until that is known. */
  providerReady?: boolean;
  /** The model servers that are up on this machine, while there is no provider. */
  localServers?: { name: string; baseUrl: string }[];
  permissions?: string;
  strategy?: string;
  /** Names the text that is selected in the active editor; empty when there is none. */
  selection?: string;
  /** How many comments on its changes wait to be sent, by chat. */
  comments?: Record<string, number>;
  /** The page is out of sight. */
  isHidden?: boolean;
  /** The page is in a tab, and the side bar's is in sight too. */
  isBesideSidebar?: boolean;
}

export type HostMessage =
  /**
   * `now` is the host's clock, which stamps the events and may be another machine's. `history` is the events so far as
   * JSON: VS Code hands bytes on as they are, but walks and copies objects at each of its three hops. It is absent
   * if `journal` brought them all. A page that could not use that says `ready` again.
   */
  | { type: "show"; id: string; isChat: boolean; now: number; history?: Uint8Array }
  /** The last events of the chat that is about to be shown. */
  | { type: "glimpse"; events: ChatEvent[] }
  /** All its stored events, one to a line, in gzip. */
  | { type: "journal"; packed: Uint8Array<ArrayBuffer> }
  | { type: "events"; events: ChatEvent[] }
  | { type: "surroundings"; surroundings: Surroundings }
  | { type: "insert"; draft: Draft; isCopy: boolean }
  /** The draft was changed in another page that shows this chat. */
  | { type: "draft"; chat: string; draft: Partial<Draft> }
  | { type: "tasks"; tasks: Task[] }
  | { type: "show-tasks" }
  | { type: "failure"; message: string }
  | { type: "reply"; requestId: number; result?: unknown; error?: string };

interface Replies {
  "list-commands": ListedCommand[];
  search: DraftItem[];
  overview: Overview;
  /** What has happened, and when it takes effect. */
  "change-convention": string;
  "read-body": string;
  "read-job": string;
  /** `undefined` when the chat has been closed meanwhile. */
  "open-draft": Draft | undefined;
}

export type ReplyTo<I extends Intent> = I["type"] extends keyof Replies ? Replies[I["type"]] : undefined;

const MEGABYTE = 1024 * 1024;

export const LIMITS = {
  items: 100,
  textBytes: 8 * MEGABYTE,
  /** A pasted or dropped image, which is then scaled down to what models take. */
  imageBytes: 32 * MEGABYTE,
  /** Providers refuse more than 5 MB in base64. */
  modelImageBytes: 3.5 * MEGABYTE,
};

export function refuseIfLarger(label: string, size: number, limit: number): void {
  if (size <= limit) return;
  const megabytes = (Math.ceil((size / MEGABYTE) * 10) / 10).toFixed(1);
  throw new Error(`${label} is too large to attach: ${megabytes} MB, and the limit is ${limit / MEGABYTE} MB.`);
}
