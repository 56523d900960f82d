import { z } from "zod";
import { noSpend, type Spend, type Tokens, tokenCount } from "../../fusion/model/usage.ts";
import type { UsageSemantics } from "./profile.ts";

const count = z.number().nonnegative();
const countsSchema = z.object({
  inputTokens: count,
  outputTokens: count,
  totalTokens: count.nullish(),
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

/** Agents differ on what their input and output include. The reading under which the parts add up to the total tells. */
function readingOfTotal(counts: Counts): Partial<UsageSemantics> {
  const cached = (counts.cachedReadTokens ?? 0) + (counts.cachedWriteTokens ?? 0);
  const thoughts = counts.thoughtTokens ?? 0;
  const rest = (counts.totalTokens ?? 0) - counts.inputTokens - counts.outputTokens;
  return {
    inputIncludesCache: cached <= counts.inputTokens && (rest === 0 || (rest === thoughts && rest !== cached)),
    thoughtsApart: rest === thoughts + cached || (rest === thoughts && rest !== cached),
  };
}

function tokensOf(counts: Counts, semantics: UsageSemantics): Tokens {
  const { inputIncludesCache, thoughtsApart } = semantics.followsTotal ? readingOfTotal(counts) : semantics;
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

export interface TurnShape {
  /** False if it was cut short. */
  whole: boolean;
  usedTools: boolean;
}

/** Turns the counts of one outside process into differences, each counted once and not yet priced. */
export class TokenMeter {
  readonly #semantics: UsageSemantics;
  #soFar: Tokens = noSpend();

  constructor(semantics: UsageSemantics) {
    this.#semantics = semantics;
  }

  /** For a chunk of a message. Some agents describe each model call there. */
  request(update: unknown): Spend | undefined {
    const counts = this.#semantics.covers === "requests" ? reportSchema.safeParse(update).data : undefined;
    return counts && this.#spend(counts, false);
  }

  turn(response: unknown, { whole, usedTools }: TurnShape): Spend | undefined {
    const { covers } = this.#semantics;
    if (covers === "requests" && whole) return undefined;
    const counts = reportSchema.safeParse(response).data;
    if (!counts || covers === "requests") return { ...noSpend(), partial: true };
    return this.#spend(counts, !whole || (covers === "last-request" && usedTools));
  }

  #spend(counts: Counts, partial: boolean): Spend {
    const { covers, omitsZeros } = this.#semantics;
    const counted = tokensOf(counts, this.#semantics);
    const tokens = covers === "session" ? growth(this.#soFar, counted) : counted;
    this.#soFar = counted;
    const cacheUnknown = counts.cachedReadTokens == null && !omitsZeros && tokenCount(tokens) > 0;
    return { ...noSpend(), ...tokens, ...(partial && { partial }), ...(cacheUnknown && { cacheUnknown }) };
  }
}

const modelsSchema = z.object({
  _meta: z.object({
    quota: z.object({ model_usage: z.array(z.object({ model: z.string(), token_count: anyCounts })) }),
  }),
});

/** An option's value may be an alias such as "default". A prompt's response can name the model that really ran. */
export function mainModelOf(response: unknown): string | undefined {
  const used = modelsSchema.safeParse(response).data?._meta.quota.model_usage ?? [];
  return used.toSorted((a, b) => b.token_count.outputTokens - a.token_count.outputTokens)[0]?.model;
}
