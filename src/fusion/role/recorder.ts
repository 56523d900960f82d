import type { Body } from "../model/body.ts";
import type { ChatEvent, ChatEventBody } from "../model/events.ts";
import { Feed } from "../model/feed.ts";
import type { Role } from "../model/roles.ts";
import type { ChatState } from "../model/state.ts";
import type { Clock } from "../ports/clock.ts";
import type { Journal } from "../ports/journal.ts";
import { head, tail } from "../text/strings.ts";
import { newId } from "../util/ids.ts";

const PREVIEW_LENGTH = 2000;

/** The one way in which events enter a chat. It decides what of them reaches the disk. */
export class Recorder {
  readonly feed: Feed;
  /** The sidekick is an invocation agent, so only what the lead is told of it may be stored. */
  sidekickIsSecret = false;
  readonly #journal: Journal;
  readonly #clock: Clock;
  readonly #memoryBodies = new Map<string, string>();
  readonly #secretQuestions = new Set<string>();
  /** A chat is stored from its first message on; until then its events wait here. */
  #held: ChatEvent[] | undefined;

  constructor(journal: Journal, clock: Clock, past: ChatEvent[]) {
    this.#journal = journal;
    this.#clock = clock;
    this.feed = new Feed(past);
    this.#held = past.length === 0 ? [] : undefined;
    journal.onFailure((text) => queueMicrotask(() => this.show({ type: "notice", level: "error", text })));
  }

  get state(): ChatState {
    return this.feed.state;
  }

  emit(body: ChatEventBody, at: number = this.#clock.now()): void {
    const event = this.#stamp(body, at);
    if (!event.secret) this.#store(event);
    this.feed.push(event);
  }

  /** Shows an event without storing it. */
  show(body: ChatEventBody): void {
    this.feed.push(this.#stamp(body, this.#clock.now()));
  }

  /** Long text is kept apart from the events, with its start or its end as the preview. */
  body(text: string, role: Role, preview: "start" | "end" | "none" = "start"): Body {
    if (preview !== "none" && text.length <= PREVIEW_LENGTH) return { preview: text, length: text.length };
    const inMemory = this.state.ephemeral || (role === "sidekick" && this.sidekickIsSecret);
    const ref = inMemory ? newId() : this.#journal.putBody(text);
    if (inMemory) this.#memoryBodies.set(ref, text);
    const cut = { start: head, end: tail, none: () => "" }[preview];
    return { preview: cut(text, PREVIEW_LENGTH), length: text.length, ref };
  }

  /** The end of text that is still growing. Nothing is stored. */
  glimpse(text: string): Body {
    return { preview: tail(text, PREVIEW_LENGTH), length: text.length };
  }

  async readBody(ref: string): Promise<string> {
    return this.#memoryBodies.get(ref) ?? this.#journal.readBody(ref);
  }

  #store(event: ChatEvent): void {
    if (this.state.ephemeral && this.state.turns.length > 0) return;
    if (!this.#held) return this.#journal.append(event);
    this.#held.push(event);
    if (event.type !== "user" || this.state.ephemeral) return;
    for (const held of this.#held) this.#journal.append(held);
    this.#held = undefined;
  }

  #stamp(body: ChatEventBody, at: number): ChatEvent {
    return { ...body, at, ...(this.#isSecret(body) && { secret: true }) };
  }

  #isSecret(event: ChatEventBody): boolean {
    if (event.type === "answer") return this.#secretQuestions.delete(event.id);
    if (!this.sidekickIsSecret || !("role" in event) || event.role !== "sidekick") return false;
    if (event.type === "question") this.#secretQuestions.add(event.id);
    return event.type !== "usage" && event.type !== "reset";
  }
}
