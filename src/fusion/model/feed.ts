import type { ChatEvent } from "./events.ts";
import { fold } from "./fold.ts";
import { type ChatState, type Entry, emptyState } from "./state.ts";
import { isOpenCall } from "./tool-call.ts";

export interface ReadonlyFeed {
  readonly state: ChatState;
  /** Folds to `state`. Runs of chunks, and of versions of one call, are merged, so use `subscribe` to follow it. */
  readonly events: readonly ChatEvent[];
  /** Some event has come since the past that it began with. */
  readonly hasGrown: boolean;
  /** The listener runs at once for each new event, after `state` has taken it in. Returns how to unsubscribe. */
  subscribe(listener: (event: ChatEvent) => void): () => void;
}

/** One ordered stream of events, and the state that they fold to. */
export class Feed implements ReadonlyFeed {
  readonly state: ChatState = emptyState();
  readonly events: ChatEvent[] = [];
  hasGrown = false;
  readonly #listeners = new Set<(event: ChatEvent) => void>();
  readonly #undelivered: ChatEvent[] = [];
  /** The latest version of each open call, which the next one replaces. The first stays, since it fixes the place. */
  readonly #versions = new WeakMap<Entry, ChatEvent>();

  constructor(past: Iterable<ChatEvent> = []) {
    for (const event of past) this.#take(event);
  }

  subscribe(listener: (event: ChatEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** A listener may push; every listener still hears the events in order. */
  push(event: ChatEvent): void {
    this.hasGrown = true;
    this.#take(event);
    if (this.#undelivered.push(event) > 1) return;
    try {
      for (const next of this.#undelivered) for (const listener of this.#listeners) listener(next);
    } finally {
      this.#undelivered.length = 0;
    }
  }

  #take(event: ChatEvent): void {
    const firstNewKey = this.state.nextKey;
    const [entry] = fold(this.state, event);
    const isVersion = event.type === "tool" && entry && entry.key < firstNewKey && isOpenCall(event.call);
    if (isVersion) this.#dropVersion(entry);
    appendMerged(this.events, event);
    if (isVersion && this.events.at(-1) === event) this.#versions.set(entry, event);
  }

  #dropVersion(entry: Entry): void {
    const version = this.#versions.get(entry);
    const index = version ? this.events.lastIndexOf(version) : -1;
    if (index >= 0) this.events.splice(index, 1);
    this.#versions.delete(entry);
  }
}

/** Appends `event`, merging it into the last one where the two fold to the same transcript. */
export function appendMerged(events: ChatEvent[], event: ChatEvent): void {
  const last = events.at(-1);
  if ((event.type === "text" || event.type === "thought") && last?.type === event.type && last.role === event.role) {
    events[events.length - 1] = { ...last, text: last.text + event.text };
  } else if (
    event.type === "tool" &&
    last?.type === "tool" &&
    last.role === event.role &&
    last.call.id === event.call.id
  ) {
    events[events.length - 1] = { ...event, at: last.at };
  } else {
    events.push(event);
  }
}
