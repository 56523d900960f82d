import { fetch, type RequestInit as UndiciInit } from "undici";
import { directHosts, trustSystemCertificates } from "../builtin/environment.ts";
import { proxyDispatcher } from "../builtin/proxy.ts";

const dispatcher = proxyDispatcher({ proxyTunnel: true, noProxy: directHosts() });

/** Follows the proxy variables and trusts the system's certificates, as the editor and the built-in agent do. */
export async function fetchAsUser(url: string | URL, init?: RequestInit): Promise<Response> {
  trustSystemCertificates(String(url));
  return (await fetch(url, { ...(init as UndiciInit), dispatcher })) as Response;
}
