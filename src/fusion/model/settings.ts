import { z } from "zod";
import { type PERMISSION_MODES, THINKING_LEVELS } from "./roles.ts";

/** In any case, and with spaces around it. */
const oneOf = <const Value extends string>(...values: Value[]) =>
  z.string().trim().toLowerCase().pipe(z.enum(values)).meta({ enum: values });
/** One of the keys, each with what it means. */
const choice = <Value extends string>(meanings: Record<Value, string>) =>
  oneOf(...(Object.keys(meanings) as Value[])).meta({ markdownEnumDescriptions: Object.values(meanings) });
const agentName = z.string().trim().min(1).default("builtin");
const optionalText = z
  .string()
  .trim()
  .nullable()
  .transform((name) => name || null)
  .default(null)
  // The settings editor has a text box only for a plain string.
  .meta({ type: "string", default: "" });
const thinking = oneOf(...THINKING_LEVELS).default("medium");
const price = z.number().nonnegative();

/** The whitelist that each chat keeps its own copy of. */
const chatSchemas = {
  enabled: z.boolean().default(true).meta({
    description:
      "Give the lead a sidekick. When off, the lead works alone. Like all settings of the pair, this is the default for new chats; a chat that has begun keeps its own copy.",
    scope: "window",
  }),
  "lead.agent": agentName.meta({
    description:
      "The agent that talks to you, decides and reviews: `builtin`, `claude`, `codex`, `gemini`, `opencode`, `copilot`, `qwen`, `devin`, or a name from `#fusion.agents#`. [Choose Lead](command:fusion.chooseLead)",
  }),
  "lead.model": optionalText.meta({
    description:
      "The lead's model; `provider/model` for the built-in agent. When empty, a strong model of the provider that is set up, or the agent's own default.",
  }),
  "lead.thinking": thinking.meta({
    description: "How long the lead's model thinks before it answers.",
    scope: "window",
  }),
  "sidekick.agent": agentName.meta({
    description:
      "The agent that explores, edits and runs tests: `builtin`, `claude`, `codex`, `gemini`, `opencode`, `copilot`, `qwen`, `devin`, or a name from `#fusion.agents#`. [Choose Sidekick](command:fusion.chooseSidekick)",
  }),
  "sidekick.model": optionalText.meta({
    description:
      "The sidekick's model; `provider/model` for the built-in agent. When empty, a cheap model of the provider that is set up, or the agent's own default.",
  }),
  "sidekick.strongerModel": optionalText.meta({
    description:
      "The model that the sidekick moves to after repeated failed checks or handoffs, until its context is next compacted. When empty, failed checks raise its thinking instead.",
  }),
  "sidekick.thinking": thinking.meta({
    description: "How long the sidekick's model thinks before it answers.",
    scope: "window",
  }),
  "sidekick.slowTier": z.boolean().default(false).meta({
    description:
      "Put the built-in sidekick on its provider's slow tier, at half the price. That is OpenAI's flex processing, for the models that have it; other providers have none. Allow for it in `#fusion.sidekick.timeoutMinutes#`.",
  }),
  "sidekick.tools": choice({
    coding: "Read, search, edit and run commands.",
    readonly: "Read and search only. Refused for an agent on which this cannot be enforced.",
  })
    .default("coding")
    .meta({
      description: "What the sidekick may do.",
    }),
  "sidekick.timeoutMinutes": z.number().positive().max(240).default(15).meta({
    description:
      "Minutes after which a handoff is stopped and the lead gets what there is. Time spent waiting for you does not count.",
    scope: "window",
  }),
  "sidekick.maxTurns": z.int().min(1).max(1000).default(80).meta({
    description: "Rounds of tool calls after which a handoff is stopped and the lead gets what there is.",
    scope: "window",
  }),
  reminders: z.boolean().default(true).meta({
    description:
      "Advise the lead on delegating with the first message, and remind it once when it edits a file itself.",
    scope: "window",
  }),
  routing: choice({
    off: "Ask nobody.",
    jev: "Send each request's text, and nothing else, to TypeSafe's Jev with the key in `TYPESAFE_API_KEY`. The answer is only advice to the lead.",
  })
    .default("off")
    .meta({
      description: "Ask an outside service whether a request suits the sidekick.",
    }),
  budget: z.number().positive().nullable().default(null).meta({
    description: "US dollars that a chat may spend before both roles pause and ask you. When empty, there is no limit.",
  }),
};

