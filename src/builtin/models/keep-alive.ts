import { setTimeout as sleep } from "node:timers/promises";
import {
  evaluateCacheWarming,
  getCacheWarmingRequestOptions,
  getPromptCacheTtlMs,
  isCacheWarmingReplayable,
  type SimpleStreamOptions,
} from "@earendil-works/pi-ai";
import type { Peer } from "../peer.ts";
import { attempt, type ModelRequest } from "./attempt.ts";
import { THINKS_ON_A_BUDGET } from "./oddities.ts";

const SHARE_OF_LIFETIME = 0.9;
/** For providers that state no lifetime: few keep a cache for longer. */
const UNKNOWN_LIFETIME_MS = 3_600_000;

export function cacheLifetimeMs({ endpoint, options }: ModelRequest): number {
  return getPromptCacheTtlMs(endpoint.model, options) ?? UNKNOWN_LIFETIME_MS;
}

/** Whether a request, capped at one token, still finds its cache entry. Pi knows this only for Anthropic's format. */
export function isReplayable({ model }: ModelRequest["endpoint"], options: SimpleStreamOptions): boolean {
  return isCacheWarmingReplayable(model, options) && !(options.reasoning && THINKS_ON_A_BUDGET.test(model.id));
}

export interface Wait {
  /** The request whose answer is being worked on. */
  request: ModelRequest;
  sentAt: number;
  promptTokens: number;
  /** Aborts when the wait is over. A refresh under way is left to finish, so that its spend is known. */
  over: AbortSignal;
  onRefresh(sentAt: number): void;
}

/**
 * Repeats the last request, capped at one token, just before its cache entry expires. It gives up once the refreshes
 * of one wait have cost as much as losing the cache would.
 */
export async function keepCacheAlive(wait: Wait, peer: Peer, signal: AbortSignal): Promise<void> {
  const { endpoint, context, options } = wait.request;
  const lifetime = getPromptCacheTtlMs(endpoint.model, options);
  if (lifetime === undefined || !isReplayable(endpoint, options)) return;
  const { warmCost, missCost, economicsAvailable } = evaluateCacheWarming(
    endpoint.model,
    wait.promptTokens,
    "streaming",
  );
  const refresh = { endpoint, context, options: getCacheWarmingRequestOptions(options, signal) };
  const stop = AbortSignal.any([wait.over, signal]);
  let { sentAt } = wait;
  try {
    for (let spent = warmCost; economicsAvailable && spent < missCost; spent += warmCost) {
      await sleep(Math.max(0, sentAt + lifetime * SHARE_OF_LIFETIME - Date.now()), undefined, { signal: stop });
      // After the machine has slept or the user was asked, the entry may be gone, and a refresh would only write it anew.
      if (!(await peer.mayCallModel(stop, { repeats: true })) || Date.now() > sentAt + lifetime) return;
      sentAt = Date.now();
      if ((await attempt(refresh, peer, signal)).message.stopReason === "error") return;
      wait.onRefresh(sentAt);
    }
  } catch (error) {
    if (!stop.aborted) console.error("The cache could not be kept alive:", error);
  }
}
