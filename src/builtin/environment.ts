import tls from "node:tls";
import { withoutKeys } from "../system/process/environment.ts";
import type { Inherited, ModelAccess, ProxySettings } from "./protocol.ts";

/** As the host has it, before the agent changed anything for its own use. */
const inherited = { ...process.env };

/** The environment of the user's MCP servers. */
export function childEnvironment(access: ModelAccess): Record<string, string> {
  return withoutKeys(inherited, access);
}

let trustsSystem = false;

/**
 * Trusts the system's certificates too, as the editor does, so that a company's gateway or proxy is reached. Reading
 * them delays the first request, so it waits for an address that may need them. Returns whether they were added now.
 */
export function trustSystemCertificates(address: string): boolean {
  if (trustsSystem || address.startsWith("http:")) return false;
  trustsSystem = true;
  try {
    tls.setDefaultCACertificates([...tls.getCACertificates("default"), ...tls.getCACertificates("system")]);
  } catch (error) {
    console.error("The system's certificates could not be read:", error);
  }
  return true;
}

/** The hosts that no proxy is asked for: the user's, and this machine, where the lead's tools and local models are. */
export function directHosts(proxy?: ProxySettings): string {
  const direct = proxy?.except.join(",") || (inherited.no_proxy ?? inherited.NO_PROXY ?? "");
  return direct === "*" ? direct : `${direct},localhost,127.0.0.1,[::1]`;
}

async function followProxy(proxy: ProxySettings | undefined): Promise<void> {
  if (proxy) Object.assign(process.env, { http_proxy: proxy.url, https_proxy: proxy.url });
  if (!Object.entries(process.env).some(([name, value]) => value && /^https?_proxy$/i.test(name))) return;
  process.env.no_proxy = directHosts(proxy);
  (await import("./proxy.ts")).fetchThroughProxy();
}

/** Takes on the host's environment. Unlike the one that a process starts with, it shows in no list of processes. */
export async function inherit({ env, proxy }: Inherited): Promise<void> {
  Object.assign(inherited, env);
  Object.assign(process.env, env);
  await followProxy(proxy);
}
