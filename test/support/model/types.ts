import type { IncomingHttpHeaders } from "node:http";

export type WireFormat = "anthropic" | "chat" | "responses" | "gemini";

/** `input` counts uncached tokens only, whichever format carries it. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that went to Anthropic's one-hour tier. */
  cacheWriteLong?: number;
}

export interface ToolCall {
  /** In a reply: the plain name, such as `sidekick` or `bash`. In a request: the name on the wire. */
  name: string;
  /** A string is sent as it is, for malformed arguments and for tools that take free text. */
  args?: object | string;
  id?: string;
}

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  calls?: ToolCall[];
  /** The call that a `tool` message answers. */
  callId?: string;
  images?: number;
}

export interface DeclaredTool {
  name: string;
  namespace?: string;
  /** It takes free text, not JSON. */
  freeform?: boolean;
}

/** What a wire format reads from a body. */
export interface Parsed {
  model: string;
  system: string;
  tools: DeclaredTool[];
  messages: Message[];
  stream: boolean;
  maxTokens?: number;
}

/** Only a `turn` reaches the script. */
export type RequestKind = "turn" | "title" | "summary" | "keep-alive";

export interface ModelRequest extends Omit<Parsed, "tools"> {
  format: WireFormat;
  kind: RequestKind;
  tools: string[];
  /** The system prompt and every message, with the arguments of calls. */
  text: string;
  /** What follows the last assistant message: the user's new words, or the results of the last calls. */
  latest: string;
  path: string;
  headers: IncomingHttpHeaders;
  raw: string;
  body: Record<string, unknown>;
  /** `performance.now()` when the body had arrived, and when the reply's last byte was written. */
  receivedAt: number;
  finishedAt?: number;
  /** What was sent back. Absent until the reply is complete, and after a fault. */
  usage?: Usage;
  /** Aborts when the client hangs up early. */
  signal: AbortSignal;
}

export type Fault =
  | { kind: "status"; status: number; message?: string; headers?: Record<string, string> }
  /** The reply's text is sent, and then the connection drops. */
  | { kind: "cut" }
  /** The reply's text is sent, and then nothing more. */
  | { kind: "stall" }
  /** The provider's own refusal of a request that is longer than the context window. */
  | { kind: "overflow" }
  /** These pieces are the body, whatever the wire format. */
  | { kind: "raw"; body: Iterable<string> | AsyncIterable<string>; status?: number; type?: string };

export interface Reply {
  text?: string | Iterable<string> | AsyncIterable<string>;
  /** Characters in each chunk of a string `text`, and the pause before each. The default is one chunk. */
  chunkSize?: number;
  paceMs?: number;
  thinking?: string;
  calls?: ToolCall[];
  /** Replaces the metered counts. */
  usage?: Partial<Usage>;
  /** Nothing is sent until this settles. */
  hold?: Promise<unknown>;
  fault?: Fault;
}

export type Script = (request: ModelRequest) => Reply | string | Promise<Reply | string>;

/** A reply, ready for a wire format. */
export interface Answer {
  id: string;
  model: string;
  /** As the request asked for it. */
  serviceTier?: unknown;
  thinking?: string;
  text: AsyncIterable<string>;
  calls: (DeclaredTool & { id: string; args: string })[];
  /** Its `output` is final once `text` has ended. */
  usage(): Usage;
}

export interface ServerEvent {
  event?: string;
  data: object | string;
}

export interface Wire {
  format: WireFormat;
  route: RegExp;
  parse(body: unknown, path: string): Parsed;
  stream(answer: Answer): AsyncIterable<ServerEvent>;
  /** The body for a client that does not stream. */
  whole(answer: Answer, text: string): object;
  error(status: number, message: string): object;
  overflowMessage: string;
}
