import { z } from "zod";
import { changesOfTurn, changesSince } from "../../fusion/changes/scope.ts";
import type { ChangeSet } from "../../fusion/model/changes.ts";
import type { Conversation } from "../../fusion/pair/chat.ts";

/** What a review is of: a handoff, a turn, or with neither id the whole chat. It is kept over a reload. */
export const subjectSchema = z.object({
  conversationId: z.string(),
  handoffId: z.string().optional(),
  turnId: z.string().optional(),
  title: z.string(),
});

export type Subject = z.output<typeof subjectSchema>;

/** Oldest first. Work that still runs gives its changes so far. */
export async function changesOf(conversation: Conversation, { handoffId, turnId }: Subject): Promise<ChangeSet[]> {
  const { state } = conversation.feed;
  const id = handoffId ?? turnId ?? state.turns.at(-1)?.id;
  const soFar = id === undefined ? undefined : await conversation.changesSoFar(id);
  if (handoffId) {
    const evidence = state.handoffs.find((handoff) => handoff.id === handoffId)?.report?.evidence;
    const changes = evidence?.changes ?? soFar;
    if (evidence && !changes) throw new Error(`The changes of this handoff are not known: ${evidence.changesError}`);
    return changes ? [changes] : [];
  }
  const turn = state.turns.find((each) => each.id === id);
  // The turn may have ended while the disk was read.
  const running = turn?.changes ? undefined : soFar;
  if (!turnId || !turn) return changesSince(state, undefined, running);
  return running ? [running] : changesOfTurn(state, turn);
}
