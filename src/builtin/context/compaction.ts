import { type Context, contentText, type Message, type UserMessage } from "@earendil-works/pi-ai";
import type { Role } from "../../fusion/model/roles.ts";
import { fromFusion, head, quoteMarks, tail } from "../../fusion/text/strings.ts";
import { RemediableError } from "../failure.ts";
import type { ModelRequest } from "../models/attempt.ts";
import { ContextOverflow, callModel, passGate } from "../models/call.ts";
import type { Peer } from "../peer.ts";
import { readPrompt } from "../prompts.ts";
import { startOfNewest } from "./history.ts";
import type { ContextStore } from "./store.ts";
import { transcriptOf } from "./transcript.ts";

/** Every call pays for the whole context, so even a far larger window is compacted here. */
const LARGEST_CONTEXT = 250_000;
/** Shares of the limit: the latest steps, which stay as they are, and the messages that are quoted word for word. */
const RECENT_SHARE = 0.1;
const LAST_STEP_SHARE = 0.35;
const QUOTED_SHARE: Record<Role, number> = { lead: 0.1, sidekick: 0.4 };

/** The size, in tokens, at which a context is compacted. */
export function contextLimit(contextWindow: number): number {
  return Math.min(contextWindow * 0.8, LARGEST_CONTEXT);
}

export interface Compaction {
  store: ContextStore;
  role: Role;
  /** The request that would be sent next. */
  request: ModelRequest;
  /** The provider holds the context in its cache, so reading it whole is cheap. */
  warm: boolean;
  /** A turn is under way, whose latest steps should stay. */
  midTurn: boolean;
}

/**
 * Where the messages that stay as they are begin. A call is never parted from its result. What the model has not
 * answered yet stays too: a prompt always, and a tool result if it fits.
 */
function cutPoint(messages: Message[], limit: number): number {
  const unanswered = messages.findLastIndex(({ role }) => role !== "user") + 1;
  const lastStep = messages.findLastIndex(({ role }) => role === "assistant");
  const fits = startOfNewest(messages, limit * LAST_STEP_SHARE) <= lastStep;
  const wanted = Math.min(startOfNewest(messages, limit * RECENT_SHARE), fits ? lastStep : unanswered);
  const cut = messages.findIndex(({ role }, place) => place >= wanted && role !== "toolResult");
  // A context that overflowed may be smaller than the budget, and must shrink all the same.
  return cut > 1 ? cut : unanswered;
}

function quote(prompts: UserMessage[]): string {
  return prompts.map(({ content }) => `<message>\n${contentText(content)}\n</message>`).join("\n");
}

async function summarise(job: Compaction, old: Message[], peer: Peer, signal: AbortSignal): Promise<string> {
  const { endpoint, context, options } = job.request;
  const instruction = readPrompt("summarise");
  const ask = async (context: Context, options: ModelRequest["options"]): Promise<string> => {
    await passGate(peer, signal);
    const answer = await callModel({ endpoint, context, options }, peer, signal);
    signal.throwIfAborted();
    // In a context that is nearly full, the summary itself may have had no room.
    const whole = answer.stopReason === "stop" || (answer.stopReason === "length" && !context.tools);
    return whole ? contentText(answer.content).trim() : "";
  };
  if (job.warm) {
    const answered = context.messages.slice(0, cutPoint(context.messages, 0));
    const messages: Message[] = [...answered, { role: "user", content: instruction, timestamp: Date.now() }];
    // If the provider refuses something in the context, the plain transcript below may still get through.
    const summary = await ask({ ...context, messages }, options).catch((error) => {
      if (!(error instanceof RemediableError)) throw error;
    });
    if (summary) return summary;
  }
  const transcript = transcriptOf(old);
  for (let room = Math.min(transcript.length, endpoint.model.contextWindow * 2); ; room = Math.floor(room / 2)) {
    const shown =
      transcript.length > room ? `${head(transcript, room / 4)}\n[…]\n${tail(transcript, room * 0.75)}` : transcript;
    const content = `<conversation>\n${shown}\n</conversation>\n\n${instruction}`;
    try {
      const summary = await ask(
        { messages: [{ role: "user", content, timestamp: Date.now() }] },
        { cacheRetention: "none" },
      );
      // In the middle of a turn, going on without a summary beats being stuck: the agent can still read the transcript.
      if (summary || job.midTurn) return summary;
      throw new Error(`${endpoint.name} gave no summary, so the context was left as it is.`);
    } catch (error) {
      if (!(error instanceof ContextOverflow) || room < 4000) throw error;
    }
  }
}

/** Replaces the older messages with a summary. Returns false if there are none. */
export async function compact(job: Compaction, peer: Peer, signal: AbortSignal): Promise<boolean> {
  const { store, role, request } = job;
  const { messages, prompts } = store.history;
  const limit = contextLimit(request.endpoint.model.contextWindow);
  const cut = job.midTurn ? cutPoint(messages, limit) : messages.length;
  const old = messages.slice(0, cut);
  if (!old.some((message) => message.role === "assistant")) return false;
  const summary = await summarise(job, old, peer, signal);

  const kept = new Set(messages.slice(cut));
  const gone = prompts.filter((prompt) => !kept.has(prompt));
  const start = startOfNewest(gone, limit * QUOTED_SHARE[role]);
  const text = [
    fromFusion(`The conversation so far was compacted; its transcript is in ${store.outputs.save(transcriptOf(old))}.`),
    fromFusion("The messages that you were sent, word for word:"),
    start > 0 && fromFusion(`The first ${start} are in ${store.outputs.save(quote(gone.slice(0, start)))}`),
    quote(gone.slice(start)),
    `${fromFusion("Your summary:")}\n${quoteMarks(summary)}`,
  ];
  store.append({ type: "compacted", text: text.filter(Boolean).join("\n\n"), kept: kept.size });
  peer.tell({ type: "compacted" });
  return true;
}
