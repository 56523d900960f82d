import { lastOutcome } from "../fusion/model/last-outcome.ts";
import type { Role } from "../fusion/model/roles.ts";
import { type ChatState, isBusy } from "../fusion/model/state.ts";
import type { Conversation } from "../fusion/pair/chat.ts";
import { isRunning, isWatched } from "./context.ts";

export type Status =
  | { type: "asking"; role: Role; conversationId: string }
  | { type: "stopping" }
  /** The chat that is shown is at work in another window. */
  | { type: "elsewhere" }
  | { type: "working"; role: Role }
  /** Only chats that are not shown are at work. */
  | { type: "background"; count: number }
  | { type: "failed" }
  | { type: "idle"; paired: boolean };

function ownStatus(state: ChatState | undefined): Status | undefined {
  if (!state || !isBusy(state)) return undefined;
  if ([state.lead, state.sidekick].every(({ running, stopping }) => !running || stopping)) return { type: "stopping" };
  return { type: "working", role: state.sidekick.running ? "sidekick" : "lead" };
}

/** A question of any chat comes first, since that work stands still until the user sees it. */
export function statusOf(current: Conversation | undefined, open: Conversation[], pairedByDefault: boolean): Status {
  for (const conversation of current ? [current, ...open] : open) {
    const [question] = conversation.feed.state.questions;
    if (question) return { type: "asking", role: question.role, conversationId: conversation.id };
  }
  if (isWatched(current) && isRunning(current)) return { type: "elsewhere" };
  const state = current?.feed.state;
  const count = open.filter(({ feed }) => isBusy(feed.state)).length;
  const paired = state?.settings?.enabled ?? pairedByDefault;
  const resting: Status =
    state && lastOutcome(state)?.type === "failed" ? { type: "failed" } : { type: "idle", paired };
  return ownStatus(state) ?? (count > 0 ? { type: "background", count } : resting);
}
