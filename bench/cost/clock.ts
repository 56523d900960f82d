import { setTimeout as sleep } from "node:timers/promises";

/** Simulated seconds in a real one. Waits, cache expiry and keep-alive all follow it. */
export const TIME_SCALE = 100;

const TICK_MS = 20;
const LATE_TICK_MS = 25;

/**
 * Simulated time. It moves only while the script spends time, so a slow program or a busy machine never expires a
 * cache. A busy machine can only make an agent's own timers early, which costs that agent extra keep-alives.
 */
export class Clock {
  seconds = 0;
  readonly #paced: boolean;
  #restedAt = performance.now();

  /** An agent that keeps no timers of its own needs no pacing, and its waits take no real time. */
  constructor(paced: boolean) {
    this.#paced = paced;
  }

  /** The real time since the last wait counts towards this one, so that the programs' own work adds no drift. */
  async pass(seconds: number): Promise<void> {
    const end = this.seconds + seconds;
    let elapsedMs = performance.now() - this.#restedAt;
    while (this.#paced) {
      this.seconds = Math.min(end, this.seconds + (elapsedMs / 1000) * TIME_SCALE);
      const leftMs = ((end - this.seconds) / TIME_SCALE) * 1000;
      if (leftMs < 1) break;
      const before = performance.now();
      await sleep(Math.min(TICK_MS, leftMs));
      elapsedMs = Math.min(LATE_TICK_MS, performance.now() - before);
    }
    this.seconds = end;
    this.#restedAt = performance.now();
  }
}
