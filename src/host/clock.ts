import type { Clock } from "../fusion/ports/clock.ts";
import { LONGEST_TIMER_MS } from "../fusion/ports/clock.ts";

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, run) {
    const timer = setTimeout(run, Math.min(ms, LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};
