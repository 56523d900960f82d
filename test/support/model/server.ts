import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { describeRequest } from "./request.ts";
import { type Meter, respond, sendJson } from "./respond.ts";
import { PRICES } from "./settings.ts";
import type { ModelRequest, RequestKind, Script } from "./types.ts";
import { anthropic } from "./wire/anthropic.ts";
import { chat } from "./wire/chat.ts";
import { gemini } from "./wire/gemini.ts";
import { responses } from "./wire/responses.ts";

export { call, type Step, steps } from "./script.ts";
export { PRICES, scriptedConfig, scriptedSettings } from "./settings.ts";
export type { ModelRequest, Reply, Script, Usage } from "./types.ts";

export interface ModelServer {
  /** `http://127.0.0.1:PORT`, with no path. */
  url: string;
  /** Every request in the order of arrival, side requests included. */
  requests: ModelRequest[];
  /** What the script threw, such as a failed assertion. The client got each as status 400. */
  errors: unknown[];
  /** The requests that reached the script, for one model or for all. */
  turns(model?: string): ModelRequest[];
  /** The first request that matches, whether it has already arrived or not. */
  waitFor(match: (request: ModelRequest) => boolean): Promise<ModelRequest>;
  /** Replaces the script. */
  use(script: Script): void;
  close(): Promise<void>;
}

/** The JSON for a path and its query, or nothing to leave it to the usual routes. */
export type Route = (url: string) => object | undefined;

export interface ModelServerOptions {
  route?: Route;
  /** Answers for requests that an agent makes by itself. */
  side?: Partial<Record<Exclude<RequestKind, "turn">, Script>>;
  /** The default counts four characters as a token, and caches nothing. */
  meter?: Meter;
  port?: number;
}

const WIRES = [anthropic, chat, responses, gemini];

const SIDE_ANSWERS = {
  title: () => '{"title":"Scripted chat"}',
  summary: () => "Scripted summary of the conversation so far.",
  "keep-alive": () => ".",
};

const roughTokens = (content: string): number => Math.ceil(content.length / 4);
const roughMeter: Meter = (request) => (output) => ({
  input: roughTokens(request.raw),
  output: roughTokens(output),
  cacheRead: 0,
  cacheWrite: 0,
});

/** Serves `script` on loopback as a model provider, in the Anthropic, OpenAI and Gemini wire formats at once. */
export async function startModelServer(script: Script, options: ModelServerOptions = {}): Promise<ModelServer> {
  const scripts: Record<RequestKind, Script> = { turn: script, ...SIDE_ANSWERS, ...options.side };
  const requests: ModelRequest[] = [];
  const errors: unknown[] = [];
  const arrivals = new EventEmitter().setMaxListeners(0);

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const routed = options.route?.(incoming.url ?? "");
    if (routed) return sendJson(response, 200, routed);
    const [path = ""] = (incoming.url ?? "").split("?");
    if (path.endsWith("/models")) {
      return sendJson(response, 200, {
        object: "list",
        data: Object.keys(PRICES).map((id) => ({ id, object: "model" })),
      });
    }
    const wire = WIRES.find(({ route }) => route.test(path));
    if (!wire || incoming.method !== "POST") return sendJson(response, 404, chat.error(404, `No such route: ${path}`));

    const hangUp = new AbortController();
    response.on("close", () => response.writableEnded || hangUp.abort());
    try {
      const raw = await text(incoming);
      const receivedAt = performance.now();
      const body = JSON.parse(raw);
      const parsed = wire.parse(body, path);
      const request: ModelRequest = {
        ...describeRequest(parsed),
        format: wire.format,
        headers: incoming.headers,
        signal: hangUp.signal,
        path,
        raw,
        body,
        receivedAt,
      };
      requests.push(request);
      arrivals.emit("request");
      const reply = await scripts[request.kind](request);
      const exchange = { wire, request, response, tools: parsed.tools };
      await respond(exchange, typeof reply === "string" ? { text: reply } : reply, options.meter ?? roughMeter);
    } catch (error) {
      if (hangUp.signal.aborted) return;
      errors.push(error);
      if (response.headersSent) response.destroy();
      else sendJson(response, 400, wire.error(400, `The scripted model failed. ${error}`));
    }
  }

  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => void handle(incoming, response));
  await once(server.listen(options.port ?? 0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    errors,
    turns: (model) =>
      requests.filter((request) => request.kind === "turn" && request.model === (model ?? request.model)),
    async waitFor(match) {
      for (;;) {
        const found = requests.find(match);
        if (found) return found;
        await once(arrivals, "request");
      }
    },
    use(next) {
      scripts.turn = next;
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
