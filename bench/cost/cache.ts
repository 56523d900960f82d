import type { Usage } from "../../test/support/model/server.ts";
import type { Prefix, Prompt } from "./prefix.ts";

// Anthropic's rules for its prompt cache.
export const CACHE_SECONDS = { short: 300, long: 3600 };
const MINIMUM_TOKENS = 1024;
const MAXIMUM_BREAKPOINTS = 4;
/** From each breakpoint, so many blocks are searched for an entry that an earlier request wrote. */
const LOOKBACK_BLOCKS = 20;

export class PromptCache {
  readonly #entries = new Map<Prefix, { usedAt: number; lifetime: number }>();

  /** Splits a prompt into what is read from the cache, written to it, and neither. */
  use({ whole, breakpoints }: Prompt, now: number): Omit<Usage, "output"> {
    if (breakpoints.length > MAXIMUM_BREAKPOINTS) throw new Error(`A request has ${breakpoints.length} breakpoints.`);
    const alive = (prefix: Prefix): boolean => {
      const entry = this.#entries.get(prefix);
      return entry !== undefined && now - entry.usedAt <= entry.lifetime;
    };
    const usable = breakpoints.filter(({ prefix }) => prefix.tokens >= MINIMUM_TOKENS);
    const hit = usable.flatMap(({ prefix }) => prefix.ancestry().take(LOOKBACK_BLOCKS).find(alive) ?? []).at(-1);
    const cacheRead = hit?.tokens ?? 0;

    for (const prefix of hit?.ancestry().filter(alive) ?? [])
      Object.assign(this.#entries.get(prefix) ?? {}, { usedAt: now });
    for (const { prefix, long } of usable) {
      if (!alive(prefix)) this.#entries.set(prefix, { usedAt: now, lifetime: CACHE_SECONDS[long ? "long" : "short"] });
    }

    const written = (points: typeof usable): number => Math.max(0, (points.at(-1)?.prefix.tokens ?? 0) - cacheRead);
    const cacheWrite = written(usable);
    const cacheWriteLong = written(usable.filter(({ long }) => long));
    return { input: whole.tokens - cacheRead - cacheWrite, cacheRead, cacheWrite, cacheWriteLong };
  }
}
