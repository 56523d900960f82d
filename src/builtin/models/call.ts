import { setTimeout as sleep } from "node:timers/promises";
import {
  type AssistantMessage,
  type AssistantMessageEvent,
  type Context,
  isContextOverflow,
  isRetryableAssistantError,
  type ProviderResponse,
  type SimpleStreamOptions,
} from "@earendil-works/pi-ai";
import type { Spend } from "../../fusion/model/usage.ts";
import { SHORTEST_SECRET } from "../../system/process/environment.ts";
import { RemediableError } from "../failure.ts";
import type { Peer } from "../peer.ts";
import type { Endpoint } from "./directory.ts";

const STALL_SECONDS = Number(process.env.FUSION_STALL_SECONDS) || 240;
const RETRIES = 5;
const LONGEST_WAIT_SECONDS = 120;
const UNREACHABLE = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|connection error|fetch failed/i;

export interface ModelRequest {
  endpoint: Endpoint;
  context: Context;
  options: SimpleStreamOptions;
  onEvent?(event: AssistantMessageEvent): void;
}

interface Attempt {
  message: AssistantMessage;
  response: ProviderResponse | undefined;
}

export class ContextOverflow extends RemediableError {}

/** The provider was reached and took the key, but not this request. */
export class RequestRefused extends RemediableError {
  /** In the provider's words alone. */
  readonly reason: string;

  constructor(model: string, reason: string) {
    super(`${model} failed: ${reason}.`, "choose-model");
    this.reason = reason;
  }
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

/** One request. Every model call passes through here, so this is where spend is recorded. */
export async function attempt(request: ModelRequest, peer: Peer, signal: AbortSignal): Promise<Attempt> {
  const { endpoint, context, options } = request;
  const stall = new AbortController();
  const timer = setTimeout(() => stall.abort(), STALL_SECONDS * 1000);
  let response: ProviderResponse | undefined;
  const stream = endpoint.models.streamSimple(withSmallMargin(endpoint.model), context, {
    ...options,
    signal: AbortSignal.any([signal, stall.signal]),
    maxRetries: 0,
    onResponse: (received) => {
      response = received;
    },
    // Google's clients do not report a refusal's status and Retry-After.
    ...(endpoint.model.api.startsWith("google") && {
      onResponse: undefined,
      fetch: async (...request) => {
        const received = await fetch(...request);
        response = { status: received.status, headers: Object.fromEntries(received.headers) };
        return received;
      },
    }),
    onProviderStreamEvent: () => void timer.refresh(),
  });
  let began = false;
  for await (const event of stream) {
    timer.refresh();
    began ||= event.type.endsWith("_delta");
    request.onEvent?.(event);
  }
  clearTimeout(timer);
  const message = await stream.result();
  const spend = spendOf(message, endpoint);
  const counted = spend.input + spend.output + spend.cacheRead + spend.cacheWrite > 0;
  // Some providers count only at the end of a stream, so a call that was cut short is billed but not counted.
  if (counted || began) peer.tell({ type: "usage", spend: counted ? spend : { ...spend, partial: true } });
  if (!stall.signal.aborted || signal.aborted) return { message, response };
  const errorMessage = `timed out after ${STALL_SECONDS} s of silence`;
  return { message: { ...message, stopReason: "error", errorMessage }, response };
}

/** Some servers quote the key that they refuse, and the message is stored with the chat. */
async function hideKey(message: AssistantMessage, { models, model }: Endpoint): Promise<void> {
  const key = (await models.getAuth(model).catch(() => undefined))?.auth.apiKey ?? "";
  if (key.length >= SHORTEST_SECRET) message.errorMessage = message.errorMessage?.replaceAll(key, "[key]");
}

/** Providers wrap the sentence that matters in JSON. */
function detailOf({ message, response }: Attempt): string {
  const raw = message.errorMessage ?? "no reason given";
  const sentence = /"message"\s*:\s*"((?:[^"\\]|\\.)+)"/.exec(raw)?.[1]?.replaceAll('\\"', '"') ?? raw;
  const status = response && response.status >= 400 && !sentence.includes(`${response.status}`) && response.status;
  return `${status ? `${status} ` : ""}${sentence.slice(0, 500).trim().replace(/\.$/, "")}`;
}

