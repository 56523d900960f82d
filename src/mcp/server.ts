import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { LeadTools } from "../fusion/ports/agent.ts";
import { messageOf } from "../fusion/util/errors.ts";
import type { Handler } from "./handler.ts";

// Importing `node:http` would also load all of `fetch`, before the lead can start.
const { createServer } = process.getBuiltinModule("node:http");

export interface ToolServer {
  url: string;
  /** Sent as `Authorization: Bearer TOKEN`. Keep it out of command lines and logs. */
  token: string;
  /** Aborts the calls that still wait. */
  close(): Promise<void>;
}

const PROGRESS_MS = 10_000;
/** The MCP library is slow to load, so that happens once the lead's program has been started, while it boots. */
const LOAD_DELAY_MS = 15;

/** Serves one lead its three tools on loopback. A call may wait for as long as its caller stays connected. */
export async function serveTools(tools: LeadTools, progressMs = PROGRESS_MS): Promise<ToolServer> {
  const token = randomBytes(32).toString("base64url");
  let handler: Promise<Handler> | undefined;
  const load = (): Promise<Handler> => {
    handler ??= import("./handler.ts").then(
      ({ createHandler }) => createHandler(tools, token, progressMs),
      (error): Handler => ({
        handle: (_request, response) => void response.writeHead(500).end(messageOf(error)),
        close: async () => {},
      }),
    );
    return handler;
  };
  const http = createServer((request, response) => void load().then(({ handle }) => handle(request, response)));
  // Closing an idle connection would race with the client's next call on it.
  http.keepAliveTimeout = 0;
  await once(http.listen(0, "127.0.0.1"), "listening");
  const loading = setTimeout(() => void load(), LOAD_DELAY_MS);
  return {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`,
    token,
    async close() {
      clearTimeout(loading);
      const closed = new Promise((resolve) => http.close(resolve));
      http.closeAllConnections();
      await Promise.all([closed, (await handler)?.close()]);
    },
  };
}
