import type { Chat, Conversation } from "../fusion/pair/chat.ts";
import { isChat, isRun } from "./context.ts";

/** A role that has worked and has no checkpoint, as with an invocation agent, has its context only in its process. */
function livesInMemory({ feed: { state } }: Chat): boolean {
  if (state.ephemeral) return state.turns.length > 0;
  return state.handoffs.some(({ entries }) => entries.length > 0) && !state.sidekick.checkpoint;
}

/** Whether an idle conversation has something that no store could bring back. */
export function losesByClosing(conversation: Conversation): boolean {
  // A run is in no store, so its review and restore last only while it is open.
  if (!isChat(conversation)) return isRun(conversation);
  return conversation.feed.state.jobs.some(({ status }) => status === "running") || livesInMemory(conversation);
}
