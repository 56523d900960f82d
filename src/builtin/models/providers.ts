import {
  type Api,
  createProvider,
  lazyApi,
  type Model,
  type Provider,
  type ProviderStreams,
} from "@earendil-works/pi-ai";
import { bedrockConverseStreamApi } from "@earendil-works/pi-ai/api/bedrock-converse-stream.lazy";
import { registerLazyBedrockProvider } from "@earendil-works/pi-ai/lazy-bedrock-provider";
import { registerLazyOAuthFlows } from "@earendil-works/pi-ai/lazy-oauth";
import type { ProviderConfig } from "../../fusion/model/settings.ts";
import type { Tokens } from "../../fusion/model/usage.ts";
import { RemediableError } from "../failure.ts";
import { PI_PROVIDERS } from "./defaults.ts";

registerLazyBedrockProvider();
registerLazyOAuthFlows();

export type ModelConfig = NonNullable<ProviderConfig["models"]>[number];

const APIS: Record<string, () => Promise<ProviderStreams>> = {
  "anthropic-messages": () => import("@earendil-works/pi-ai/api/anthropic-messages"),
  "openai-completions": () => import("@earendil-works/pi-ai/api/openai-completions"),
  "openai-responses": () => import("@earendil-works/pi-ai/api/openai-responses"),
  "azure-openai-responses": () => import("@earendil-works/pi-ai/api/azure-openai-responses"),
  "google-generative-ai": () => import("@earendil-works/pi-ai/api/google-generative-ai"),
  "google-interactions": () => import("@earendil-works/pi-ai/api/google-interactions"),
  "google-vertex": () => import("@earendil-works/pi-ai/api/google-vertex"),
  "mistral-conversations": () => import("@earendil-works/pi-ai/api/mistral-conversations"),
  "pi-messages": () => import("@earendil-works/pi-ai/api/pi-messages"),
  "bedrock-converse-stream": async () => bedrockConverseStreamApi(),
};

/** What Pi's clients send to a server that wants no key, since they refuse to run without one. */
const NO_KEY = "none";

let piProviders: Promise<Provider[]> | undefined;

/** Pi's catalog is a megabyte, so it is loaded only for a provider that is in it. */
export async function piProvider(id: string): Promise<Provider | undefined> {
  if (!Object.hasOwn(PI_PROVIDERS, id)) return undefined;
  piProviders ??= import("@earendil-works/pi-ai/providers/all").then((pi) => pi.builtinProviders());
  return (await piProviders).find((provider) => provider.id === id);
}

/** Loads the code for a model's wire format ahead of its first request. */
export async function preloadApi(model: Model<Api>): Promise<void> {
  await APIS[model.api]?.();
}

function invalid(id: string, problem: string): RemediableError {
  return new RemediableError(`"${id}" in fusion.providers ${problem}.`, "set-up-provider");
}

export function longestAnswer(contextWindow: number): number {
  return Math.min(16_384, Math.floor(contextWindow / 4));
}

function ratesOf({ input = 0, output = 0, cacheRead = input, cacheWrite = input }: Partial<Tokens>): Tokens {
  return { input, output, cacheRead, cacheWrite };
}

function toModel(id: string, config: ProviderConfig, entry: ModelConfig, siblings: readonly Model<Api>[]): Model<Api> {
  const known = siblings.find((model) => model.id === entry.id);
  const api = config.api ?? (known ?? siblings[0])?.api ?? "openai-completions";
  const baseUrl = config.baseUrl ?? (known ?? siblings[0])?.baseUrl;
  if (baseUrl === undefined) throw invalid(id, "has no baseUrl");
  if (!Object.hasOwn(APIS, api)) throw invalid(id, `has the unknown api "${api}". Use ${Object.keys(APIS).join(", ")}`);
  const contextWindow = entry.contextWindow ?? known?.contextWindow ?? 128_000;
  const tiers = entry.cost?.tiers?.map((tier) => ({ ...tier, ...ratesOf(tier) }));
  const cacheSeconds = entry.cacheSeconds ?? (api === "anthropic-messages" && !known ? 300 : undefined);
  return {
    ...known,
    id: entry.id,
    name: known?.name ?? entry.id,
    provider: id,
    api,
    // The Anthropic client adds the version to the address itself.
    baseUrl: api === "anthropic-messages" ? baseUrl.replace(/\/v1\/?$/, "") : baseUrl,
    contextWindow,
    maxTokens: entry.maxTokens ?? known?.maxTokens ?? longestAnswer(contextWindow),
    reasoning: entry.reasoning ?? known?.reasoning ?? false,
    input: (entry.images ?? known?.input.includes("image") ?? true) ? ["text", "image"] : ["text"],
    cost: known && !entry.cost ? known.cost : { ...ratesOf(entry.cost ?? {}), tiers },
    ...(cacheSeconds !== undefined && { promptCache: { short: cacheSeconds } }),
  };
}

/** An entry of `fusion.providers`. Under the name of one of Pi's, it changes only the fields that it gives. */
export function configuredProvider(id: string, config: ProviderConfig, base: Provider | undefined): Provider {
  const siblings = base?.getModels() ?? [];
  const listed = config.models ?? [];
  const entries = [...listed, ...siblings.filter((model) => !listed.some((entry) => entry.id === model.id))];
  const models = entries.map((entry) =>
    toModel(id, config, listed.includes(entry) ? entry : { id: entry.id }, siblings),
  );
  const ownAuth: Provider["auth"] = {
    apiKey: {
      name: id,
      resolve: async ({ ctx, credential }) => {
        const apiKey = credential?.key ?? (config.apiKeyEnv ? await ctx.env(config.apiKeyEnv) : NO_KEY);
        return apiKey ? { auth: { apiKey } } : undefined;
      },
    },
  };
  const auth = base && !config.apiKeyEnv ? base.auth : ownAuth;
  if (base && !config.api) return { ...base, auth, getModels: () => models, getAllModels: () => models };
  const api = Object.fromEntries(Object.entries(APIS).map(([name, load]) => [name, lazyApi(load)]));
  return createProvider({ id, name: base?.name ?? id, auth, models, api });
}
