import { randomBytes } from "node:crypto";
import type { Server } from "node:http";
import { isLoopback } from "./hosts.ts";
import {
  canonicalizeHost,
  createHttpProxyServer,
  createResolvedAddressGuard,
  generateProxyEnvVars,
  matchesDomainPatternWithPort,
  resolveParentProxy,
} from "./library.ts";

const MOST_BLOCKED = 20;

/** What one command, with all that it starts, may reach. */
export interface Pass {
  env: Record<string, string>;
  /** The hosts that it has tried in vain. */
  blocked: Set<string>;
}

/** The only way out of the sandbox. A command names itself to it by a random user name in its proxy variables. */
export class HostProxy {
  readonly server: Server;
  readonly #token = randomBytes(16).toString("hex");
  readonly #passes = new Map<string, { hosts: string[]; blocked: Set<string> }>();

  constructor() {
    this.server = createHttpProxyServer({
      proxyAuthToken: this.#token,
      parentProxy: resolveParentProxy(),
      filter: (port, host, _socket, id = "") => this.#admits(id, canonicalizeHost(host) ?? host, port),
      // An allowed name must not lead to this machine.
      lookupFor: (port) => createResolvedAddressGuard().lookupFor(port),
    }).unref();
  }

  issue(hosts: string[], proxyPort: number): Pass {
    const id = randomBytes(18).toString("hex");
    const blocked = new Set<string>();
    this.#passes.set(id, { hosts, blocked });
    const variables = generateProxyEnvVars(proxyPort, undefined, undefined, this.#token, true, id);
    // Loopback is the sandbox's own, unless the command was given a server on the user's.
    const direct = hosts.some(isLoopback) ? "" : "localhost,127.0.0.1,::1,0.0.0.0";
    const env = Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s)));
    const forFetch = hosts.length > 0 && { NODE_USE_ENV_PROXY: "1" };
    return { env: { ...env, ...forFetch, NO_PROXY: direct, no_proxy: direct }, blocked };
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  #admits(id: string, host: string, port: number): boolean {
    const pass = this.#passes.get(id);
    if (pass?.hosts.some((allowed) => matchesDomainPatternWithPort(host, port, allowed))) return true;
    const name = host.includes(":") ? `[${host}]` : host;
    if (pass && pass.blocked.size < MOST_BLOCKED) pass.blocked.add([80, 443].includes(port) ? name : `${name}:${port}`);
    return false;
  }
}
