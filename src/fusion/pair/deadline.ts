import type { ReadonlyFeed } from "../model/feed.ts";
import type { Clock } from "../ports/clock.ts";

/** Time is counted in steps, because one long timer cannot tell work from a laptop's sleep. */
const STEP_MS = 1000;
/** A step that ends later than this was suspended, and not just held up by a busy machine. */
const LATE_MS = 2000;

export interface Deadline {
  ms: number;
  /** Read after each question and answer: time spent waiting for the user does not count. */
  paused(): boolean;
  reached(): void;
  /** The process has just woken from standing still for this long, which did not count. */
  suspended?(ms: number): void;
}

/** Returns how to cancel. */
export function watchDeadline(clock: Clock, feed: ReadonlyFeed, deadline: Deadline): () => void {
  let left = deadline.ms;
  let step: { since: number; ms: number; cancel(): void } | undefined;

  const endStep = (isComplete: boolean): void => {
    if (!step) return;
    const { since, ms, cancel } = step;
    step = undefined;
    cancel();
    const passed = Math.max(isComplete ? ms : 0, clock.now() - since);
    const wasSuspended = passed > ms + LATE_MS;
    left -= wasSuspended ? ms : passed;
    if (wasSuspended) deadline.suspended?.(passed - ms);
  };
  const startStep = (): void => {
    if (deadline.paused()) return;
    const ms = Math.max(0, Math.min(left, STEP_MS));
    const cancel = clock.after(ms, () => {
      endStep(true);
      if (left > 0) startStep();
      else deadline.reached();
    });
    step = { since: clock.now(), ms, cancel };
  };

  startStep();
  const unsubscribe = feed.subscribe(({ type }) => {
    if (type !== "question" && type !== "answer") return;
    endStep(false);
    startStep();
  });
  return () => {
    unsubscribe();
    endStep(false);
  };
}
