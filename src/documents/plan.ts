import type { Chat } from "../fusion/conversation.ts";
import type { Host } from "../host/contract.ts";
import { readPrompt } from "../host/prompts.ts";
import { agentNames, type Cast } from "./cast.ts";
import { type CheckOptions, check } from "./check.ts";
import { findFences } from "./fences.ts";
import { type Document, parse } from "./parse.ts";
import { errorAt, errorsAmong, listProblems, type Problem } from "./problems.ts";
import type { Run } from "./run.ts";
import { type Reply, takeTurn } from "./turn.ts";

const ATTEMPTS = 3;

function promptOf(host: Host, name: string, values: Record<string, string>): string {
  return readPrompt(host.options.home, name).replace(/\{\{(\w+)\}\}/g, (_, key: string) => values[key] ?? "");
}

/** Models often wrap a document in a code fence, even one that has fences of its own. */
function unwrap(reply: string): string {
  const asWritten = parse(reply);
  if (asWritten.steps.length > 0 && errorsAmong(asWritten.problems).length === 0) return reply;
  const lines = reply.split("\n");
  const first = findFences(lines)[0]?.firstLine;
  if (first === undefined || parse(lines.slice(0, first).join("\n")).scripted) return reply;
  const last = lines.findLastIndex((line) => /^\s*(```+|~~~+)\s*$/.test(line));
  return lines.slice(first + 1, last > first ? last : undefined).join("\n");
}

export function checkDraft(host: Host, draft: Document, options: CheckOptions): Problem[] {
  const nested = draft.steps.filter(({ tag }) => tag === "Plan");
  const errors = errorsAmong(check(host, draft, options));
  errors.push(...nested.map(({ place }) => errorAt(place, "A plan cannot hold another <Plan>.")));
  if (errors.length > 0 || draft.steps.length > 0) return errors;
  return [errorAt({ line: 0, column: 0, length: 0 }, "It has no <Prompt> outside code.")];
}

export interface DraftOptions extends CheckOptions {
  heading: string;
  timeout?: number;
}

/** Has an agent that can change nothing write a document, which is sent back to it until it passes the check. */
export async function draftPlan(run: Run, cast: Cast, request: string, options: DraftOptions): Promise<Reply> {
  const chat = run.newChat({ settings: cast.settings, readonly: true, inMemory: true });
  run.introduce(chat, options.heading);
  const draft = await draftUntilSound(run, chat, request, options);
  await run.closeChat(chat);
  return draft;
}

async function draftUntilSound(
  { host, signal }: Run,
  chat: Chat,
  request: string,
  options: DraftOptions,
): Promise<Reply> {
  let prompt = promptOf(host, "plan", { agents: agentNames(host).join(", "), request });
  for (let attempt = 1; ; attempt++) {
    const reply = await takeTurn(chat, prompt, { signal, timeout: options.timeout });
    if (reply.failure) return reply;
    const text = unwrap(reply.text);
    const problems = listProblems("draft", checkDraft(host, parse(text), options));
    if (!problems) return { text };
    if (attempt === ATTEMPTS)
      return { text, failure: `After ${ATTEMPTS} attempts the draft still cannot run:\n${problems}` };
    prompt = promptOf(host, "plan-repair", { problems });
  }
}
