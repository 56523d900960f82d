import { contentText, type Message, type ModelCost, type ToolCall } from "@earendil-works/pi-ai";
import { estimateMessageTokens } from "@earendil-works/pi-ai/utils/estimate";
import { ratesAt } from "../../fusion/model/usage.ts";
import { fromFusion } from "../../fusion/text/strings.ts";
import { isPairTool } from "../tools/tool.ts";
import { type Replacement, startOfNewest, toolCallsOf } from "./history.ts";
import type { ContextStore } from "./store.ts";

/** This much of the latest work stays, since a follow-up request usually builds on it. */
const RECENT_TOKENS = 6000;
/**
 * The least that is worth moving out, given that the agent may read some of it back. Voiding a warm cache takes much
 * more.
 */
const LEAST_TOKENS = { cold: 2000, warm: 20_000 };
/** A warm cache is voided only if the smaller context makes up for that within so many model calls. */
const PAYBACK_CALLS = 15;
/** A shorter passage stays, since the note that would replace it is nearly as long. */
const SMALLEST_PASSAGE = 200;
const MOST_PATHS = 20;
/** The diff in a sidekick's report. */
const DIFF = /^(`{3,})diff\n.*?\n\1$/ms;

/** Text that can leave the context: the messages from `from` up to `to`, or a part of one report. */
interface Passage {
  from: number;
  to: number;
  tokens: number;
  text(): string;
  note(path: string): string;
}

const callsOf = (message: Message): ToolCall[] => (message.role === "assistant" ? toolCallsOf(message) : []);
const tokensOf = (messages: Message[]): number => messages.reduce((sum, each) => sum + estimateMessageTokens(each), 0);

function transcriptOf(messages: Message[]): string {
  const lines = messages.flatMap((message) => [
    contentText(message.content),
    ...callsOf(message).map(({ name, arguments: args }) => `> ${name} ${JSON.stringify(args)}`),
  ]);
  return lines.filter(Boolean).join("\n");
}

function pathsOf(label: string, calls: ToolCall[], ...tools: string[]): string {
  const paths = [...new Set(calls.filter(({ name }) => tools.includes(name)).map((call) => call.arguments.path))];
  const more = paths.length > MOST_PATHS ? ", …" : "";
  return paths.length > 0 ? ` ${label}: ${paths.slice(0, MOST_PATHS).join(", ")}${more}.` : "";
}

function stepsPassage(messages: Message[], from: number, to: number): Passage {
  const steps = messages.slice(from, to);
  const calls = steps.flatMap(callsOf);
  const paths = pathsOf("read", calls, "read") + pathsOf("edit or write", calls, "edit", "write");
  return {
    from,
    to,
    tokens: tokensOf(steps),
    text: () => transcriptOf(steps),
    note: (path) => fromFusion(`Your tool calls here and their results were moved to ${path}.${paths}`),
  };
}

function diffPassage(message: Message, place: number): Passage[] {
  if (message.role !== "toolResult" || !isPairTool(message.toolName)) return [];
  const report = contentText(message.content);
  const [diff] = DIFF.exec(report) ?? [];
  if (!diff) return [];
  const note = (path: string): string => report.replace(DIFF, fromFusion(`The diff was moved to ${path}.`));
  return [{ from: place, to: place + 1, tokens: diff.length / 4, text: () => diff, note }];
}

/**
 * What may be moved out before `end`: runs of whole steps, and the diffs in reports. Prompts, answers, briefs and the
 * reports' text stay.
 */
function passagesBefore(messages: Message[], end: number): Passage[] {
  const passages: Passage[] = [];
  let run: number | undefined;
  for (const [place, message] of messages.slice(0, end + 1).entries()) {
    if (message.role === "toolResult") {
      passages.push(...diffPassage(message, place));
      continue;
    }
    const calls = callsOf(message);
    if (place < end && calls.length > 0 && !calls.some(({ name }) => isPairTool(name))) {
      run ??= place;
    } else if (run !== undefined) {
      passages.push(stepsPassage(messages, run, place));
      run = undefined;
    }
  }
  return passages.filter(({ tokens }) => tokens >= SMALLEST_PASSAGE);
}

/** The smaller context may fall below the size at which the model's price rises. */
function paysBack(stale: number, total: number, cost: ModelCost): boolean {
  const left = total - stale;
  const { input, cacheRead, cacheWrite } = ratesAt(cost, left);
  const savedEachCall = total * ratesAt(cost, total).cacheRead - left * cacheRead;
  return left * ((cacheWrite || input) - cacheRead) <= savedEachCall * PAYBACK_CALLS;
}

/**
 * Moves the steps of finished work out of the context, to where `read` and `grep` still find them. Every call pays to
 * read them again, and that is most of a long chat's bill. Nothing that came after the last answer is touched.
 * This voids the provider's cache, so with a warm one it happens only as a prompt begins, and only when it pays.
 */
export function dropStaleSteps(store: ContextStore, warm: boolean, cost: ModelCost): void {
  const { messages } = store.history;
  const answer = messages.findLastIndex((message) => message.role === "assistant" && callsOf(message).length === 0);
  if (warm && answer !== messages.findLastIndex(({ role }) => role === "assistant")) return;

  const recent = startOfNewest(messages.slice(0, answer + 1), RECENT_TOKENS);
  const end = messages.findIndex(({ role }, place) => place >= Math.min(recent, answer) && role !== "toolResult");
  const passages = passagesBefore(messages, end);
  const stale = passages.reduce((sum, { tokens }) => sum + tokens, 0);
  if (warm ? stale < LEAST_TOKENS.warm || !paysBack(stale, tokensOf(messages), cost) : stale < LEAST_TOKENS.cold)
    return;

  const replacements = passages.map(
    ({ from, to, text, note }): Replacement => ({ from, to, text: note(store.outputs.save(text())) }),
  );
  store.append({ type: "dropped", replacements });
}
