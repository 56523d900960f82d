import { randomBytes } from "node:crypto";
import type {
  AssistantMessage,
  AssistantMessageEvent,
  Context,
  ProviderResponse,
  SimpleStreamOptions,
} from "@earendil-works/pi-ai";
import type { Spend } from "../../fusion/model/usage.ts";
import type { Peer } from "../peer.ts";
import { mendChatResponse } from "./chat-stream.ts";
import type { Endpoint } from "./directory.ts";
import { signGeminiCalls } from "./oddities.ts";
import { type Piece, ThinkSplitter, withThinkingApart } from "./think-tags.ts";
import { Watchdog } from "./watchdog.ts";

const SLOW_TIER_QUEUE_SECONDS = 900;

export interface ModelRequest {
  endpoint: Endpoint;
  context: Context;
  options: SimpleStreamOptions;
  onEvent?(event: AssistantMessageEvent): void;
}

export interface Attempt {
  message: AssistantMessage;
  /** `refusal` is the body of one, where the client may not pass it on. */
  response: (ProviderResponse & { refusal?: string }) | undefined;
}

function spendOf({ usage }: AssistantMessage, { rates }: Endpoint): Spend {
  const { input, output, cacheRead, cacheWrite, cost } = usage;
  const tokens = { input, output, cacheRead, cacheWrite };
  if (cost.totalFromProvider) return { ...tokens, cost: cost.total, basis: "reported" };
  return rates ? { ...tokens, cost: cost.total, basis: "estimated" } : { ...tokens, cost: null, basis: "unknown" };
}

/** Pi keeps 4,096 tokens of the window unused, which would leave a small local model no room to answer. */
function withSmallMargin(model: Endpoint["model"]): Endpoint["model"] {
  const excess = Math.max(0, 4096 - Math.ceil(model.contextWindow / 20));
  return { ...model, contextWindow: model.contextWindow + excess };
}

/** Results and the transcript find a call by its id, but some servers give none, or the same in every answer. */
function giveCallsIds(answer: AssistantMessage, { messages }: Context): void {
  const taken = new Set(["", ...messages.map((message) => (message.role === "toolResult" ? message.toolCallId : ""))]);
  for (const call of answer.content.filter((block) => block.type === "toolCall")) {
    // Mistral's chat template takes nine letters or digits and nothing else.
    if (taken.has(call.id)) call.id = randomBytes(5).toString("hex").slice(1);
    taken.add(call.id);
  }
}

/** Passes a stream's events on, with what is between think tags as reasoning. Returns whether there was output. */
async function relay(
  stream: AsyncIterable<AssistantMessageEvent>,
  { onEvent }: ModelRequest,
  watchdog: Watchdog,
): Promise<boolean> {
  let began = false;
  let splitter = new ThinkSplitter();
  let source: { contentIndex: number; partial: AssistantMessage } | undefined;
  const show = (pieces: Piece[]): void => {
    for (const { type, text } of pieces) if (source) onEvent?.({ ...source, type: `${type}_delta`, delta: text });
  };
  for await (const event of stream) {
    watchdog.sawLife();
    if ("delta" in event) {
      began = true;
      watchdog.sawOutput(event.delta);
    }
    if (event.type === "text_delta") {
      source = event;
      show(splitter.push(event.delta));
      continue;
    }
    if (event.type === "text_end" || event.type === "done" || event.type === "error") {
      show(splitter.end());
      splitter = new ThinkSplitter();
    }
    onEvent?.(event);
  }
  return began;
}

/** One request. Every model call passes through here, so this is where spend is recorded. */
export async function attempt(request: ModelRequest, peer: Pick<Peer, "tell">, signal: AbortSignal): Promise<Attempt> {
  const { endpoint, context, options } = request;
  const { api, maxTokens } = endpoint.model;
  const watchdog = new Watchdog(maxTokens, endpoint.slow ? SLOW_TIER_QUEUE_SECONDS : 0);
  let response: Attempt["response"];
  // Google's clients do not report a refusal's status and Retry-After, and OpenAI's drops a body that is a list.
  const fetchAndLook: typeof fetch = async (...request) => {
    const received = await fetch(...request);
    response = { status: received.status, headers: Object.fromEntries(received.headers) };
    if (!received.ok) response.refusal = await received.clone().text();
    return api === "openai-completions" ? mendChatResponse(received) : received;
  };
  const stream = endpoint.models.streamSimple(withSmallMargin(endpoint.model), context, {
    ...options,
    signal: AbortSignal.any([signal, watchdog.signal]),
    maxRetries: 0,
    ...(api.startsWith("google") || api === "openai-completions"
      ? { fetch: fetchAndLook }
      : {
          onResponse: (received) => {
            response = received;
          },
        }),
    ...(endpoint.slow && { timeoutMs: SLOW_TIER_QUEUE_SECONDS * 1000 }),
    onPayload: (payload) =>
      endpoint.slow ? { ...(payload as object), service_tier: "flex" } : signGeminiCalls(payload, endpoint.model),
    onProviderStreamEvent: () => watchdog.sawLife(),
  });
  const began = await relay(stream, request, watchdog).finally(() => watchdog.stop());
  const message = await stream.result();
  message.content = withThinkingApart(message.content);
  giveCallsIds(message, context);
  const spend = spendOf(message, endpoint);
  const counted = spend.input + spend.output + spend.cacheRead + spend.cacheWrite > 0;
  // Some providers count only at the end of a stream, so a call that was cut short is billed but not counted.
  if (counted || began) peer.tell({ type: "usage", spend: counted ? spend : { ...spend, partial: true } });
  if (!watchdog.signal.aborted || signal.aborted) return { message, response };
  return { message: { ...message, stopReason: "error", errorMessage: watchdog.signal.reason }, response };
}
