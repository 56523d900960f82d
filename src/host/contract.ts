import type { AcpProvider, ProviderOptions } from "../acp/provider.ts";
import type { ChatSettings, SettingKey } from "../fusion/model/settings.ts";
import type { Chat } from "../fusion/pair/chat.ts";
import type { ChatStore } from "../store/chat-store.ts";
import type { PermissionPolicy } from "../workspace/permissions/policy.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** What the editor or the CLI gives the shared host. */
export interface HostOptions extends ProviderOptions {
  /** This workspace's private storage. */
  stateDir: string;
  /** The file that holds the settings. An edit to it always asks. */
  configFile?: string;
  saveDefault(key: SettingKey, value: unknown): Promise<void>;
  /** False when nobody can be asked: every question is then declined. */
  attended: boolean;
  /** Runs before each turn's snapshot; the editor saves unsaved files here. */
  beforeTurn?(): Promise<void>;
}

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
  readonly agents: AcpProvider;
  readonly store: ChatStore;
  readonly workspace: Workspace;
  readonly permissions: PermissionPolicy;
  /** The chats that are open in this host. */
  readonly chats: ReadonlyMap<string, Chat>;
  /** Nothing is stored before its first message. */
  newChat(options?: NewChat): Chat;
  /** The open chat of this id, or the stored one, with whatever was cut off marked as interrupted. */
  openChat(id: string): Promise<Chat>;
  /** A new chat that holds everything before this user message. */
  forkChat(chat: Chat, userMessageId: string): Promise<Chat>;
  /** Closes it if it is open, and removes its journal, contexts and snapshots. */
  deleteChat(id: string): Promise<void>;
  /** Tries every close, whichever fail. */
  close(): Promise<void>;
}
