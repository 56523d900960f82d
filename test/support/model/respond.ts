import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { resolveTool } from "./request.ts";
import type { Answer, DeclaredTool, ModelRequest, Reply, Usage, Wire } from "./types.ts";

/** Decides the token counts of a reply. It is called as the reply begins, and its result with the output so far. */
export type Meter = (request: ModelRequest) => (output: string) => Usage;

export interface Exchange {
  wire: Wire;
  request: ModelRequest;
  tools: DeclaredTool[];
  response: ServerResponse;
}

export function sendJson(response: ServerResponse, status: number, body: object, headers: object = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

async function* chunksOf({ text = "", chunkSize, paceMs }: Reply, signal: AbortSignal): AsyncIterable<string> {
  const chunks = typeof text === "string" ? (text.match(new RegExp(`.{1,${chunkSize ?? ""}}`, "gsu")) ?? []) : text;
  for await (const chunk of chunks) {
    if (paceMs) await sleep(paceMs, undefined, { signal });
    signal.throwIfAborted();
    if (chunk) yield chunk;
  }
}

function answerOf({ request, tools, response }: Exchange, reply: Reply, meter: Meter): Answer {
  const id = randomBytes(8).toString("hex");
  const calls = (reply.calls ?? []).map(({ name, args = {}, id: callId }, index) => ({
    ...resolveTool(name, tools),
    id: callId ?? `call_${id}${index}`,
    args: typeof args === "string" ? args : JSON.stringify(args),
  }));
  const count = meter(request);
  let output = [reply.thinking ?? "", ...calls.map(({ name, args }) => name + args)].join("");

  async function* text(): AsyncIterable<string> {
    for await (const chunk of chunksOf(reply, request.signal)) {
      output += chunk;
      yield chunk;
    }
    if (!reply.fault) return;
    if (reply.fault.kind === "cut") response.socket?.destroySoon();
    if (!request.signal.aborted) await once(request.signal, "abort");
    request.signal.throwIfAborted();
  }

  const usage = (): Usage => ({ ...count(output), ...reply.usage });
  return {
    id,
    model: request.model,
    serviceTier: request.body.service_tier,
    thinking: reply.thinking,
    text: text(),
    calls,
    usage,
  };
}

/** Rejects when the client hangs up first. */
export async function respond(exchange: Exchange, reply: Reply, meter: Meter): Promise<void> {
  const { wire, request, response } = exchange;
  await reply.hold;
  request.signal.throwIfAborted();

  const { fault } = reply;
  if (fault?.kind === "overflow") return sendJson(response, 400, wire.error(400, wire.overflowMessage));
  if (fault?.kind === "status") {
    const body = wire.error(fault.status, fault.message ?? `Scripted error ${fault.status}`);
    return sendJson(response, fault.status, body, fault.headers);
  }
  if (fault?.kind === "raw") {
    response.writeHead(fault.status ?? 200, { "content-type": fault.type ?? "text/event-stream" });
    return pipeline(Readable.from(fault.body), response).catch(() => undefined);
  }

  const answer = answerOf(exchange, reply, meter);
  if (request.stream) {
    response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
    for await (const { event, data } of wire.stream(answer)) {
      const lines = `${event ? `event: ${event}\n` : ""}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;
      if (!response.write(lines)) await once(response, "drain", { signal: request.signal });
    }
    response.end();
  } else {
    sendJson(response, 200, wire.whole(answer, (await Array.fromAsync(answer.text)).join("")));
  }
  request.finishedAt = performance.now();
  request.usage = answer.usage();
}
