import { z } from "zod";
import {
  discoverServers,
  inspectServer,
  isFree,
  type LocalServer,
  usualPorts,
} from "../../builtin/models/local-servers.ts";
import { isChatModel } from "../../builtin/models/server-kinds.ts";
import type { ProviderConfig } from "../../fusion/model/settings.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { unlessAborted } from "../../fusion/util/promises.ts";

const TIMEOUT_MS = 10_000;
/** Some other program may hold one of the ports and never answer, and the user is waiting. */
const DISCOVERY_MS = 1500;

const size = z.int().positive().optional().catch(undefined);
/** Gateways each have their own name for the context window. */
const listSchema = z.object({
  data: z
    .array(z.object({ id: z.string().min(1), max_model_len: size, max_context_length: size, context_length: size }))
    .nullable(),
});

export type ServerModels = NonNullable<ProviderConfig["models"]>;

/** The servers on this machine that have a model to offer. */
export async function runningServers(): Promise<LocalServer[]> {
  const late = AbortSignal.timeout(DISCOVERY_MS);
  const found = await Promise.all(usualPorts().map((port) => unlessAborted(discoverServers([port]), late)));
  return found.flatMap((servers = []) => servers).filter(({ models }) => models.length > 0);
}

/** The base address of an OpenAI-compatible server, from however much of it the user typed. */
export function toBaseUrl(typed: string): string | undefined {
  const url = URL.parse(typed.includes("://") ? typed.trim() : `http://${typed.trim()}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  return url.origin + (url.pathname.replace(/\/(?:models|chat\/completions)?\/*$/, "") || "/v1");
}

/**
 * The chat models that a server lists, or `"needs-key"`. Any other failure throws its cause. A local server's come without
 * a window, which the agent reads at each prompt.
 */
export async function listServerModels(baseUrl: string, key?: string): Promise<ServerModels | "needs-key"> {
  const url = `${baseUrl}/models`;
  const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error) => {
    throw new Error(`Could not reach ${url} (${error.cause?.code ?? messageOf(error)}). Is the server running?`);
  });
  if (response.status === 401 || response.status === 403) return "needs-key";
  const { data: list } = listSchema.safeParse(await response.json().catch(() => undefined));
  if (!list)
    throw new Error(`${url} answered ${response.status} without a list of models. Is that the server's address?`);
  const local = await inspectServer(baseUrl, { key });
  if (local?.models.length)
    return local.models.map((model) => ({
      id: model.id,
      ...(isFree(local, model) && { cost: { input: 0, output: 0 } }),
    }));
  const models = (list.data ?? [])
    .filter(({ id }) => isChatModel(id))
    .map(({ id, max_model_len, max_context_length, context_length }) => ({
      id,
      contextWindow: max_model_len ?? context_length ?? max_context_length,
    }));
  if (models.length === 0) throw new Error(`${url} lists no chat models. Load one first.`);
  return models;
}
