import { EventEmitter } from "node:events";
import type { AuthProvider } from "@earendil-works/pi-mcp";
import { McpHttpError, type McpTransport, parseJsonRpcMessage } from "@earendil-works/pi-mcp";
import { EventSourceParserStream } from "eventsource-parser/stream";

const LARGEST_EVENT = 16 * 2 ** 20;

/** MCP's older HTTP transport, which pi-mcp lacks: one event stream down, and a POST for each message up. */
export class SseTransport implements McpTransport {
  private readonly url: URL;
  private readonly headers: Record<string, string>;
  private readonly auth: AuthProvider | undefined;
  private readonly events = new EventEmitter();
  private readonly closing = new AbortController();
  /** Where messages go. The stream's first event names it. */
  private readonly endpoint = Promise.withResolvers<URL>();

  constructor(url: string, headers: Record<string, string>, auth: AuthProvider | undefined) {
    this.url = new URL(url);
    this.headers = headers;
    this.auth = auth;
  }

  async start(): Promise<void> {
    this.endpoint.promise.catch(() => undefined);
    void this.listen()
      .catch((error) => this.endpoint.reject(error))
      // The request that waits for the endpoint must fail first, since it has the cause.
      .then(() => setImmediate(() => this.close()));
  }

  async send(message: object): Promise<void> {
    const response = await this.fetch(await this.endpoint.promise, JSON.stringify(message));
    await response.body?.cancel();
  }

  async close(): Promise<void> {
    if (this.closing.signal.aborted) return;
    this.closing.abort();
    this.events.emit("close");
  }

  onMessage: McpTransport["onMessage"] = (listener) => this.on("message", listener);
  onClose: McpTransport["onClose"] = (listener) => this.on("close", listener);
  onError: McpTransport["onError"] = () => () => {};

  private on(name: string, listener: Parameters<EventEmitter["on"]>[1]): () => void {
    this.events.on(name, listener);
    return () => this.events.off(name, listener);
  }

  private async listen(): Promise<void> {
    const { body } = await this.fetch(this.url);
    const parser = new EventSourceParserStream({ maxBufferSize: LARGEST_EVENT });
    for await (const { event = "message", data } of body?.pipeThrough(new TextDecoderStream()).pipeThrough(parser) ??
      []) {
      if (event === "message") this.events.emit("message", parseJsonRpcMessage(JSON.parse(data)));
      if (event !== "endpoint") continue;
      const endpoint = new URL(data, this.url);
      if (endpoint.origin !== this.url.origin) throw new Error("it wants its messages sent to another host");
      this.endpoint.resolve(endpoint);
    }
    throw new Error("it does not speak SSE");
  }

  private async fetch(url: URL, body?: string, isRetry = false): Promise<Response> {
    const token = await this.auth?.token();
    const headers = new Headers(this.headers);
    if (body) headers.set("content-type", "application/json");
    else headers.set("accept", "text/event-stream");
    if (token) headers.set("authorization", `Bearer ${token}`);
    const response = await fetch(url, { method: body ? "POST" : "GET", headers, body, signal: this.closing.signal });
    if (response.ok) return response;
    await response.body?.cancel();
    if (response.status !== 401 || isRetry || !this.auth?.onUnauthorized)
      throw new McpHttpError(response.status, `MCP HTTP request failed with status ${response.status}`);
    await this.auth.onUnauthorized({ response, serverUrl: this.url, fetch, token });
    return this.fetch(url, body, true);
  }
}
