import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Log } from "../../acp/connection/agent-log.ts";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { SerialQueue } from "../../fusion/util/promises.ts";
import { checkedId, isId, namesIn, remove } from "../../store/disk.ts";
import { ChatFolder } from "../../store/layout.ts";
import type { Draft } from "../../webview/protocol.ts";
import { SavedDraft } from "./saved-draft.ts";
import { SharedDraft } from "./shared-draft.ts";

type WhereShown = (id: string) => "tab" | "sidebar" | undefined;

function hasBegun(chat: Conversation): boolean {
  return chat.feed.state.turns.length > 0;
}

function isEmpty({ text, items }: Draft): boolean {
  return !text && items.length === 0;
}

/**
 * One draft for each chat, kept in that chat's folder. A chat without a message has no folder, and nobody can return
 * to it, so what was typed there comes back with the next new chat. Those of the side bar share one draft for that.
 * One in a tab has its own, which waits for a new chat once the tab has closed.
 */
export class Drafts {
  readonly #stateDir: string;
  readonly #log: Log;
  readonly #whereShown: WhereShown;
  readonly #queue = new SerialQueue();
  /** Where each chat's draft lies now. */
  readonly #ofChats = new WeakMap<Conversation, SavedDraft>();
  readonly #shared: SavedDraft;
  /** The chats whose draft is due to move into their own folder, once they have one. */
  readonly #unsettled = new Set<Conversation>();
  readonly #inherited = new Set<string>();
  #isFirst = true;

  constructor(stateDir: string, log: Log, whereShown: WhereShown = () => undefined) {
    this.#stateDir = stateDir;
    this.#log = log;
    this.#whereShown = whereShown;
    this.#shared = new SharedDraft(join(stateDir, "new-chat"), log);
  }

  open(chat: Conversation): Promise<Draft> {
    return this.#queue.run(async () => {
      for (const other of this.#unsettled) {
        await this.#settle(other);
        // It was left before its first message, and so has no claim to what is typed from now on.
        if (other !== chat && !this.#whereShown(other.id) && this.#unsettled.delete(other)) this.#ofChats.delete(other);
      }
      const isNew = !this.#ofChats.has(chat) && !hasBegun(chat);
      const draft = await this.#settle(chat);
      // The first release kept one draft for all chats, and showed it with the chat that came back.
      if (this.#isFirst) await this.#move(new SavedDraft(this.#stateDir, this.#log), draft, chat);
      this.#isFirst = false;
      if (isNew) await this.#takeLeftOver(draft, chat);
      return draft.read();
    });
  }

  change(chat: Conversation, change: Partial<Draft>): Promise<void> {
    return this.#queue.run(async () => {
      await (await this.#settle(chat)).change(change, this.#isInMemory(chat));
    });
  }

  /** For a refused message that has no page left to go back to. */
  add(chat: Conversation, more: Draft): Promise<boolean> {
    return this.#queue.run(async () => this.#append(await this.#settle(chat), more, chat));
  }

  /** Gives a new chat the draft of the one whose tab it takes over. */
  inherit(chat: Conversation, fromId: string): void {
    this.#ofChats.set(chat, new SavedDraft(this.#tabFolder(fromId), this.#log));
    this.#inherited.add(fromId);
  }

  /** Moves the chat's draft to where it now belongs. */
  async #settle(chat: Conversation): Promise<SavedDraft> {
    const now = this.#ofChats.get(chat);
    const folder = this.#folderOf(chat, now);
    if (hasBegun(chat)) this.#unsettled.delete(chat);
    else this.#unsettled.add(chat);
    if (now?.folder === folder) return now;
    const next = folder === this.#shared.folder ? this.#shared : new SavedDraft(folder, this.#log);
    this.#ofChats.set(chat, next);
    if (now) await this.#move(now, next, chat);
    return next;
  }

  #folderOf(chat: Conversation, now: SavedDraft | undefined): string {
    if (hasBegun(chat)) return new ChatFolder(this.#stateDir, chat.id).draft;
    if (this.#whereShown(chat.id) === "tab") return this.#tabFolder(chat.id);
    return (now ?? this.#shared).folder;
  }

  #tabFolder(id: string): string {
    return join(this.#shared.folder, checkedId(id));
  }

  async #takeLeftOver(to: SavedDraft, chat: Conversation): Promise<void> {
    for (const id of namesIn(this.#shared.folder).filter(isId)) {
      if (!isEmpty(await to.read())) return;
      if (!this.#whereShown(id) && !this.#inherited.has(id))
        await this.#move(new SavedDraft(this.#tabFolder(id), this.#log), to, chat);
    }
  }

  async #move(from: SavedDraft, to: SavedDraft, chat: Conversation): Promise<void> {
    const moved = await from.read();
    if (!isEmpty(moved)) {
      if (!(await this.#append(to, moved, chat))) return;
      await from.change({ text: "", items: [] }, false);
    }
    if (dirname(from.folder) === this.#shared.folder)
      await remove(from.folder).catch((error) => this.#log.info(messageOf(error)));
  }

  async #append(to: SavedDraft, more: Draft, chat: Conversation): Promise<boolean> {
    const own = await to.read();
    const text = [own.text, more.text].filter(Boolean).join("\n\n");
    return to.change({ text, items: [...own.items, ...more.items] }, this.#isInMemory(chat));
  }

  /** A chat that has begun and has no journal was deleted, or is not stored. */
  #isInMemory(chat: Conversation): boolean {
    if (chat.feed.state.ephemeral) return true;
    return hasBegun(chat) && !existsSync(new ChatFolder(this.#stateDir, chat.id).journal);
  }
}
