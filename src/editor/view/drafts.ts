import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Log } from "../../acp/connection/agent-log.ts";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { SerialQueue } from "../../fusion/util/promises.ts";
import { ChatFolder } from "../../store/layout.ts";
import type { Draft } from "../../webview/protocol.ts";
import { SavedDraft } from "./saved-draft.ts";

function hasBegun(chat: Conversation): boolean {
  return chat.feed.state.turns.length > 0;
}

/**
 * One draft for each chat, kept in that chat's folder. Chats without a message share one, since nobody can return to
 * such a chat: what was typed there comes back with the next new chat.
 */
export class Drafts {
  readonly #stateDir: string;
  readonly #log: Log;
  readonly #queue = new SerialQueue();
  readonly #ofChats = new WeakMap<Conversation, SavedDraft>();
  readonly #ofNewChat: SavedDraft;
  /** A draft that the open chat is due to take into its own folder, once it has one. */
  #inherited: SavedDraft | undefined;
  #open: Conversation | undefined;

  constructor(stateDir: string, log: Log) {
    this.#stateDir = stateDir;
    this.#log = log;
    this.#ofNewChat = new SavedDraft(join(stateDir, "new-chat"), log);
  }

  /** Gives this chat's draft. Later changes are to that one. */
  open(chat: Conversation): Promise<Draft> {
    return this.#queue.run(async () => {
      if (this.#open) await this.#settle(this.#open);
      // The first release kept one draft for all chats, and showed it with the chat that came back.
      else await this.#move(new SavedDraft(this.#stateDir, this.#log), chat);
      this.#open = chat;
      this.#inherited = hasBegun(chat) ? undefined : this.#ofNewChat;
      return this.#draftOf(chat).read();
    });
  }

  change(change: Partial<Draft>): Promise<void> {
    return this.#queue.run(async () => {
      const chat = this.#open;
      if (!chat) return;
      await this.#settle(chat);
      await this.#draftOf(chat).change(change, this.#isInMemory(chat));
    });
  }

  async #settle(chat: Conversation): Promise<void> {
    if (!this.#inherited || !hasBegun(chat)) return;
    await this.#move(this.#inherited, chat);
    this.#inherited = undefined;
  }

  async #move(from: SavedDraft, chat: Conversation): Promise<void> {
    const to = this.#draftOf(chat);
    const [own, moved] = await Promise.all([to.read(), from.read()]);
    if (!moved.text && moved.items.length === 0) return;
    const joined = { text: [own.text, moved.text].filter(Boolean).join("\n\n"), items: [...own.items, ...moved.items] };
    if (await to.change(joined, this.#isInMemory(chat))) await from.change({ text: "", items: [] }, false);
  }

  #draftOf(chat: Conversation): SavedDraft {
    if (!hasBegun(chat)) return this.#ofNewChat;
    const draft = this.#ofChats.get(chat) ?? new SavedDraft(new ChatFolder(this.#stateDir, chat.id).draft, this.#log);
    this.#ofChats.set(chat, draft);
    return draft;
  }

  /** A chat that has begun and has no journal was deleted, or is not stored. */
  #isInMemory(chat: Conversation): boolean {
    if (chat.feed.state.ephemeral) return true;
    return hasBegun(chat) && !existsSync(new ChatFolder(this.#stateDir, chat.id).journal);
  }
}
