import type { EventEmitter } from "node:events";
import type { LookupFunction } from "node:net";
import { Client, EnvHttpProxyAgent, install, Pool, setGlobalDispatcher } from "undici";

/** A connection that is cut in the middle of a body emits "error", which would end the process. The read fails too. */
function tolerant<Connection extends EventEmitter>(connection: Connection): Connection {
  return connection.on("error", () => {});
}

const client = (origin: string | URL, options: object): Client => tolerant(new Client(origin, options));
const pool = (origin: string | URL, options: object): Pool =>
  tolerant(new Pool(origin, { ...options, factory: client }));

/** Follows the proxy variables of the environment. `lookup` resolves only the hosts that are reached directly. */
export function proxyDispatcher({
  proxyTunnel,
  lookup,
  noProxy,
}: {
  proxyTunnel: boolean;
  lookup?: LookupFunction;
  noProxy?: string;
}): EnvHttpProxyAgent {
  const agent = new EnvHttpProxyAgent({
    allowH2: false,
    proxyTunnel,
    noProxy,
    // A model may think for minutes before it answers.
    headersTimeout: 0,
    bodyTimeout: 0,
    // Node's default of 250 ms gives up on distant servers.
    connect: { autoSelectFamilyAttemptTimeout: 2000, lookup },
    clientFactory: client,
    factory: pool,
  });
  return tolerant(agent);
}

/** Makes `fetch` follow the user's proxy. Undici is large, so import this file only on need. */
export function fetchThroughProxy(): void {
  setGlobalDispatcher(proxyDispatcher({ proxyTunnel: true }));
  // Node's own `fetch` may not fit this version's dispatcher.
  install();
}