export const STRATEGIES = {
  lead: "The lead gets each request, and hands work to the sidekick as it sees fit.",
  "sidekick-first":
    "The sidekick gets each request. The lead comes in to review the diff, or when the check stays red or the sidekick asks.",
};

/** How work is handed off. These are read anew for each request. */
const handoffSchemas = {
  check: optionalText.meta({
    description:
      "A command, such as `npm test`, that Fusion runs when the sidekick is done, unless the brief names another. A failure goes back to the sidekick. When empty, only a brief's own check runs.",
  }),
  worktreeSetup: optionalText.meta({
    description:
      "A command, such as `npm ci`, that runs once in a chat's new worktree, under `#fusion.permissions#`. `$FUSION_ROOT_PATH` is your own folder. When empty, the project's set-up for Cursor, Conductor, Kilo or Zed runs.",
  }),
  strategy: choice(STRATEGIES).default("lead").meta({ description: "Who gets a request first." }),
};

const command = z
  .string()
  .min(1)
  .describe("The program: a name on the PATH, or a full path. It is not run through a shell.");

const agentSchema = z.object({
  command: command.optional(),
  args: z.array(z.string()).optional().describe("Its arguments, one to an item."),
  env: z.record(z.string(), z.string()).optional().describe("Variables added to its environment."),
  lifetime: choice({
    durable: "Sessions are stored and can be resumed.",
    invocation: "Sessions last until the window closes, and nothing of them is stored.",
  }).optional(),
});

const ratesSchema = z.object({
  input: price,
  output: price,
  cacheRead: price.optional(),
  cacheWrite: price.optional(),
});

const providerSchema = z.object({
  api: z
    .string()
    .min(1)
    .optional()
    .meta({
      description: "The server's wire format.",
      examples: ["openai-completions", "openai-responses", "anthropic-messages", "google-generative-ai"],
    }),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("The server's address, such as http://localhost:11434/v1."),
  apiKeyEnv: z.string().min(1).optional().describe("The environment variable that holds the key."),
  models: z
    .array(
      z.object({
        id: z.string().min(1).describe("The server's name for the model."),
        contextWindow: z.int().positive().optional().describe("Tokens that its context holds."),
        maxTokens: z.int().positive().optional().describe("Tokens in its longest reply."),
        reasoning: z.boolean().optional().describe("It can think before it answers."),
        images: z.boolean().optional().describe("It takes images."),
        cacheSeconds: z.number().positive().optional().describe("How long the provider keeps a prompt cache."),
        cost: ratesSchema
          .extend({
            tiers: z
              .array(ratesSchema.extend({ inputTokensAbove: z.int().positive() }))
              .optional()
              .describe("Other prices, for a call whose prompt is longer than so many tokens."),
          })
          .optional()
          .describe("US dollars per million tokens."),
      }),
    )
    .optional(),
});

const withSidekick = z.boolean().optional().describe("Give it to the sidekick too.");
const mcpServerSchema = z.union([
  z.object({
    url: z.url().describe("The address of a running server."),
    type: oneOf("http", "sse").optional(),
    headers: z.record(z.string(), z.string()).optional().describe("Headers sent with each request."),
    sidekick: withSidekick,
  }),
  agentSchema.pick({ args: true, env: true }).extend({ command, sidekick: withSidekick }),
]);

const prefixes = z.array(z.string().trim().min(1)).default([]);

export const PERMISSION_MEANINGS: Record<(typeof PERMISSION_MODES)[number], string> = {
  ask: "Read inside the workspace. Every edit and command asks.",
  edits:
    "Read inside the workspace, and make edits there that Restore can undo. Every command asks, unless a rule covers it.",
  auto: "Those edits, and commands in a sandbox. Where there is none, commands that provably only read the workspace.",
  all: "Anything but what a deny rule forbids: no command or edit asks, and there is no sandbox.",
};

