import { isBusy } from "../fusion/model/state.ts";
import type { Chat, Conversation } from "../fusion/pair/chat.ts";
import { messageOf } from "../fusion/util/errors.ts";
import type { Host } from "../host/contract.ts";
import { isChat } from "./context.ts";

export interface ConversationListener {
  shown(conversation: Conversation): void;
  activity(): void;
}

/** Remembers which chat to bring back after a reload. */
export interface Bookmark {
  read(): string | undefined;
  write(id: string | undefined): void;
}

/** Decides which conversations stay open: the one that is shown, and those that would lose something by closing. */
export class Conversations {
  readonly host: Host;
  current: Conversation | undefined;
  readonly #bookmark: Bookmark;
  readonly #listener: ConversationListener;
  readonly #open = new Map<string, Conversation>();
  readonly #held = new Set<{ chat: Chat }>();
  #lastChat: Chat | undefined;
  #restoring: Promise<Chat> | undefined;

  constructor(host: Host, bookmark: Bookmark, listener: ConversationListener) {
    this.host = host;
    this.#bookmark = bookmark;
    this.#listener = listener;
  }

  get open(): Conversation[] {
    return [...this.#open.values()];
  }

  async conversation(): Promise<Conversation> {
    if (this.current) return this.current;
    this.#restoring ??= this.#restore();
    const restored = await this.#restoring;
    // Something else may have been shown while the last chat was being read.
    if (!this.current) this.show(restored);
    return this.current ?? restored;
  }

  async chat(): Promise<Chat> {
    if (!this.#lastChat) await this.conversation();
    const chat = this.#lastChat ?? (await this.#restore());
    this.show(chat);
    return chat;
  }

  show(conversation: Conversation): void {
    if (conversation === this.current) return;
    this.#follow(conversation);
    this.current = conversation;
    if (isChat(conversation)) this.#lastChat = conversation;
    this.#remember();
    this.#listener.shown(conversation);
    this.#listener.activity();
    for (const other of this.open) this.#closeWhenIdle(other);
  }

  async find(id: string): Promise<Conversation> {
    return this.#open.get(id) ?? this.#follow(await this.host.openChat(id));
  }

  async delete(id: string): Promise<void> {
    await this.host.deleteChat(id);
    this.#open.delete(id);
    if (this.#lastChat?.id === id) this.show(this.host.newChat());
    this.#listener.activity();
  }

  /** Keeps the chat open, and so keeps other windows from writing to it, until `work` ends. */
  async hold(chat: Chat, work: () => Promise<unknown>): Promise<void> {
    const hold = { chat };
    this.#held.add(hold);
    try {
      await work();
    } finally {
      this.#held.delete(hold);
      this.#closeWhenIdle(chat);
    }
  }

  async close(): Promise<void> {
    const runs = this.open.filter((conversation) => !isChat(conversation));
    await Promise.allSettled([...runs.map((run) => run.close()), this.host.close()]);
  }

  async #restore(): Promise<Chat> {
    const id = this.#bookmark.read();
    try {
      return this.#follow(id ? await this.host.openChat(id) : this.host.newChat());
    } catch (error) {
      const chat = this.host.newChat();
      chat.notify("warning", `The last chat was not reopened. ${messageOf(error)}`);
      return this.#follow(chat);
    }
  }

  #follow<Kind extends Conversation>(conversation: Kind): Kind {
    if (this.#open.get(conversation.id) === conversation) return conversation;
    this.#open.set(conversation.id, conversation);
    conversation.feed.subscribe(({ type }) => {
      if (type === "text" || type === "thought") return;
      if (type === "user" || type === "settings") this.#remember();
      this.#listener.activity();
    });
    return conversation;
  }

  #remember(): void {
    const chat = this.#lastChat;
    if (!chat) return;
    const stored = chat.feed.state.turns.length > 0 && !chat.feed.state.ephemeral;
    this.#bookmark.write(stored ? chat.id : undefined);
  }

  #closeWhenIdle(conversation: Conversation): void {
    if (this.#mustStayOpen(conversation)) return;
    void conversation.idle().then(() => {
      if (this.#open.get(conversation.id) !== conversation || this.#mustStayOpen(conversation)) return;
      if (isBusy(conversation.feed.state)) return this.#closeWhenIdle(conversation);
      this.#open.delete(conversation.id);
      conversation.close().catch((error) => this.host.options.log.info(messageOf(error)));
      this.#listener.activity();
    });
  }

  #mustStayOpen(conversation: Conversation): boolean {
    if (conversation === this.current || conversation === this.#lastChat) return true;
    return (
      isChat(conversation) && (livesInMemory(conversation) || [...this.#held].some(({ chat }) => chat === conversation))
    );
  }
}

/** A role that has worked and has no checkpoint, as with an invocation agent, has its context only in its process. */
function livesInMemory({ feed: { state } }: Chat): boolean {
  if (state.ephemeral) return state.turns.length > 0;
  return state.handoffs.some(({ entries }) => entries.length > 0) && !state.sidekick.checkpoint;
}
