import type { ChatEvent } from "../../fusion/events.ts";
import { appendMerged, type ReadonlyFeed } from "../../fusion/feed.ts";

/** Half a frame: sending more often than this could not be seen. */
const PAUSE_MS = 8;

/**
 * Passes a feed's new events on in batches. After a quiet spell an event leaves at once, and within a burst
 * events gather and merge, so the cost of sending does not depend on how fast an agent writes. Returns how to stop.
 */
export function relay(feed: ReadonlyFeed, send: (events: ChatEvent[]) => void): () => void {
  let batch: ChatEvent[] = [];
  let sentAt = Number.NEGATIVE_INFINITY;
  const flush = (): void => {
    if (batch.length > 0) send(batch);
    batch = [];
    sentAt = performance.now();
  };
  const unsubscribe = feed.subscribe((event) => {
    if (batch.length === 0) {
      const pause = sentAt + PAUSE_MS - performance.now();
      if (pause > 0) setTimeout(flush, pause);
      else setImmediate(flush);
    }
    appendMerged(batch, event);
  });
  return () => {
    unsubscribe();
    batch = [];
  };
}
