import { randomUUID } from "node:crypto";
import type { ChangeSet } from "../fusion/model/changes.ts";
import type { ChatEvent, ChatEventBody } from "../fusion/model/events.ts";
import { Feed } from "../fusion/model/feed.ts";
import type { Answer, Question } from "../fusion/model/questions.ts";
import type { Chat, Conversation } from "../fusion/pair/chat.ts";
import { messageOf } from "../fusion/util/errors.ts";
import type { Host, NewChat } from "../host/contract.ts";

/** These describe one chat, and would be wrong of the run. */
const PRIVATE_EVENTS = new Set<ChatEvent["type"]>([
  "settings",
  "title",
  "checkpoint",
  "options",
  "option-picked",
  "budget-raised",
]);

/** Work that drives several chats, one at a time, and shows them as one conversation. */
export class Run implements Conversation {
  readonly id = randomUUID();
  readonly feed = new Feed();
  readonly host: Host;
  readonly #stopping = new AbortController();
  /** `owned` is false for a chat that was open before the run came to it. */
  readonly #chats = new Map<Chat, { owned: boolean; unsubscribe(): void }>();
  readonly #questions = new Map<string, (answer: Answer | undefined) => void>();
  #ended: Promise<unknown> = Promise.resolve();
  #running = false;

  constructor(host: Host, title: string) {
    this.host = host;
    this.#emit({ type: "title", title });
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  /** Also between two prompts, when no agent is at work. */
  get running(): boolean {
    return this.#running;
  }

  /** Does the run's work, and whatever comes of it ends its agents and only then lets go of `journal`. */
  perform<Result>(work: () => Promise<Result>, journal?: { close(): void }): Promise<Result> {
    this.#running = true;
    const result = (async () => {
      try {
        return await work();
      } finally {
        await Promise.allSettled([...this.#chats.keys()].map((chat) => this.closeChat(chat)));
        this.#running = false;
        journal?.close();
      }
    })();
    this.#ended = Promise.allSettled([result]);
    return result;
  }

  /** True while the run may still write to this chat. */
  holds(chatId: string): boolean {
    return this.#running && [...this.#chats.keys()].some(({ id }) => id === chatId);
  }

  newChat(options: NewChat): Chat {
    return this.#follow(this.host.newChat(options), true);
  }

  async openChat(id: string): Promise<Chat> {
    const owned = !this.host.chats.has(id);
    return this.#follow(await this.host.openChat(id), owned);
  }

  /** Ends the chat's agents, unless it was open before the run. What it showed stays readable. */
  async closeChat(chat: Chat): Promise<void> {
    const followed = this.#chats.get(chat);
    if (followed?.owned) await chat.close().catch((error) => this.notify("warning", messageOf(error)));
    followed?.unsubscribe();
  }

  /** Shows whose turn comes next. */
  introduce(chat: Chat, heading: string): void {
    const ephemeral = this.feed.state.ephemeral || chat.feed.state.ephemeral;
    this.#emit({ type: "settings", settings: chat.settings, ephemeral });
    this.notify("info", heading);
  }

  notify(level: "info" | "warning" | "error", text: string): void {
    this.#emit({ type: "notice", level, text });
  }

  /** `undefined` when it is declined, the run is stopped, or there is nobody to ask. */
  ask(question: Question): Promise<Answer | undefined> {
    if (!this.host.options.attended || this.signal.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const id = randomUUID();
      this.#questions.set(id, resolve);
      this.#emit({ type: "question", id, role: "lead", question });
    });
  }

  answer(questionId: string, answer: Answer | undefined): void {
    for (const chat of this.#chats.keys()) chat.answer(questionId, answer);
    const resolve = this.#questions.get(questionId);
    if (!resolve) return;
    this.#questions.delete(questionId);
    this.#emit({ type: "answer", id: questionId, answer: answer ?? null });
    resolve(answer);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    for (const id of [...this.#questions.keys()]) this.answer(id, undefined);
    await this.idle();
  }

  /** Resolves when the run has ended, and its agents with it. */
  async idle(): Promise<void> {
    await this.#ended;
  }

  /** Also frees the snapshots of its restores, which nothing could undo any more. */
  async close(): Promise<void> {
    await this.stop();
    await this.host.workspace.release(this.id);
  }

  async readBody(ref: string): Promise<string> {
    const reads = [...this.#chats.keys()].map((chat) => chat.readBody(ref));
    return Promise.any(reads).catch(() => Promise.reject(new Error("This text is no longer stored.")));
  }

  async changesSoFar(id: string): Promise<ChangeSet | undefined> {
    return (await Promise.all([...this.#chats.keys()].map((chat) => chat.changesSoFar(id)))).find(Boolean);
  }

  restored(label: string, changes: ChangeSet): void {
    this.#emit({ type: "restored", id: randomUUID(), label, changes });
  }

  #follow(chat: Chat, owned: boolean): Chat {
    const unsubscribe = chat.feed.subscribe((event) => {
      if (!PRIVATE_EVENTS.has(event.type)) this.feed.push(event);
    });
    this.#chats.set(chat, { owned, unsubscribe });
    return chat;
  }

  #emit(event: ChatEventBody): void {
    this.feed.push({ ...event, at: Date.now() });
  }
}
