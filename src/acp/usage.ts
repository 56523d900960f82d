import { z } from "zod";
import { noSpend, priceOf, type Rates, type Spend, type Tokens, tokenCount } from "../fusion/usage.ts";
import type { UsageSemantics } from "./profile.ts";

const count = z.number().nonnegative();
const countsSchema = z.object({
  inputTokens: count,
  outputTokens: count,
  thoughtTokens: count.nullish(),
  cachedReadTokens: count.nullish(),
  cachedWriteTokens: count.nullish(),
});
type Counts = z.infer<typeof countsSchema>;

const anyCounts = z.union([
  countsSchema,
  z
    .object({ input_tokens: count, output_tokens: count })
    .transform((counts): Counts => ({ inputTokens: counts.input_tokens, outputTokens: counts.output_tokens })),
]);
/** The places where agents put their counts, best first. */
const reportSchema = z.union([
  z.object({ usage: anyCounts }).transform(({ usage }) => usage),
  z.object({ _meta: z.object({ usage: anyCounts }) }).transform(({ _meta }) => _meta.usage),
  z
    .object({ _meta: z.object({ quota: z.object({ token_count: anyCounts }) }) })
    .transform(({ _meta }) => _meta.quota.token_count),
]);

function tokensOf(counts: Counts, { inputIncludesCache, thoughtsApart }: UsageSemantics): Tokens {
  const cacheRead = counts.cachedReadTokens ?? 0;
  const cacheWrite = counts.cachedWriteTokens ?? 0;
  return {
    input: Math.max(counts.inputTokens - (inputIncludesCache ? cacheRead + cacheWrite : 0), 0),
    output: counts.outputTokens + (thoughtsApart ? (counts.thoughtTokens ?? 0) : 0),
    cacheRead,
    cacheWrite,
  };
}

/** A total that has gone down was started again, so all of it is new. */
function growth(before: Tokens, now: Tokens): Tokens {
  const grown = {
    input: now.input - before.input,
    output: now.output - before.output,
    cacheRead: now.cacheRead - before.cacheRead,
    cacheWrite: now.cacheWrite - before.cacheWrite,
  };
  return Object.values(grown).some((part) => part < 0) ? now : grown;
}

/** Turns what one outside process reports into differences, each counted once. */
export class UsageMeter {
  readonly #semantics: UsageSemantics;
  #tokensSoFar: Tokens = noSpend();
  #costSoFar = 0;

  constructor(semantics: UsageSemantics) {
    this.#semantics = semantics;
  }

  /** Agents report cost as a running total, and zero for a model whose prices they do not know. */
  cost(total: number): Spend | undefined {
    const cost = total >= this.#costSoFar ? total - this.#costSoFar : total;
    if (total > 0) this.#costSoFar = total;
    return cost > 0 ? { ...noSpend(), cost, basis: "reported" } : undefined;
  }

  /** For a chunk of a message. Some agents describe each model call there. */
  request(update: unknown, rates: Rates | undefined): Spend | undefined {
    const counts = this.#semantics.covers === "requests" ? reportSchema.safeParse(update).data : undefined;
    return counts && this.#spend(counts, false, rates);
  }

  /** `response` is absent if the turn failed. `whole` is false if it was cut short. */
  turn(response: unknown, turn: { whole: boolean; usedTools: boolean }, rates: Rates | undefined): Spend | undefined {
    const { covers } = this.#semantics;
    if (covers === "requests" && turn.whole) return undefined;
    const counts = reportSchema.safeParse(response).data;
    if (!counts || covers === "requests") return this.#priced({ ...noSpend(), partial: true }, undefined);
    return this.#spend(counts, !turn.whole || (covers === "last-request" && turn.usedTools), rates);
  }

  #spend(counts: Counts, partial: boolean, rates: Rates | undefined): Spend {
    let tokens = tokensOf(counts, this.#semantics);
    if (this.#semantics.covers === "session") [tokens, this.#tokensSoFar] = [growth(this.#tokensSoFar, tokens), tokens];
    const cacheUnknown = counts.cachedReadTokens == null && !this.#semantics.omitsZeros && tokenCount(tokens) > 0;
    return this.#priced(
      { ...noSpend(), ...tokens, ...(partial && { partial }), ...(cacheUnknown && { cacheUnknown }) },
      rates,
    );
  }

  #priced(spend: Spend, rates: Rates | undefined): Spend {
    // These tokens have been paid for through `cost`.
    if (this.#costSoFar > 0) return { ...spend, cost: 0, basis: "reported" };
    return rates ? { ...spend, cost: priceOf(spend, rates), basis: "estimated" } : spend;
  }
}
