import { z } from "zod";
import { THINKING_LEVELS } from "./roles.ts";

const oneOf = <const Value extends string>(...values: [Value, ...Value[]]) =>
  z.string().trim().toLowerCase().pipe(z.enum(values));
const agentName = z.string().trim().min(1).default("builtin");
const model = z
  .string()
  .trim()
  .nullable()
  .transform((name) => name || null)
  .default(null);
const thinking = oneOf(...THINKING_LEVELS).default("medium");
const price = z.number().nonnegative();

/** The whitelist that each chat keeps its own copy of. */
const chatSchemas = {
  enabled: z.boolean().default(true),
  "lead.agent": agentName,
  "lead.model": model,
  "lead.thinking": thinking,
  "sidekick.agent": agentName,
  "sidekick.model": model,
  "sidekick.strongerModel": model,
  "sidekick.thinking": thinking,
  "sidekick.tools": oneOf("coding", "readonly").default("coding"),
  "sidekick.timeoutMinutes": z.number().positive().max(240).default(15),
  "sidekick.maxTurns": z.int().min(1).max(1000).default(80),
  reminders: z.boolean().default(true),
  routing: oneOf("off", "jev").default("off"),
  budget: z.number().positive().nullable().default(null),
};

const agentSchema = z.object({
  command: z.string().min(1).optional(),
  args: z.array(z.string()).optional(),
  env: z.record(z.string(), z.string()).optional(),
  lifetime: oneOf("durable", "invocation").optional(),
});

const providerSchema = z.object({
  api: z.string().min(1).optional(),
  baseUrl: z.url({ protocol: /^https?$/ }).optional(),
  apiKeyEnv: z.string().min(1).optional(),
  models: z
    .array(
      z.object({
        id: z.string().min(1),
        contextWindow: z.int().positive().optional(),
        maxTokens: z.int().positive().optional(),
        reasoning: z.boolean().optional(),
        images: z.boolean().optional(),
        /** How long the provider keeps a prompt cache. */
        cacheSeconds: z.number().positive().optional(),
        cost: z
          .object({ input: price, output: price, cacheRead: price.optional(), cacheWrite: price.optional() })
          .optional(),
      }),
    )
    .optional(),
});

const mcpServerSchema = z.union([
  z.object({
    url: z.url(),
    type: oneOf("http", "sse").optional(),
    headers: z.record(z.string(), z.string()).optional(),
  }),
  agentSchema.pick({ args: true, env: true }).extend({ command: z.string().min(1) }),
]);

const tableSchemas = { agents: agentSchema, providers: providerSchema, mcpServers: mcpServerSchema };
const valueSchemas = { ...chatSchemas, permissions: oneOf("ask", "edits", "all").default("edits") };

export type ChatSettings = z.output<z.ZodObject<typeof chatSchemas>>;
export type SettingKey = keyof ChatSettings;
export type AgentConfig = z.output<typeof agentSchema>;
export type ProviderConfig = z.output<typeof providerSchema>;
export type McpServerConfig = z.output<typeof mcpServerSchema>;

/** All settings, keyed without the `fusion.` prefix. */
export interface Config extends ChatSettings {
  permissions: "ask" | "edits" | "all";
  agents: Record<string, AgentConfig>;
  providers: Record<string, ProviderConfig>;
  mcpServers: Record<string, McpServerConfig>;
}

export const SETTING_KEYS = Object.keys(chatSchemas) as SettingKey[];
export const CONFIG_KEYS = Object.keys({ ...valueSchemas, ...tableSchemas }) as (keyof Config)[];

function explain(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : message)).join("; ");
}

/** An invalid value takes its default, and an invalid table entry is left out; `warn` hears of each. */
export function readConfig(get: (key: keyof Config) => unknown, warn: (message: string) => void): Config {
  const config: Record<string, unknown> = {};
  for (const [key, schema] of Object.entries(valueSchemas)) {
    const result = schema.safeParse(get(key as keyof Config));
    if (!result.success) warn(`fusion.${key} is invalid (${explain(result.error)}), so its default is used.`);
    config[key] = result.success ? result.data : schema.parse(undefined);
  }
  for (const [key, schema] of Object.entries(tableSchemas)) {
    const table = z.record(z.string(), z.unknown()).safeParse(get(key as keyof Config) ?? {});
    if (!table.success) warn(`fusion.${key} is invalid (${explain(table.error)}), so it is ignored.`);
    const entries = Object.entries(table.data ?? {}).flatMap(([name, value]) => {
      const result = schema.safeParse(value);
      if (!result.success) warn(`"${name}" in fusion.${key} is invalid (${explain(result.error)}), so it is ignored.`);
      return result.success ? [[name, result.data]] : [];
    });
    config[key] = Object.fromEntries(entries);
  }
  return config as unknown as Config;
}

/** The whitelisted part of `source`, with defaults for what it lacks. */
export function chatSettingsOf(source: Partial<ChatSettings>): ChatSettings {
  return z.object(chatSchemas).parse(source);
}

/** Throws an error that names the setting and what it takes. */
export function checkSetting<Key extends SettingKey>(key: Key, value: unknown): ChatSettings[Key] {
  const result = chatSchemas[key].safeParse(value);
  if (!result.success) throw new Error(`That is not a valid value for fusion.${key}: ${explain(result.error)}.`);
  return result.data as ChatSettings[Key];
}
