/** `input` counts uncached tokens only. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** US dollars per million tokens. */
export interface Rates extends Tokens {
  /** Other rates, for the whole of a call whose prompt is longer than so many tokens. */
  tiers?: (Tokens & { inputTokensAbove: number })[];
}

export type CostBasis = "reported" | "estimated" | "unknown";

/** What was spent since the last `Spend`: never a running total. */
export interface Spend extends Tokens {
  /** US dollars; `null` exactly when the basis is unknown. */
  cost: number | null;
  basis: CostBasis;
  /** The agent left some model calls out, so the tokens are a lower bound. */
  partial?: boolean;
  /** The agent gave no cache counts; the zeros here mean "unknown". */
  cacheUnknown?: boolean;
}

export interface Totals extends Spend {
  /** Some spend had no price, so `cost` is a lower bound. */
  costPartial?: boolean;
}

export function noSpend(): Totals {
  return { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: null, basis: "unknown" };
}

export function tokenCount(tokens: Tokens): number {
  return tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite;
}

/** The rates of one call. */
export function ratesAt(rates: Rates, promptTokens: number): Tokens {
  const passed = (rates.tiers ?? []).filter(({ inputTokensAbove }) => promptTokens > inputTokensAbove);
  return passed.sort((a, b) => a.inputTokensAbove - b.inputTokensAbove).at(-1) ?? rates;
}

export function formatRates(rates: Rates): string {
  const both = ({ input, output }: Tokens): string => `$${input} in, $${output} out`;
  const tiers = (rates.tiers ?? []).map(
    (tier) => `; ${both(tier)} past ${tier.inputTokensAbove.toLocaleString("en-US")}`,
  );
  return `${both(rates)} per million tokens${tiers.join("")}`;
}

export function priceOf(tokens: Tokens, rates: Rates): number {
  const { input, output, cacheRead, cacheWrite } = tokens;
  return (
    (input * rates.input + output * rates.output + cacheRead * rates.cacheRead + cacheWrite * rates.cacheWrite) / 1e6
  );
}

/** True when tokens were spent, or may have been, at no known price. */
export function hasUnpricedSpend(spend: Totals): boolean {
  return spend.costPartial === true || (spend.cost === null && (tokenCount(spend) > 0 || spend.partial === true));
}

export function addSpend(a: Totals, b: Totals): Totals {
  const cost = a.cost === null && b.cost === null ? null : (a.cost ?? 0) + (b.cost ?? 0);
  const estimated = a.basis === "estimated" || b.basis === "estimated";
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    cost,
    basis: cost === null ? "unknown" : estimated ? "estimated" : "reported",
    ...((a.partial || b.partial) && { partial: true }),
    ...((a.cacheUnknown || b.cacheUnknown) && { cacheUnknown: true }),
    ...(cost !== null && (hasUnpricedSpend(a) || hasUnpricedSpend(b)) && { costPartial: true }),
  };
}

/** The share of prompt tokens read from the cache, when that is known. */
export function cacheHitRate(totals: Totals): number | undefined {
  const prompt = totals.input + totals.cacheRead + totals.cacheWrite;
  return totals.cacheUnknown || prompt === 0 ? undefined : totals.cacheRead / prompt;
}

export type Saving = { amount: number; basis: string } | { amount: null; basis: string };

/** The sidekick's tokens at the lead's rates, less what they cost. With no amount, `basis` says why. */
export function estimateSaving(sidekick: Totals, leadRates: Rates | undefined): Saving {
  if (sidekick.partial) return { amount: null, basis: "The sidekick's agent reports only part of its tokens." };
  if (tokenCount(sidekick) === 0) return { amount: null, basis: "The sidekick has used no tokens yet." };
  if (sidekick.cacheUnknown) return { amount: null, basis: "The sidekick's agent reports no cache counts." };
  if (sidekick.cost === null || sidekick.costPartial) return { amount: null, basis: "The sidekick's cost is unknown." };
  if (!leadRates) return { amount: null, basis: "The lead's prices are unknown." };
  const atLeadRates = priceOf(sidekick, leadRates);
  return {
    amount: atLeadRates - sidekick.cost,
    basis: `Estimate: the sidekick's tokens at the lead's rates (${formatDollars(atLeadRates)}), less their cost (${formatDollars(sidekick.cost)}).`,
  };
}

export function formatDollars(amount: number): string {
  const size = Math.abs(amount);
  if (size > 0 && size < 0.0001) return "<$0.0001";
  return `${amount < 0 ? "−" : ""}$${size.toFixed(size > 0 && size < 0.1 ? 4 : 2)}`;
}

/** `≥` marks a lower bound and `~` an estimate. An unknown cost is never shown as $0. */
export function formatCost(totals: Totals): string {
  if (totals.cost === null) return "cost unknown";
  const lowerBound = totals.costPartial || (totals.partial && totals.basis === "estimated");
  return `${lowerBound ? "≥" : totals.basis === "estimated" ? "~" : ""}${formatDollars(totals.cost)}`;
}

export function formatCount(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1e3).toFixed(1)}k` : `${(count / 1e6).toFixed(2)}M`;
}

export function formatTokens(totals: Totals): string {
  if (totals.partial && tokenCount(totals) === 0) return "tokens unknown";
  return `${totals.partial ? "≥" : ""}${formatCount(tokenCount(totals))} tokens`;
}
