import type { ReadonlyFeed } from "../model/feed.ts";
import type { Clock } from "../ports/clock.ts";

export interface Deadline {
  ms: number;
  /** Read after each question and answer: time spent waiting for the user does not count. */
  paused(): boolean;
  reached(): void;
}

/** Returns how to cancel. */
export function watchDeadline(clock: Clock, feed: ReadonlyFeed, deadline: Deadline): () => void {
  let left = deadline.ms;
  let running: { since: number; cancel(): void } | undefined;
  const follow = (): void => {
    if (running) left -= clock.now() - running.since;
    running?.cancel();
    running = deadline.paused() ? undefined : { since: clock.now(), cancel: clock.after(left, deadline.reached) };
  };
  follow();
  const unsubscribe = feed.subscribe(({ type }) => {
    if (type === "question" || type === "answer") follow();
  });
  return () => {
    unsubscribe();
    running?.cancel();
  };
}
