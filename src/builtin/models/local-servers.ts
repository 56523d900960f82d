import { isIP } from "node:net";
import { isLocalAddress } from "../../system/local-addresses.ts";
import { type Ask, isChatModel, isSameModel, SERVER_KINDS, type ServedModel, type ServerKind } from "./server-kinds.ts";

/** The prompt and the tools take about a third of this. */
export const SMALLEST_WINDOW = 8000;
const LIST_MS = 5000;
const LOAD_MS = 300_000;

/** A running Ollama, LM Studio, llama.cpp or vLLM. */
export interface LocalServer {
  kind: ServerKind;
  /** For `fusion.providers`. */
  baseUrl: string;
  models: ServedModel[];
}

export interface Contact {
  key?: string | undefined;
  signal?: AbortSignal | undefined;
}

function askerOf(baseUrl: string, { key, signal }: Contact, timeoutMs: number): Ask {
  const root = baseUrl.replace(/(?:\/v1)?\/*$/, "");
  return async (path, body) => {
    const response = await fetch(root + path, {
      headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
      signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]),
      redirect: "manual",
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    const text = await response.text();
    return response.ok ? JSON.parse(text) : undefined;
  };
}

/** What runs at an address, if it is one of the known kinds. It loads no model. */
export async function inspectServer(baseUrl: string, contact: Contact = {}): Promise<LocalServer | undefined> {
  const ask = askerOf(baseUrl, contact, LIST_MS);
  const tries = SERVER_KINDS.map(async (kind) => {
    const models = await kind.list(ask);
    return { kind, baseUrl, models: models.filter(({ id }) => isChatModel(id)) };
  });
  return Promise.any(tries).catch(() => undefined);
}

/** The kinds' own ports on this machine, or those that FUSION_LOCAL_PORTS lists. */
export function usualPorts(env: Record<string, string | undefined> = process.env): number[] {
  const listed = env.FUSION_LOCAL_PORTS;
  return listed === undefined ? SERVER_KINDS.map(({ port }) => port) : (listed.match(/\d+/g) ?? []).map(Number);
}

/** The servers that are up on this machine. */
export async function discoverServers(ports: number[] = usualPorts()): Promise<LocalServer[]> {
  const found = await Promise.all(ports.map((port) => inspectServer(`http://127.0.0.1:${port}/v1`)));
  return found.filter((server) => server !== undefined);
}

/** A model with the window that requests will get. Ollama and llama.cpp load it to tell, which may take minutes. */
export async function loadModel(server: LocalServer, id: string, contact: Contact = {}): Promise<ServedModel> {
  const listed = server.models.find((model) => isSameModel(model.id, id)) ?? { id };
  if (listed.remote) return listed;
  const window = await server.kind.load?.(askerOf(server.baseUrl, contact, LOAD_MS), id).catch(() => undefined);
  return { ...listed, window: window ?? listed.window };
}

/** Why the agent cannot work with a model as it is loaded, and how to mend that. */
export function windowProblem({ kind }: LocalServer, { id, window, largestWindow }: ServedModel): string | undefined {
  const tokens = window ?? largestWindow;
  if (tokens === undefined || tokens >= SMALLEST_WINDOW) return undefined;
  const [has, needs] = [tokens, SMALLEST_WINDOW].map((count) => count.toLocaleString("en-US"));
  const fix = (largestWindow ?? SMALLEST_WINDOW) < SMALLEST_WINDOW ? "Choose a model that holds more" : kind.raise;
  return `${kind.name} gives ${id} a context window of ${has} tokens, and the agent needs at least ${needs}. ${fix}.`;
}

function isOwnHost(hostname: string): boolean {
  const address = hostname.replace(/^\[|\]$/g, "");
  return isIP(address)
    ? isLocalAddress(address)
    : /^[^.]+$|\.(?:localhost|local|lan|internal|home\.arpa|ts\.net)$/.test(hostname);
}

/** Nobody bills for a model that runs on the user's own machine or network. Paid services run vLLM too. */
export function isFree({ baseUrl }: LocalServer, { remote }: ServedModel): boolean {
  return !remote && isOwnHost(new URL(baseUrl).hostname);
}
