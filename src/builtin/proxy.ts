import type { EventEmitter } from "node:events";
import { Client, EnvHttpProxyAgent, install, Pool, setGlobalDispatcher } from "undici";

/** A connection that is cut in the middle of a body emits "error", which would end the process. The read fails too. */
function tolerant<Connection extends EventEmitter>(connection: Connection): Connection {
  return connection.on("error", () => {});
}

const client = (origin: string | URL, options: object): Client => tolerant(new Client(origin, options));
const pool = (origin: string | URL, options: object): Pool =>
  tolerant(new Pool(origin, { ...options, factory: client }));

/** Makes `fetch` follow the proxy variables of the environment. Undici is large, so import this file only on need. */
export function fetchThroughProxy(): void {
  const agent = new EnvHttpProxyAgent({
    allowH2: false,
    proxyTunnel: true,
    // A model may think for minutes before it answers.
    headersTimeout: 0,
    bodyTimeout: 0,
    // Node's default of 250 ms gives up on distant servers.
    connect: { autoSelectFamilyAttemptTimeout: 2000 },
    clientFactory: client,
    factory: pool,
  });
  setGlobalDispatcher(tolerant(agent));
  // Node's own `fetch` may not fit this version's dispatcher.
  install();
}
