import type { ChatEvent } from "../fusion/model/events.ts";
import type { Chat, DocumentCall } from "../fusion/pair/chat.ts";
import { messageOf } from "../fusion/util/errors.ts";

export type Ending =
  | { type: "done" | "stopped" }
  | { type: "failed" | "refused"; message: string }
  /** The message calls a document, which has yet to be run. */
  | { type: "document"; call: DocumentCall };

/**
 * Does `begin`, waits until the pair is idle, and says how it ended. The lead has the last word: a handoff that
 * failed fails the whole only if the lead took no turn after it.
 */
export async function exchange(chat: Chat, begin: () => Promise<DocumentCall | undefined>): Promise<Ending> {
  const { ephemeral, entries } = chat.feed.state;
  if (ephemeral && entries.length === 0)
    chat.notify("warning", "With this lead the chat is not stored: it ends when this program does.");
  let ending: Ending = { type: "done" };
  const unsubscribe = chat.feed.subscribe((event) => {
    if (event.type === "lead-end" || (event.type === "handoff-end" && !chat.feed.state.lead.running))
      ending = endingOf(event);
  });
  try {
    const call = await begin();
    if (call) return { type: "document", call };
    await chat.idle();
    return ending;
  } catch (error) {
    return { type: "refused", message: messageOf(error) };
  } finally {
    unsubscribe();
  }
}

function endingOf(event: ChatEvent & { type: "lead-end" | "handoff-end" }): Ending {
  if (event.type === "lead-end") {
    const { outcome } = event;
    if (outcome.type === "failed") return { type: "failed", message: outcome.message };
    return { type: outcome.type === "done" ? "done" : "stopped" };
  }
  const { status, reason = `The handoff ended: ${status}.` } = event.report;
  if (status === "completed") return { type: "done" };
  return status === "stopped" || status === "interrupted" ? { type: "stopped" } : { type: "failed", message: reason };
}
