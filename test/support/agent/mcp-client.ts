import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { postMessage } from "../../../src/mcp/post.ts";
import type { Json } from "./messages.ts";

/** Resolves with the response, or with nothing for a notification. */
type Exchange = (message: Json, signal?: AbortSignal) => Promise<Json>;

export type McpRequest = (method: string, params?: object, signal?: AbortSignal) => Promise<Json>;

const tableOf = (pairs: { name: string; value: string }[] = []): Record<string, string> =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

/** Connects to a server as `session/new` describes it. An abort drops the HTTP connection, or cancels over stdio. */
export async function connectMcp(server: Json): Promise<McpRequest> {
  const exchange = server.url ? overHttp(server) : overStdio(server);
  let nextId = 1;
  const request: McpRequest = async (method, params, signal) => {
    const response = await exchange({ jsonrpc: "2.0", id: nextId++, method, params }, signal);
    if (!response?.result) throw new Error(response?.error.message ?? "The MCP server sent no response.");
    return response.result;
  };
  const clientInfo = { name: "scripted-agent", version: "1" };
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  await exchange({ jsonrpc: "2.0", method: "notifications/initialized" });
  return request;
}

function overHttp({ url, headers }: Json): Exchange {
  return async (message, signal) => {
    let last: string | undefined;
    for await (last of postMessage({ url, headers: tableOf(headers) }, JSON.stringify(message), signal));
    return last && JSON.parse(last);
  };
}

/** The server gets the declared environment and nothing else. */
function overStdio({ command, args, env }: Json): Exchange {
  const child = spawn(command, args, { env: tableOf(env), stdio: ["pipe", "pipe", "inherit"] });
  const pending = new Map<number, (response: Json) => void>();
  const write = (message: object) => child.stdin.write(`${JSON.stringify(message)}\n`);
  createInterface({ input: child.stdout }).on("line", (line) => {
    const response = JSON.parse(line);
    pending.get(response.id)?.(response);
    pending.delete(response.id);
  });
  child.on("close", (code) => {
    for (const settle of pending.values()) settle({ error: { message: `The MCP server exited with code ${code}.` } });
  });
  return (message, signal) =>
    new Promise((resolve, reject) => {
      write(message);
      if (message.id === undefined) return resolve(undefined);
      pending.set(message.id, resolve);
      signal?.addEventListener("abort", () => {
        if (!pending.delete(message.id)) return;
        write({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: message.id } });
        reject(signal.reason);
      });
    });
}