function isUnreachable({ message, response }: Attempt): boolean {
  return !response && UNREACHABLE.test(message.errorMessage ?? "");
}

function explain(failed: Attempt, { name, model }: Endpoint): RemediableError {
  const detail = detailOf(failed);
  const status = failed.response?.status ?? Number(/\b40[134]\b/.exec(failed.message.errorMessage ?? "")?.[0]);
  if (status === 401 || status === 403 || /api.?key|oauth|not configured/i.test(detail)) {
    return new RemediableError(`${model.provider} refused the API key or sign-in (${detail}).`, "set-up-provider");
  }
  if (isUnreachable(failed)) {
    const address = model.baseUrl.replace(/\/\/[^/]*@/, "//");
    return new RemediableError(`Could not reach ${model.provider} at ${address} (${detail}).`, "set-up-provider");
  }
  // OpenRouter answers 404 to an image that no route takes, and OpenAI to reasoning that it has not stored.
  if (status === 404 && !/\bimage input|\brs_/.test(detail)) {
    const message = `${model.provider} does not know the model "${model.id}", or its address is wrong (${detail}).`;
    return new RemediableError(message, "choose-model");
  }
  return new RequestRefused(name, detail);
}

function secondsAskedFor(headers: Record<string, string> = {}): number | undefined {
  const after = headers["retry-after"] ?? "";
  const readings = [
    Number(headers["retry-after-ms"]) / 1000,
    Number(after || "none"),
    (Date.parse(after) - Date.now()) / 1000,
  ];
  const seconds = readings.find(Number.isFinite);
  return seconds === undefined ? undefined : Math.max(0, seconds);
}

function mayRetry(failed: Attempt, retries: number): boolean {
  const status = failed.response?.status ?? 0;
  if (status >= 400 && status < 500 && ![408, 409, 429].includes(status)) return false;
  // A wrong address is far more common than a blip, and the user should hear of it at once.
  if (isUnreachable(failed)) return retries < 1;
  return retries < RETRIES && (status >= 500 || isRetryableAssistantError(failed.message));
}

/** Calls the model, retrying what may pass. Resolves with a whole or an aborted message; otherwise throws the cause. */
export async function callModel(request: ModelRequest, peer: Peer, signal: AbortSignal): Promise<AssistantMessage> {
  const { name } = request.endpoint;
  for (let retries = 0; ; retries++) {
    const result = await attempt(request, peer, signal);
    if (result.message.stopReason !== "error" || signal.aborted) return result.message;
    await hideKey(result.message, request.endpoint);
    if (isContextOverflow(result.message)) {
      throw new ContextOverflow(`The conversation is too long for ${name} (${detailOf(result)}).`, "choose-model");
    }
    if (!mayRetry(result, retries)) throw explain(result, request.endpoint);
    const seconds = secondsAskedFor(result.response?.headers) ?? 2 ** retries;
    const problem = `${name} failed: ${detailOf(result)}.`;
    if (seconds > LONGEST_WAIT_SECONDS) {
      throw new RemediableError(`${problem} It asks for a wait of ${Math.ceil(seconds / 60)} minutes.`, "choose-model");
    }
    peer.tell({ type: "notice", level: "warning", text: `${problem} Retrying in ${Math.ceil(seconds)} s.` });
    await sleep(seconds * 1000, undefined, { signal });
    await passGate(peer, signal);
  }
}

/** The client said no to a model call, which ends the turn as a cancel does. */
export class Halted extends Error {}

export async function passGate(peer: Peer, signal: AbortSignal): Promise<void> {
  if (!(await peer.mayCallModel(signal))) throw new Halted("The model call was not allowed.");
}
