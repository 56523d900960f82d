import type { Role } from "../../src/fusion/model/roles.ts";
import { priceOf } from "../../src/fusion/model/usage.ts";
import { PRICES } from "../../test/support/model/server.ts";
import type { RequestKind } from "../../test/support/model/types.ts";
import { PromptCache } from "./cache.ts";
import type { Prefix, Prompt } from "./prefix.ts";

/** One request as the provider saw it. */
export interface Call {
  /** The lead runs on the strong model and the sidekick on the cheap one. */
  role: Role;
  kind: RequestKind;
  seconds: number;
  prompt: Prompt;
  outputTokens: number;
}

export const ITEMS = [
  "output",
  "new context",
  "re-read context",
  "fixed prompt",
  "lost cache",
  "keep-alive",
  "compaction",
  "titles",
] as const;
export type Item = (typeof ITEMS)[number];

export interface RoleBill {
  /** Dollars at the strong model's prices. */
  items: Record<Item, number>;
  requests: number;
  /** Over the requests that do the work: a keep-alive is no hit. */
  promptTokens: number;
  cachedTokens: number;
  /** The prompt tokens that an earlier request began with too: all that a cache could have held. */
  repeatedTokens: number;
}

export type Bill = Record<Role, RoleBill>;

export const RATES = PRICES.strong;
const LONG_WRITE_RATE = RATES.input * 2;
const SIDE_ITEMS = { "keep-alive": "keep-alive", summary: "compaction", title: "titles" } as const;

export function emptyBill(): RoleBill {
  const items = Object.fromEntries(ITEMS.map((item) => [item, 0])) as RoleBill["items"];
  return { items, requests: 0, promptTokens: 0, cachedTokens: 0, repeatedTokens: 0 };
}

/**
 * Prices the calls in order against an empty cache, and says what each dollar went on.
 * The roles in `longTier` are billed as if they had asked for the one-hour cache.
 */
export function billOf(calls: Call[], longTier: Role[] = []): Bill {
  const bill: Bill = { lead: emptyBill(), sidekick: emptyBill() };
  const cache = new PromptCache();
  const sent = new Set<Prefix>();

  for (const { role, kind, seconds, prompt, outputTokens } of calls) {
    const breakpoints = prompt.breakpoints.map((point) => ({ ...point, long: point.long || longTier.includes(role) }));
    const { cacheWriteLong = 0, ...usage } = cache.use({ ...prompt, breakpoints }, seconds);
    const reading = (usage.cacheRead * RATES.cacheRead) / 1e6;
    const output = (outputTokens * RATES.output) / 1e6;
    const total =
      priceOf({ ...usage, output: outputTokens }, RATES) +
      (cacheWriteLong * (LONG_WRITE_RATE - RATES.cacheWrite)) / 1e6;
    const { items } = bill[role];
    if (kind !== "turn") {
      items[SIDE_ITEMS[kind]] += total;
      continue;
    }

    const { tokens } = prompt.whole;
    const freshRate = (total - reading - output) / Math.max(1, tokens - usage.cacheRead);
    const costUpTo = (end: number): number =>
      (Math.min(end, usage.cacheRead) * RATES.cacheRead) / 1e6 + Math.max(0, end - usage.cacheRead) * freshRate;
    const fixed = prompt.fixedTokens;
    const read = Math.max(fixed, usage.cacheRead);
    const repeated = prompt.whole.ancestry().find((prefix) => sent.has(prefix))?.tokens ?? 0;
    const known = Math.max(read, repeated);
    items.output += output;
    items["fixed prompt"] += costUpTo(fixed);
    items["re-read context"] += costUpTo(read) - costUpTo(fixed);
    items["lost cache"] += costUpTo(known) - costUpTo(read);
    items["new context"] += costUpTo(tokens) - costUpTo(known);
    for (const prefix of prompt.whole.ancestry()) sent.add(prefix);
    bill[role].requests++;
    bill[role].repeatedTokens += repeated;
    bill[role].promptTokens += tokens;
    bill[role].cachedTokens += usage.cacheRead;
  }
  return bill;
}

/** `ratio` is the strong model's price over the cheap one's. */
export function dollars(bill: Bill, ratio: number, items: readonly Item[] = ITEMS): number {
  return items.reduce((sum, item) => sum + bill.lead.items[item] + bill.sidekick.items[item] / ratio, 0);
}
