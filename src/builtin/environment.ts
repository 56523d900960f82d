import { PI_PROVIDERS } from "./models/defaults.ts";
import { fetchThroughProxy, findEnvKeys } from "./pi.ts";
import type { Inherited, ModelAccess, ProxySettings } from "./protocol.ts";

/** As the host has it, before the agent changed anything for its own use. */
const inherited = { ...process.env };

const ALWAYS_WITHHELD = [
  "ELECTRON_RUN_AS_NODE",
  "TYPESAFE_API_KEY",
  "AWS_BEARER_TOKEN_BEDROCK",
  "AWS_ACCESS_KEY_ID",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
];
/** Local servers take placeholder keys such as "1" or "ollama", which other variables may equal by chance. */
export const SHORTEST_SECRET = 12;

/** The environment of commands and MCP servers: the user's own, less every model provider's key. */
export function childEnvironment(access: ModelAccess): Record<string, string> {
  const names = [
    ...ALWAYS_WITHHELD,
    ...Object.keys(PI_PROVIDERS).flatMap((id) => findEnvKeys(id) ?? []),
    ...Object.values(access.providers).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []),
  ];
  const withheld = new Set(names.map((name) => name.toUpperCase()));
  const secrets = new Set([...Object.values(access.keys), ...names.map((name) => process.env[name])]);
  const isKey = (name: string, value: string): boolean =>
    withheld.has(name.toUpperCase()) || (value.length >= SHORTEST_SECRET && secrets.has(value));
  return Object.fromEntries(
    Object.entries(inherited).flatMap(([name, value = ""]) => (isKey(name, value) ? [] : [[name, value]])),
  );
}

/** Requests follow the user's proxy, except to this machine, where the lead's tools and local models are. */
async function followProxy(proxy: ProxySettings | undefined): Promise<void> {
  if (proxy) Object.assign(process.env, { http_proxy: proxy.url, https_proxy: proxy.url });
  if (!Object.entries(process.env).some(([name, value]) => value && /^https?_proxy$/i.test(name))) return;
  const direct = proxy?.except.join(",") || (inherited.no_proxy ?? inherited.NO_PROXY ?? "");
  process.env.no_proxy = direct === "*" ? direct : `${direct},localhost,127.0.0.1,[::1]`;
  await fetchThroughProxy();
}

/** Takes on the host's environment. Unlike the one that a process starts with, it shows in no list of processes. */
export async function inherit({ env, proxy }: Inherited): Promise<void> {
  Object.assign(inherited, env);
  Object.assign(process.env, env);
  await followProxy(proxy);
}
