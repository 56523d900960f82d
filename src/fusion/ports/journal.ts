import type { ChatEvent } from "../model/events.ts";
import type { Role } from "../model/roles.ts";

/** Where one chat is kept. Only `readBody` and `close` may fail; a write that fails is passed to `onFailure`. */
export interface Journal {
  /** If its last writer was killed: the time by which that one's agents and commands had all ended, if known. */
  readonly quietSince?: number | undefined;
  /** Text and thought chunks may be buffered briefly. Every other event is written before this returns. */
  append(event: ChatEvent): void;
  /** Stores a long text and returns its ref. */
  putBody(text: string): string;
  readBody(ref: string): Promise<string>;
  /** The folder for a role's context, in this chat or, for a fork, in the chat named; `undefined` in memory. */
  contextDir(role: Role, chatId?: string): string | undefined;
  onFailure(listener: (message: string) => void): void;
  close(): Promise<void>;
}
