import { type AssistantMessage, type Context, contentText, type Message, type Tool } from "@earendil-works/pi-ai";
import { literalPattern } from "../../fusion/text/strings.ts";
import { RemediableError } from "../failure.ts";
import type { Peer } from "../peer.ts";
import { readPrompt } from "../prompts.ts";
import type { ModelRequest } from "./attempt.ts";
import { callModel, passGate } from "./call.ts";
import { CALL_NOTATIONS, NAMED_CALLS } from "./oddities.ts";

const ASKS = 3;

export const FLAWS = {
  "no-answer": { problem: "gave no answer", advice: "Try again, or choose another model." },
  "call-as-text": {
    problem: "wrote a tool call as text",
    advice: "Choose a model that is trained for tools, and switch tool calling on in its server.",
  },
};
export type Flaw = keyof typeof FLAWS;

const CODE = /^[ \t]*(`{3,}|~{3,})(?!`|tool_).*\n[\s\S]*?^[ \t]*\1|`[^`\n]+`/gm;

/** A pattern for a call of any of the tools, in any of the notations. */
function callOf(notations: string[], tools: Tool[]): string {
  const names = tools.map(({ name }) => literalPattern(name)).join("|") || "(?!)";
  return `(?:${notations.map((notation) => notation.split("TOOL").join(`(?:${names})`)).join("|")})`;
}

/** Notation in code is an example, unless it ends the answer and either is all of it or names one of the tools. */
function holdsCall(text: string, { tools = [] }: Context): boolean {
  const lastBlock = text.endsWith("```") ? (text.split("```").at(-2) ?? "").replace(/^\w*\s*/, "") : "";
  const prose = text.replace(CODE, "");
  const lastObject = /[\]}]$/.test(text) ? text.slice(Math.max(0, text.search(/^[[{]/m))) : "";
  const words = new Set(lastBlock.match(/[\w-]+/g));
  const meantBlock = !prose.trim() || tools.some(({ name }) => words.has(name)) ? lastBlock : "";
  const isNotation = (notation: RegExp): boolean => notation.test(prose) || meantBlock.search(notation) === 0;
  const { json, marked, bare } = NAMED_CALLS;
  return (
    CALL_NOTATIONS.some(isNotation) ||
    new RegExp(`^[[{][^]{0,80}?${callOf(json, tools)}`).test(lastBlock || lastObject) ||
    new RegExp(`^${callOf(marked, tools)}`).test(lastBlock) ||
    new RegExp(`(?:^|[.!:] )${callOf([...marked, ...bare], tools)} *$`, "m").test(prose)
  );
}

/** Why an answer that would end the turn has done nothing. */
export function flawOf({ content }: Pick<AssistantMessage, "content">, context: Context): Flaw | undefined {
  if (content.some(({ type }) => type === "toolCall")) return undefined;
  const text = contentText(content).trim();
  if (!text) return "no-answer";
  return holdsCall(text, context) ? "call-as-text" : undefined;
}

/** Few tokenisers fit this many characters into a token, runs of one character aside. */
const MOST_CHARACTERS_A_TOKEN = 6.5;
/** No server cuts a request to fewer tokens than this, so a lower count is more likely a wrong one. */
const TINY_COUNT = 1024;

/** Leaves out images and reasoning, which a server may drop with good reason. */
function charactersIn({ systemPrompt = "", tools = [], messages }: Context): number {
  const parts = messages.flatMap(({ role, content }) => [
    contentText(content),
    ...(role === "assistant" ? content : []).map((block) =>
      block.type === "toolCall" ? JSON.stringify(block.arguments) : "",
    ),
  ]);
  return [systemPrompt, JSON.stringify(tools), ...parts].join("").replace(/(.)\1{2,}/gs, "$1").length;
}

const promptTokens = ({ usage }: AssistantMessage): number => usage.input + usage.cacheRead + usage.cacheWrite;

/** Some servers count only what was not in their cache. That shows as a count that falls to almost nothing. */
function countsOnlyNewTokens(answer: AssistantMessage, { messages }: Context): boolean {
  const counts = [...messages, answer].flatMap((message) =>
    message.role === "assistant" && message.model === answer.model ? promptTokens(message) : [],
  );
  return counts.some((count, index) => count > 0 && count < TINY_COUNT && count * 2 < (counts[index - 1] ?? 0));
}

/** Some servers cut a request to their window without a word, and the model then answers without its task. */
function checkAllWasRead(answer: AssistantMessage, { endpoint, context }: ModelRequest): void {
  const counted = promptTokens(answer);
  if (!endpoint.uncharted || counted === 0) return;
  const isKnownServer = endpoint.raise !== undefined;
  if (!isKnownServer && countsOnlyNewTokens(answer, context)) return;
  const characters = charactersIn(context);
  const sent = Math.round(characters / 400) * 100;
  const { contextWindow } = endpoint.model;
  const fillsWindow = counted <= contextWindow && counted > contextWindow * 0.99;
  const isFarBelow = fillsWindow || counted * MOST_CHARACTERS_A_TOKEN < characters;
  if (!isFarBelow || sent - counted < (counted < TINY_COUNT ? 5000 : 1000)) return;
  const [read, all] = [counted, sent].map((count) => count.toLocaleString("en-US"));
  const fix = endpoint.raise ?? "Raise the server's context window (for Ollama, with OLLAMA_CONTEXT_LENGTH=64000)";
  throw new RemediableError(
    `${endpoint.name} read only ${read} tokens of about ${all}: its server dropped the rest, so the answer was not used. ${fix}, or state the real contextWindow in fusion.providers.`,
    "choose-model",
  );
}

/**
 * Calls the model until it answers or calls a tool. What it got wrong on the way is shown to it but not stored, since a
 * weak model copies its earlier answers.
 */
export async function getAnswer(request: ModelRequest, peer: Peer, signal: AbortSignal): Promise<AssistantMessage> {
  const { endpoint, context } = request;
  let correction: Message[] = [];
  for (let asks = 1; ; asks++) {
    const messages = [...context.messages, ...correction];
    const answer = await callModel({ ...request, context: { ...context, messages } }, peer, signal);
    if (signal.aborted) return answer;
    checkAllWasRead(answer, request);
    const flaw = flawOf(answer, context);
    if (!flaw) return answer;
    const { problem, advice } = FLAWS[flaw];
    const what = `${endpoint.name} ${problem}${answer.stopReason === "length" ? " within its output limit" : ""}`;
    if (asks === ASKS) throw new RemediableError(`${what}, ${ASKS} times in a row. ${advice}`, "choose-model");
    peer.tell({ type: "notice", level: "warning", text: `${what}. Asking again.` });
    correction = [
      { ...answer, content: [{ type: "text", text: contentText(answer.content).trim() || "…" }], stopReason: "stop" },
      { role: "user", content: readPrompt(flaw), timestamp: Date.now() },
    ];
    await passGate(peer, signal);
  }
}
