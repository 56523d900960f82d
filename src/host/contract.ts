import type { AcpProvider } from "../acp/provider.ts";
import type { ChatSettings } from "../fusion/model/settings.ts";
import type { Chat } from "../fusion/pair/chat.ts";
import type { ChatStore } from "../store/chat-store.ts";
import type { PermissionPolicy } from "../workspace/permissions/policy.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { HostOptions } from "./options.ts";
import type { Site } from "./site.ts";
import type { Worktrees } from "./worktrees.ts";

export type { HostOptions };

export interface NewChat {
  /** These win over the defaults, for this chat only. */
  settings?: Partial<ChatSettings>;
  /** Neither role may change anything. An agent on which that cannot be enforced is only denied what it asks for. */
  readonly?: boolean;
  /** Keep nothing on disk. */
  inMemory?: boolean;
}

/** The core wired to real agents, files and storage. Made by `createHost` in `host.ts`; starts no process itself. */
export interface Host {
  readonly options: HostOptions;
  readonly store: ChatStore;
  /** These three are those of the user's own folder. What concerns one chat goes through `siteOf`. */
  readonly agents: AcpProvider;
  readonly workspace: Workspace;
  readonly permissions: PermissionPolicy;
  readonly worktrees: Worktrees;
  /** The chats that are open in this host. */
  readonly chats: ReadonlyMap<string, Chat>;
  /** Where this chat's agents work, whether or not it is open. */
  siteOf(chatId: string): Site;
  /** The site in use that holds this absolute path, or else that of the user's own folder. */
  siteAt(path: string): Site;
  /** Nothing is stored before its first message. */
  newChat(options?: NewChat): Chat;
  /** A chat in a worktree of its own, copied from the user's folder as it is now. Closed unused, it leaves nothing. */
  newWorktreeChat(): Promise<Chat>;
  /** The open chat of this id, or the stored one, with whatever was cut off marked as interrupted. */
  openChat(id: string): Promise<Chat>;
  /** A new chat that holds everything before this user message. That of a worktree chat gets a copy of the worktree. */
  forkChat(chat: Chat, userMessageId: string): Promise<Chat>;
  /**
   * Closes it if it is open, and removes its journal, contexts, snapshots and worktree. Without `force`, unapplied work
   * makes it reject with `UnappliedWork`.
   */
  deleteChat(id: string, options?: { force?: boolean }): Promise<void>;
  /** Tries every close, whichever fail. */
  close(): Promise<void>;
}
