import { type ChatState, type Entry, lastAnswer } from "../fusion/model/state.ts";
import type { Chat } from "../fusion/pair/chat.ts";
import { watchDeadline } from "../fusion/pair/deadline.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { systemClock } from "../host/clock.ts";

export interface Reply {
  /** After a failure, whatever was said before it. */
  text: string;
  failure?: string;
}

const STOPPED = "The run was stopped.";

function leadTexts(entries: Entry[]): string[] {
  return entries.flatMap((entry) => (entry.type === "text" && entry.text.trim() ? [entry.text.trim()] : []));
}

function failureOf({ outcome, unread }: ChatState): string | undefined {
  if (outcome?.type === "failed") return outcome.message;
  if (outcome?.type !== "done") return "The turn was stopped before the agent had finished.";
  return unread.length > 0 ? "The turn ended before the lead had read the sidekick's report." : undefined;
}

/** The reply to the chat's last message, which was its message number `turn`, counting from zero. */
export function replyIn({ feed: { state } }: Chat, turn: number): Reply {
  const message = state.turns[turn];
  if (!message || state.turns.length > turn + 1)
    return { text: "", failure: "The prompt was not answered on its own." };
  const failure = failureOf(state);
  if (!failure) return { text: lastAnswer(state) };
  return { text: leadTexts(state.entries.slice(state.entries.lastIndexOf(message))).join("\n\n"), failure };
}

export interface TurnOptions {
  signal: AbortSignal;
  timeout?: number;
  /** The chat has taken the message as its number `turn`. If this throws, the turn is stopped. */
  onSent?(turn: number): void;
}

/** Sends one prompt and waits for all that follows from it, handoffs included. */
export async function takeTurn(chat: Chat, text: string, { signal, timeout, onSent }: TurnOptions): Promise<Reply> {
  await chat.idle();
  if (signal.aborted) return { text: "", failure: STOPPED };
  // An earlier prompt that never reached the agent has failed, and must not be carried out along with this one.
  for (const { id } of [...chat.feed.state.queued, ...chat.feed.state.unheard]) chat.withdraw(id);
  const turn = chat.feed.state.turns.length;
  try {
    chat.send({ text, toLead: true });
  } catch (error) {
    return { text: "", failure: messageOf(error) };
  }

  let timedOut = false;
  const stop = (): void => void chat.stop();
  const reached = (): void => {
    timedOut = true;
    stop();
  };
  const paused = (): boolean => chat.feed.state.questions.length > 0;
  const endDeadline = timeout ? watchDeadline(systemClock, chat.feed, { ms: timeout, paused, reached }) : undefined;
  signal.addEventListener("abort", stop);
  try {
    onSent?.(turn);
    await chat.idle();
  } finally {
    endDeadline?.();
    signal.removeEventListener("abort", stop);
  }
  const reply = replyIn(chat, turn);
  if (timedOut)
    return { ...reply, failure: `There was no whole reply within the timeout of ${(timeout ?? 0) / 1000} s.` };
  return signal.aborted ? { ...reply, failure: STOPPED } : reply;
}
