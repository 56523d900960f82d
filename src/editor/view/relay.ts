import type { ChatEvent } from "../../fusion/model/events.ts";
import { appendMerged, type ReadonlyFeed } from "../../fusion/model/feed.ts";

/** Half a frame: sending more often than this could not be seen. */
const PAUSE_MS = 8;
/** The window reads its messages one by one, so on a busy machine any more would only queue up there. */
const MOST_IN_FLIGHT = 2;

export interface Relay {
  /** While it is held, events only gather. */
  hold(isHeld: boolean): void;
  stop(): void;
}

/**
 * Passes a feed's new events on in batches. After a quiet spell an event leaves at once. Within a burst, or while
 * the window lags, events gather and merge, so no backlog builds up. `send` settles when the window has the batch.
 */
export function relay(feed: ReadonlyFeed, send: (events: ChatEvent[]) => PromiseLike<unknown>): Relay {
  let batch: ChatEvent[] = [];
  let sentAt = Number.NEGATIVE_INFINITY;
  let inFlight = 0;
  let isScheduled = false;
  let isHeld = false;

  const landed = (): void => {
    inFlight--;
    schedule();
  };
  const flush = (): void => {
    isScheduled = false;
    if (batch.length === 0) return;
    inFlight++;
    send(batch).then(landed, landed);
    batch = [];
    sentAt = performance.now();
  };
  const schedule = (): void => {
    if (isHeld || isScheduled || batch.length === 0 || inFlight >= MOST_IN_FLIGHT) return;
    isScheduled = true;
    const pause = sentAt + PAUSE_MS - performance.now();
    if (pause > 0) setTimeout(flush, pause);
    else setImmediate(flush);
  };

  const unsubscribe = feed.subscribe((event) => {
    appendMerged(batch, event);
    schedule();
  });
  return {
    hold(held) {
      isHeld = held;
      schedule();
    },
    stop() {
      unsubscribe();
      batch = [];
    },
  };
}
