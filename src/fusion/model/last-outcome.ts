import type { ChatState } from "./state.ts";

/** How the latest work ended: the lead's turn, or a handoff of the user's that no turn of the lead's has followed. */
export function lastOutcome({ handoffs, leadTurnKey, outcome }: ChatState): ChatState["outcome"] {
  const handoff = handoffs.at(-1);
  if (handoff?.by !== "user" || !handoff.report || handoff.key < leadTurnKey) return outcome;
  return { type: handoff.report.status === "completed" ? "done" : "cancelled" };
}