const permissionSchemas = {
  permissions: choice(PERMISSION_MEANINGS).default("auto").meta({
    description: "What agents may do without asking. [Manage Permission Rules](command:fusion.permissionRules)",
  }),
  commands: z
    .strictObject({
      allow: prefixes.describe("Commands that start with these words run without asking."),
      deny: prefixes.describe("Commands that start with these words never run, whatever the mode."),
    })
    .prefault({})
    .meta({
      description:
        'Command prefixes, by whole words: `{"allow": ["npm run"], "deny": ["git push"]}`. Each part of a command must be covered, and a deny rule wins.',
      default: {},
    }),
};

const tableOf = <Entry extends z.ZodType>(entry: Entry) => z.record(z.string(), entry).meta({ default: {} });

const tableSchemas = {
  agents: tableOf(agentSchema).meta({
    description:
      "Programs that speak the Agent Client Protocol, by name. A known name overrides only the fields given.",
  }),
  providers: tableOf(providerSchema).meta({
    description:
      "Model servers for the built-in agent, by name. Keys never go here. [Set Up Provider](command:fusion.setUpProvider)",
  }),
  mcpServers: tableOf(mcpServerSchema).meta({
    description: "Your own MCP servers, by name: a `command` to start, or a `url` to reach.",
  }),
};

/** Only the editor has these, and it reads them itself. */
const editorSchemas = {
  trace: z.boolean().default(false).meta({
    description:
      "Write the messages between Fusion and its agents to the log. They hold your prompts and code. [Show Log](command:fusion.showLog)",
  }),
};

const valueSchemas = { ...chatSchemas, ...handoffSchemas, ...permissionSchemas };

/**
 * The sections of the editor's settings page, in order; `npm run manifest` writes them to package.json.
 * A description is Markdown. A workspace can set only a setting whose `scope` is "window".
 */
export const SETTING_SECTIONS: Record<string, Record<string, z.ZodType>> = {
  Pair: { ...chatSchemas, ...handoffSchemas },
  Permissions: permissionSchemas,
  "Agents and Providers": { ...tableSchemas, ...editorSchemas },
};

export type ChatSettings = z.output<z.ZodObject<typeof chatSchemas>>;
export type SettingKey = keyof ChatSettings;
export type AgentConfig = z.output<typeof agentSchema>;
export type ProviderConfig = z.output<typeof providerSchema>;
export type McpServerConfig = z.output<typeof mcpServerSchema>;

/** All settings, keyed without the `fusion.` prefix. */
export type Config = z.output<z.ZodObject<typeof valueSchemas & typeof tableSchemas>>;

export const SETTING_KEYS = Object.keys(chatSchemas) as SettingKey[];
export const CONFIG_KEYS = Object.keys({ ...valueSchemas, ...tableSchemas }) as (keyof Config)[];

function explain(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : message)).join("; ");
}

/** A slip elsewhere in the setting must not lift what the user has forbidden. */
function denyRulesIn(commands: unknown): string[] {
  const given = Object.entries(commands ?? {}).flatMap(([key, rules]) => (key.toLowerCase() === "deny" ? rules : []));
  return given.flatMap((rule) => prefixes.unwrap().element.safeParse(rule).data ?? []);
}

/** An invalid value takes its default, and an invalid table entry is left out; `warn` hears of each. */
export function readConfig(get: (key: keyof Config) => unknown, warn: (message: string) => void): Config {
  const config: Record<string, unknown> = {};
  for (const [key, schema] of Object.entries(valueSchemas)) {
    const result = schema.safeParse(get(key as keyof Config));
    if (!result.success)
      warn(
        `fusion.${key} is invalid (${explain(result.error)}), so ${key === "commands" ? "only its deny rules are" : "its default is"} used.`,
      );
    config[key] = result.success ? result.data : schema.parse(undefined);
  }
  config.commands = { ...(config.commands as object), deny: denyRulesIn(get("commands")) };
  for (const [key, schema] of Object.entries(tableSchemas)) {
    const table = z.record(z.string(), z.unknown()).safeParse(get(key as keyof Config) ?? {});
    if (!table.success) warn(`fusion.${key} is invalid (${explain(table.error)}), so it is ignored.`);
    const entries = Object.entries(table.data ?? {}).flatMap(([name, value]) => {
      const result = schema.valueType.safeParse(value);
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
