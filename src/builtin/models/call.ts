import { setTimeout as sleep } from "node:timers/promises";
import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import { SHORTEST_SECRET } from "../../system/process/environment.ts";
import { trustSystemCertificates } from "../environment.ts";
import { RemediableError } from "../failure.ts";
import type { Peer } from "../peer.ts";
import { type Attempt, attempt, type ModelRequest } from "./attempt.ts";
import type { Endpoint } from "./directory.ts";
import { OVER_THE_RATE_ALONE, OVERFLOW_WORDS, RETRY_RULES, WAIT_IN_BODY } from "./oddities.ts";

const RETRIES = 5;
const LONGEST_WAIT_SECONDS = 120;
const UNREACHABLE =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|connection error|fetch failed|certificate/i;
const UNTRUSTED = "Add its issuer to the system's certificates, or name that file in NODE_EXTRA_CA_CERTS.";

export class ContextOverflow extends RemediableError {
  override refusesContent = true;
}

export class KeyRefused extends RemediableError {}

/** The provider was reached and took the key, but not this request. */
export class RequestRefused extends RemediableError {
  /** In the provider's words alone. */
  readonly reason: string;

  constructor(model: string, reason: string, status: number) {
    super(`${model} failed: ${reason}.`, "choose-model");
    this.reason = reason;
    this.refusesContent = [400, 404, 413, 415, 422].includes(status) && !/credit|billing|balance|quota/i.test(reason);
  }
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

export function unreachable({ provider, baseUrl }: Endpoint["model"], detail: string): RemediableError {
  const address = baseUrl.replace(/\/\/[^/]*@/, "//");
  const hint = /certificate/i.test(detail) ? ` ${UNTRUSTED}` : "";
  return new RemediableError(`Could not reach ${provider} at ${address} (${detail}).${hint}`, "set-up-provider");
}

function explain(failed: Attempt, { name, model }: Endpoint): RemediableError {
  const detail = detailOf(failed);
  const status = failed.response?.status ?? Number(/\b40[134]\b/.exec(failed.message.errorMessage ?? "")?.[0]);
  if (status === 401 || status === 403 || /api.?key|oauth|not configured/i.test(detail)) {
    return new KeyRefused(`${model.provider} refused the API key or sign-in (${detail}).`, "set-up-provider");
  }
  if (isUnreachable(failed)) return unreachable(model, detail);
  // OpenRouter answers 404 to an image that no route takes, and OpenAI to reasoning that it has not stored.
  if (status === 404 && !/\bimage input|\brs_/.test(detail)) {
    const message = `${model.provider} does not know the model "${model.id}", or its address is wrong (${detail}).`;
    return new RemediableError(message, "choose-model");
  }
  return new RequestRefused(name, detail, status);
}

/** For a request that will not be repeated. */
export async function explainFailure(failed: Attempt, endpoint: Endpoint): Promise<RemediableError> {
  await hideKey(failed.message, endpoint);
  return explain(failed, endpoint);
}

const wordsOf = ({ message, response }: Attempt): string => response?.refusal ?? message.errorMessage ?? "";

function isOverflow(failed: Attempt): boolean {
  // A rate limit speaks of "too many tokens" too.
  if (failed.response?.status === 429) return OVER_THE_RATE_ALONE.test(wordsOf(failed));
  return isContextOverflow(failed.message) || OVERFLOW_WORDS.test(wordsOf(failed));
}

function secondsIn(words: string): number {
  const wait = WAIT_IN_BODY.exec(words)?.groups;
  if (!wait) return Number.NaN;
  const { h = 0, m = 0, s = 0, ms = 0 } = wait;
  return Number(h) * 3600 + Number(m) * 60 + Number(s) + Number(ms) / 1000;
}

function secondsAskedFor(failed: Attempt): number | undefined {
  const headers = failed.response?.headers ?? {};
  const after = headers["retry-after"] ?? "";
  const readings = [
    Number(headers["retry-after-ms"]) / 1000,
    Number(after || "none"),
    (Date.parse(after) - Date.now()) / 1000,
    secondsIn(wordsOf(failed)),
  ];
  const seconds = readings.find(Number.isFinite);
  return seconds === undefined ? undefined : Math.max(0, seconds);
}

function mayRetry(failed: Attempt, retries: number): boolean {
  const status = failed.response?.status ?? 0;
  const rule = RETRY_RULES.find((rule) => rule.status === status && rule.words.test(wordsOf(failed)));
  if (rule) return rule.passes && retries < RETRIES;
  if (status >= 400 && status < 500 && ![408, 409, 429].includes(status)) return false;
  // A wrong address is far more common than a blip, and the user should hear of it at once.
  if (isUnreachable(failed)) return retries < 1;
  return retries < RETRIES && (status >= 500 || isRetryableAssistantError(failed.message));
}

/** Calls the model, retrying what may pass. Resolves with a whole or an aborted message; otherwise throws the cause. */
export async function callModel(request: ModelRequest, peer: Peer, signal: AbortSignal): Promise<AssistantMessage> {
  const { name, model } = request.endpoint;
  for (let retries = 0; ; retries++) {
    let result = await attempt(request, peer, signal);
    // The system may know a certificate that Node does not.
    if (isUnreachable(result) && trustSystemCertificates(model.baseUrl)) result = await attempt(request, peer, signal);
    if (result.message.stopReason !== "error" || signal.aborted) return result.message;
    await hideKey(result.message, request.endpoint);
    if (isOverflow(result)) {
      throw new ContextOverflow(`The conversation is too long for ${name} (${detailOf(result)}).`, "choose-model");
    }
    if (!mayRetry(result, retries)) throw explain(result, request.endpoint);
    const seconds = secondsAskedFor(result) ?? 2 ** retries;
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
