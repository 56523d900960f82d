import type { Chat } from "../fusion/pair/chat.ts";
import { oneLine } from "../fusion/text/strings.ts";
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

/** Has an agent that may change nothing write a document, which is sent back to it until it passes the check. */
export async function draftPlan(run: Run, cast: Cast, request: string, options: DraftOptions): Promise<Reply> {
  const chat = run.newChat({ settings: cast.settings, readonly: true, inMemory: true });
  run.introduce(chat, options.heading);
  const draft = await draftUntilSound(run, chat, request, options);
  await run.closeChat(chat);
  const unbound = cast.members.find((member) => !run.host.agents.traits(member).asksBeforeChanges);
  const breach = unbound && (await takeBackChanges(run, chat, unbound));
  return breach ? { ...draft, failure: breach } : draft;
}

/** Some agents can be denied only what they ask for, so the disk has the last word. Says what changed, if anything did. */
async function takeBackChanges(run: Run, chat: Chat, agent: string): Promise<string | undefined> {
  const { workspace } = run.host;
  const plan = await workspace.planRestore(chat.feed.state.turns.flatMap(({ changes }) => changes ?? []));
  if (plan.items.length === 0) return undefined;
  const paths = (safe: boolean): string[] =>
    plan.items.filter(({ status }) => (status === "safe") === safe).map(({ path }) => path);
  const [back, left] = [paths(true), paths(false)];
  if (back.length > 0) run.restored("Taken back after a plan", await workspace.applyRestore(chat.id, plan, back));
  return [
    `Files changed while "${agent}" drafted the plan, and it cannot be kept from writing.`,
    back.length > 0 && `Put back: ${oneLine(back.join(", "), 500)}.`,
    left.length > 0 && `Left as they are, since it may not have been the agent: ${oneLine(left.join(", "), 500)}.`,
    'Try again, or name an agent such as "builtin".',
  ]
    .filter(Boolean)
    .join(" ");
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
