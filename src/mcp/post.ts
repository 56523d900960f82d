import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

// Importing `node:http` would also load all of `fetch`.
const { Agent, request } = process.getBuiltinModule("node:http");

/** With its own HTTP agent, a request never goes through a proxy that the environment names. */
const agent = new Agent({ keepAlive: true });

/**
 * Sends one JSON-RPC message to Fusion's MCP server and yields each message of the answer, as JSON.
 * It uses `node:http` because `fetch` loads slowly and has time limits of its own.
 */
export async function* postMessage(
  server: { url: string; headers: Record<string, string> },
  json: string,
  signal?: AbortSignal,
): AsyncGenerator<string> {
  const headers = {
    ...server.headers,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const sent = request(server.url, { method: "POST", headers, agent, signal }).end(json);
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  // From here on, a failure also shows on the response.
  sent.on("error", () => {});
  if (response.headers["content-type"]?.startsWith("text/event-stream")) {
    for await (const line of createInterface({ input: response })) {
      if (line.startsWith("data: {")) yield line.slice("data: ".length);
    }
    return;
  }
  const body = await text(response);
  if ((response.statusCode ?? 0) >= 300) throw new Error(`HTTP ${response.statusCode}: ${body}`);
  if (body) yield body;
}
