import type { ProviderConfig } from "../../../src/fusion/model/settings.ts";
import type { WireFormat } from "./types.ts";

type ModelConfig = NonNullable<ProviderConfig["models"]>[number];

/** Dollars for a million tokens, by model id. */
export const PRICES = {
  strong: { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 6.25 },
  cheap: { input: 0.5, output: 2.5, cacheRead: 0.05, cacheWrite: 0.625 },
};

const APIS: Record<WireFormat, { api: string; path: string }> = {
  anthropic: { api: "anthropic-messages", path: "" },
  chat: { api: "openai-completions", path: "/v1" },
  responses: { api: "openai-responses", path: "/v1" },
  gemini: { api: "google-generative-ai", path: "/v1beta" },
};

export interface ScriptedOptions {
  /** The default is `anthropic`. */
  format?: WireFormat;
  /** Without it the provider takes no key, like a local server. */
  apiKeyEnv?: string;
  strong?: Partial<ModelConfig>;
  cheap?: Partial<ModelConfig>;
}

export interface ScriptedConfig {
  providers: { scripted: ProviderConfig };
  "lead.model": string;
  "sidekick.model": string;
}

/** Puts the lead on `scripted/strong` and the sidekick on `scripted/cheap`. Keyed like `Config`. */
export function scriptedConfig(url: string, options: ScriptedOptions = {}): ScriptedConfig {
  const { api, path } = APIS[options.format ?? "anthropic"];
  const model = (id: keyof typeof PRICES): ModelConfig => ({
    id,
    contextWindow: 200_000,
    cost: PRICES[id],
    ...options[id],
  });
  const [strong, cheap] = [model("strong"), model("cheap")];
  return {
    providers: { scripted: { api, baseUrl: url + path, apiKeyEnv: options.apiKeyEnv, models: [strong, cheap] } },
    "lead.model": `scripted/${strong.id}`,
    "sidekick.model": `scripted/${cheap.id}`,
  };
}

/** The same with the `fusion.` prefix, for a settings file or `--config`. */
export function scriptedSettings(url: string, options?: ScriptedOptions): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(scriptedConfig(url, options)).map(([key, value]) => [`fusion.${key}`, value]),
  );
}
