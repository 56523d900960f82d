import type { Context } from "@earendil-works/pi-ai";
import { messageOf } from "../../fusion/util/errors.ts";
import { trustSystemCertificates } from "../environment.ts";
import type { Examination, ExamRequest, ExamStep } from "../examination.ts";
import { RemediableError } from "../failure.ts";
import { EDITOR_PROVIDER, type ModelAccess } from "../protocol.ts";
import { FLAWS, flawOf } from "./answers.ts";
import { attempt } from "./attempt.ts";
import { explainFailure, KeyRefused, unreachable } from "./call.ts";
import { type Endpoint, ModelDirectory } from "./directory.ts";
import { WindowReader } from "./window.ts";

const CONTACT_MS = 10_000;
const ANSWER_MS = 120_000;

const TOOL = {
  name: "ping",
  description: "Shows that tool calls work.",
  parameters: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
};
const TRIAL: Context = {
  tools: [TOOL],
  messages: [{ role: "user", content: 'Call the tool ping with the text "hello". Say nothing else.', timestamp: 0 }],
};

async function keySource({ model: { provider }, models }: Endpoint, access: ModelAccess): Promise<string> {
  if (access.signIns?.[provider]) return "sign-in";
  if (Object.hasOwn(access.keys, provider)) return provider === EDITOR_PROVIDER ? "none" : "stored";
  return access.providers[provider]?.apiKeyEnv ?? (await models.checkAuth(provider))?.source ?? "none";
}

/** Any answer shows that the name, the proxy and the certificate are in order. No key is sent. */
async function contact({ model }: Endpoint): Promise<void> {
  // Some clients complete their address only when they call.
  if (!URL.canParse(model.baseUrl) || model.baseUrl.includes("{")) return;
  trustSystemCertificates(model.baseUrl);
  const options = { redirect: "manual", signal: AbortSignal.timeout(CONTACT_MS) } as const;
  const response = await fetch(model.baseUrl, options).catch((error) => {
    throw unreachable(model, error.cause?.message || error.cause?.code || messageOf(error));
  });
  await response.body?.cancel();
}

function windowOf(
  { model, raise, uncharted }: Endpoint,
  access: ModelAccess,
  isLoaded: boolean,
): Examination["window"] {
  const stated = access.providers[model.provider]?.models?.find(({ id }) => id === model.id)?.contextWindow;
  const isStated = stated === model.contextWindow && model.provider !== EDITOR_PROVIDER;
  const source = !isLoaded ? "unloaded" : isStated ? "settings" : raise ? "server" : uncharted ? "assumed" : "catalog";
  return { tokens: model.contextWindow, source, raise };
}

/** Exactly one request, since the user has been told what it costs. Resolves with what is wrong with its answer. */
async function tryTool(endpoint: Endpoint, answerTokens: number, found: Examination): Promise<string | undefined> {
  const options = { maxTokens: Math.min(answerTokens, endpoint.model.maxTokens), cacheRetention: "none" } as const;
  const signal = AbortSignal.timeout(ANSWER_MS);
  const tell: Parameters<typeof attempt>[1]["tell"] = (update) => {
    if (update.type === "usage") found.spend = update.spend;
  };
  const result = await attempt({ endpoint, context: TRIAL, options }, { tell }, signal);
  const { content, stopReason } = result.message;
  if (signal.aborted) throw new Error(`${endpoint.name} gave no whole answer within ${ANSWER_MS / 60_000} minutes.`);
  if (stopReason === "error") throw await explainFailure(result, endpoint);
  const call = content.find((block) => block.type === "toolCall");
  if (call?.name === TOOL.name && typeof call.arguments.text === "string" && !call.argumentsError) return undefined;
  const flaw = flawOf({ content }, TRIAL);
  const what = call
    ? "made a wrong tool call"
    : flaw
      ? FLAWS[flaw].problem
      : "did not call the tool that it was asked to";
  const limit = stopReason === "length" ? ` within ${options.maxTokens} tokens` : "";
  return `${endpoint.name} ${what}${limit}.`;
}

/** Goes the way of a first prompt, and tells how far that got. */
export async function examine(request: ExamRequest, access: ModelAccess): Promise<Examination> {
  const found: Examination = {};
  let step: ExamStep = "model";
  try {
    const given = await new ModelDirectory(access, async () => access).find(request.model, request.role);
    const { name, rates, model } = given;
    found.model = { name, rates, address: model.baseUrl, key: await keySource(given, access) };
    step = "address";
    await contact(given);
    step = "window";
    const windows = new WindowReader();
    const measure = (): Promise<Endpoint> => windows.measure(given, new AbortController().signal);
    const endpoint = await measure();
    found.model.rates = endpoint.rates;
    // The reader keeps only a window that is certain.
    found.window = windowOf(endpoint, access, endpoint === (await measure()));
    step = "call";
    const message = request.answerTokens && (await tryTool(endpoint, request.answerTokens, found));
    // LM Studio has loaded the model only now.
    step = "window";
    await measure();
    return message ? { ...found, problem: { step: "tool", message } } : found;
  } catch (error) {
    const remedy = error instanceof RemediableError ? error.remedy : undefined;
    return { ...found, problem: { step, message: messageOf(error), remedy, refusedKey: error instanceof KeyRefused } };
  }
}
