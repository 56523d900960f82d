import { join } from "node:path";
import type { Role } from "../fusion/model/roles.ts";
import { checkedId } from "./disk.ts";

export const CHAT_VERSION = 1;
export const JOURNAL_HEADER = `${JSON.stringify({ format: "fusion-chat", version: CHAT_VERSION })}\n`;

/** Holds the id of the chat that the editor brings back after a reload. */
export function lastChatFile(stateDir: string): string {
  return join(stateDir, "last-chat");
}

export function chatsDir(stateDir: string): string {
  return join(stateDir, "chats");
}

/** Where the parts of one chat are kept. */
export class ChatFolder {
  readonly stateDir: string;
  readonly id: string;
  readonly dir: string;

  constructor(stateDir: string, id: string) {
    this.stateDir = stateDir;
    this.id = id;
    this.dir = join(chatsDir(stateDir), checkedId(id));
  }

  get journal(): string {
    return join(this.dir, "journal.jsonl");
  }

  get summary(): string {
    return join(this.dir, "summary.json");
  }

  get lock(): string {
    return join(this.dir, "lock");
  }

  /** What the journal is renamed to when the chat is deleted. It marks the rest of the folder as due for removal. */
  get tombstone(): string {
    return join(this.dir, "deleted");
  }

  /** Which ignored files its commands made in the sandbox. */
  get made(): string {
    return join(this.dir, "made.json");
  }

  /** Present if the chat works in a worktree, or once did. */
  get worktree(): string {
    return join(this.dir, "worktree.json");
  }

  get bodies(): string {
    return join(this.dir, "bodies");
  }

  /** The message that is being written in the editor. */
  get draft(): string {
    return join(this.dir, "draft");
  }

  body(ref: string): string {
    return join(this.bodies, `${checkedId(ref)}.txt`);
  }

  context(role: Role): string {
    return join(this.dir, role);
  }
}
