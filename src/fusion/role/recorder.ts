import type { Body } from "../model/body.ts";
import type { ChatEvent, ChatEventBody } from "../model/events.ts";
import { Feed } from "../model/feed.ts";
import type { Role } from "../model/roles.ts";
import type { ChatState } from "../model/state.ts";
import type { Clock } from "../ports/clock.ts";
import type { Journal } from "../ports/journal.ts";
import { NO_SECRETS, type Secrets } from "../ports/secrets.ts";
import { head, tail } from "../text/strings.ts";
import { newId } from "../util/ids.ts";
import { EventMasker } from "./event-masker.ts";

const PREVIEW_LENGTH = 2000;
/** These are carried out or agreed to word for word, so only their stored copies are masked. */
const SHOWN_AS_GIVEN = new Set<ChatEvent["type"]>(["user", "queued", "handoff-start", "handoff-update", "question"]);

/** The one way in which events enter a chat. It masks secrets in them, and decides what reaches the disk. */
export class Recorder {
  readonly feed: Feed;
  readonly secrets: Secrets;
  /** The sidekick is an invocation agent, so only what the lead is told of it may be stored. */
  sidekickIsSecret = false;
  readonly #journal: Journal;
  readonly #clock: Clock;
  readonly #masker: EventMasker;
  readonly #memoryBodies = new Map<string, string>();
  readonly #secretQuestions = new Set<string>();
  /** A chat is stored from its first message or its worktree on; until then its events wait here. */
  #held: ChatEvent[] | undefined;

  constructor(journal: Journal, clock: Clock, past: ChatEvent[], secrets: Secrets = NO_SECRETS) {
    this.secrets = secrets;
    this.#masker = new EventMasker(secrets);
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
    for (const due of this.#masker.take(body)) this.#record(due, at);
  }

  /** The role has finished speaking, so what looked like the start of a secret is none. */
  endSpeech(role: Role): void {
    for (const due of this.#masker.release(role)) this.#record(due, this.#clock.now());
  }

  /** Shows an event without storing it. */
  show(body: ChatEventBody): void {
    this.feed.push(this.#stamp(this.#masker.mask(body), this.#clock.now()));
  }

  /** Long text is kept apart from the events, with its start or its end as the preview. */
  body(given: string, role: Role, preview: "start" | "end" | "none" = "start"): Body {
    // What has no preview is an image.
    const text = preview === "none" ? given : this.secrets.mask(given);
    if (preview !== "none" && text.length <= PREVIEW_LENGTH) return { preview: text, length: text.length };
    const inMemory = this.state.ephemeral || (role === "sidekick" && this.sidekickIsSecret);
    const ref = inMemory ? newId() : this.#journal.putBody(text);
    if (inMemory) this.#memoryBodies.set(ref, text);
    const cut = { start: head, end: tail, none: () => "" }[preview];
    return { preview: cut(text, PREVIEW_LENGTH), length: text.length, ref };
  }

  /** The end of text that is still growing. Nothing is stored. */
  glimpse(text: string): Body {
    const masked = this.secrets.mask(tail(text, 4 * PREVIEW_LENGTH), { end: true });
    return {
      preview: tail(masked, PREVIEW_LENGTH),
      length: text.length > PREVIEW_LENGTH ? text.length : masked.length,
    };
  }

  async readBody(ref: string): Promise<string> {
    return this.#memoryBodies.get(ref) ?? this.#journal.readBody(ref);
  }

  #record(body: ChatEventBody, at: number): void {
    const event = this.#stamp(body, at);
    const masked = this.#masker.mask(event);
    if (!event.secret) this.#store(masked);
    this.feed.push(SHOWN_AS_GIVEN.has(event.type) ? event : masked);
  }

  #store(event: ChatEvent): void {
    if (this.state.ephemeral && this.state.turns.length > 0) return;
    if (!this.#held) return this.#journal.append(event);
    this.#held.push(event);
    if ((event.type !== "user" && event.type !== "worktree") || this.state.ephemeral) return;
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
