import { type ChatState, type Entry, isBusy, lastAnswer, lastWords } from "./state.ts";

/** The label of the attachment that holds the plan as the user has rewritten it. */
export const EDITED_PLAN = "My edit of the plan";

export function isEditedPlan<Item extends { type: string; label: string }>(
  item: Item,
): item is Extract<Item, { type: "text" }> {
  return item.type === "text" && item.label === EDITED_PLAN;
}

/** The user meets one plan mode, whether it is Fusion's or the lead's own. */
export function isPlanning(state: ChatState): boolean {
  return state.planMode || state.lead.planning;
}

/** The plan that waits for the user to go ahead: what the lead ended its turn with in plan mode. */
export function proposedPlan(state: ChatState): string | undefined {
  return (state.planned && isPlanning(state) && !isBusy(state) && lastAnswer(state) && planIn(state)) || undefined;
}

/** A to-do list or a question may part the plan from a closing remark. So it begins at the longest message since any work. */
function planIn({ entries, leadTurnKey }: ChatState): string {
  const isWork = (entry: Entry): boolean =>
    entry.type === "tool" ? entry.call.kind !== "think" : entry.type === "handoff" || entry.type === "user";
  const said = entries.slice(0, entries.findLastIndex((entry) => entry.type === "text" && entry.text.trim()) + 1);
  const since = (said.at(-1)?.key ?? 0) >= leadTurnKey ? leadTurnKey : 0;
  const parts: Entry[][] = [[]];
  for (const entry of said.slice(said.findLastIndex((each) => isWork(each) || each.key < since) + 1)) {
    if (entry.type === "tool") parts.push([]);
    else parts.at(-1)?.push(entry);
  }
  const messages = parts.map(lastWords).filter(Boolean);
  const lengths = messages.map(({ length }) => length);
  return messages.slice(lengths.lastIndexOf(Math.max(...lengths))).join("\n\n");
}
