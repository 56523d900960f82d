import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { setImmediate } from "node:timers/promises";
import {
  localhostHostValidation,
  localhostOriginValidation,
  type NodeServerResponseLike,
  toNodeHandler,
} from "@modelcontextprotocol/node";
import { createMcpHandler, type RequestId, Server, type ServerContext } from "@modelcontextprotocol/server";
import type { LeadTools } from "../fusion/ports/agent.ts";
import { callTool, listTools } from "./tools.ts";

export interface Handler {
  handle(request: IncomingMessage, response: ServerResponse): void;
  close(): Promise<void>;
}

const MAX_REQUEST_BYTES = 32 * 1024 * 1024;

/** Checks each HTTP request and answers it as MCP. */
export function createHandler(tools: LeadTools, token: string, progressMs: number): Handler {
  const running = new Map<RequestId, AbortController>();
  const mcp = createMcpHandler(() => serverForOneRequest(tools, running, progressMs), {
    responseMode: "sse",
    keepAliveMs: progressMs,
    maxRequestBodySize: MAX_REQUEST_BYTES,
  });
  const respond = toNodeHandler(mcp, { maxRequestBodySize: MAX_REQUEST_BYTES });
  rehearse(mcp).catch(() => {});
  const guards = [localhostHostValidation(), localhostOriginValidation(), tokenValidation(token)];
  return {
    handle(request, response) {
      if (guards.every((passes) => passes(request, response))) void respond(request, withFlushedHeaders(response));
    },
    close() {
      for (const call of running.values()) call.abort();
      return mcp.close();
    },
  };
}

/** Warms the library up while the lead's program boots, since its first answer takes about 25 ms. */
async function rehearse(mcp: ReturnType<typeof createMcpHandler>): Promise<void> {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "tools/list" });
  await (await mcp.fetch(new Request("http://127.0.0.1/mcp", { method: "POST", headers, body }))).text();
}

/** A cancellation comes in a request of its own, so `running` is shared by all of them. */
function serverForOneRequest(tools: LeadTools, running: Map<RequestId, AbortController>, progressMs: number): Server {
  const server = new Server({ name: "fusion", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools: listTools(tools) }));
  server.setNotificationHandler("notifications/cancelled", ({ params: { requestId } }) => {
    if (requestId !== undefined) running.get(requestId)?.abort();
  });
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
    const call = new AbortController();
    const abort = (): void => call.abort();
    if (mcpReq.signal.aborted) abort();
    mcpReq.signal.addEventListener("abort", abort);
    running.set(mcpReq.id, call);
    const progress = reportProgress(mcpReq, progressMs);
    // The lead's text arrives over its stdout. Let that be read first, so that it is recorded before this call.
    await setImmediate();
    const { text, isError } = await callTool(tools, params.name, params.arguments, call.signal);
    clearInterval(progress);
    mcpReq.signal.removeEventListener("abort", abort);
    if (running.get(mcpReq.id) === call) running.delete(mcpReq.id);
    return { content: [{ type: "text", text }], ...(isError && { isError }) };
  });
  return server;
}

/** Most agents restart a call's time limit on each progress notification. */
function reportProgress(request: ServerContext["mcpReq"], everyMs: number): NodeJS.Timeout | undefined {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return setInterval(() => {
    const params = { progressToken, progress: ++progress };
    // This fails only once the caller has gone, which the call's signal already says.
    request.notify({ method: "notifications/progress", params }).catch(() => {});
  }, everyMs);
}

function tokenValidation(token: string): (request: IncomingMessage, response: ServerResponse) => boolean {
  const expected = Buffer.from(token);
  return (request, response) => {
    const given = Buffer.from(/^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "");
    if (given.length === expected.length && timingSafeEqual(given, expected)) return true;
    response.writeHead(401, { "content-type": "text/plain" }).end("This chat's bearer token is missing or wrong.");
    return false;
  };
}

/** Node holds headers back until the first event, and clients give up on headers far sooner than on a body. */
function withFlushedHeaders(response: ServerResponse): NodeServerResponseLike {
  return {
    writeHead: (status, headers) => response.writeHead(status, headers).flushHeaders(),
    write: (chunk) => response.write(chunk),
    end: () => response.end(),
    on: (event, listener) => response.on(event, listener),
    destroyed: response.destroyed,
  };
}
