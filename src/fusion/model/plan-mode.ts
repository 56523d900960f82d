import { type ChatState, isBusy, lastAnswer } from "./state.ts";

/** The user meets one plan mode, whether it is Fusion's or the lead's own. */
export function isPlanning(state: ChatState): boolean {
  return state.planMode || state.lead.planning;
}

/** The plan that waits for the user to go ahead: the lead's last answer in plan mode. */
export function proposedPlan(state: ChatState): string | undefined {
  return (state.planned && isPlanning(state) && !isBusy(state) && lastAnswer(state)) || undefined;
}
