import type { Conversation } from "../../fusion/pair/chat.ts";
import { isRunning } from "../context.ts";

/** `undefined` for a conversation that is at rest. */
export function stageOfWork(conversation: Conversation): "waiting" | "working" | undefined {
  if (conversation.feed.state.questions.length > 0) return "waiting";
  return isRunning(conversation) ? "working" : undefined;
}
