import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import type { UserMessage } from "@earendil-works/pi-ai";
import { z } from "zod";
import { ROLES } from "../fusion/model/roles.ts";
import type { ProviderConfig } from "../fusion/model/settings.ts";

/** The host has checked each provider's settings already. */
const provider = z.custom<ProviderConfig>((value) => typeof value === "object" && value !== null);
const signIn = z.looseObject({ access: z.string(), refresh: z.string(), expires: z.number() });

export const accessSchema = z.object({
  providers: z.record(z.string(), provider),
  keys: z.record(z.string(), z.string()),
  signIns: z.record(z.string(), signIn).optional(),
});

const settingsSchema = accessSchema.extend({
  model: z.string().nullable(),
  thinking: z.string(),
  slowTier: z.boolean().optional(),
});

export const sessionSchema = settingsSchema.extend({
  role: z.enum(ROLES),
  instructions: z.string(),
  contextDir: z.string().optional(),
  from: z.object({ contextDir: z.string(), at: z.string().optional() }).optional(),
});

export const inheritedSchema = z
  .object({
    env: z.record(z.string(), z.string()),
    proxy: z.object({ url: z.string(), except: z.array(z.string()) }).optional(),
  })
  .default({ env: {} });

export const examSchema = z.object({
  request: sessionSchema.pick({ model: true, role: true }).extend({ answerTokens: z.int().positive().optional() }),
  inherited: inheritedSchema,
});

export const inSession = z.object({ sessionId: z.string() });

export const serversSchema = inSession.extend({ mcpServers: z.array(z.custom<McpServer>()) });

/** Access comes whole, so keys without sign-ins mean that there are no sign-ins any more. */
export const configureSchema = settingsSchema
  .partial()
  .extend(inSession.shape)
  .transform((change) => (change.keys ? { signIns: {}, ...change } : change));

const block = z.union([
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), mimeType: z.string(), data: z.string() }),
  z
    .object({ type: z.literal("resource_link"), uri: z.string() })
    .transform(({ uri }) => ({ type: "text" as const, text: uri })),
]);

export const promptSchema: z.ZodType<UserMessage["content"]> = z.array(block);
export const steeringSchema = inSession.extend({ id: z.string(), prompt: promptSchema });
