import { changesSince } from "../fusion/changes/scope.ts";
import type { ChangeSet } from "../fusion/model/changes.ts";
import type { ChatState, RestoredEntry, UserEntry } from "../fusion/model/state.ts";
import type { Conversation } from "../fusion/pair/chat.ts";
import { oneLine, quoted } from "../fusion/text/strings.ts";
import type { RestorePlan } from "./restore-plan.ts";
import type { Workspace } from "./workspace.ts";

const UNDONE = "Undone: ";
const FAILED = "Failed, and undone: ";

export function restoreLabel({ text }: UserEntry): string {
  return `Restored to before ${quoted(text)}`;
}

export function undoLabel({ label }: RestoredEntry): string {
  return UNDONE + oneLine(label, 100);
}

export function isUndo({ label }: RestoredEntry): boolean {
  return label.startsWith(UNDONE) || label.startsWith(FAILED);
}

/** What a restore to before this message takes back. */
export function changesToRestore(state: ChatState, turn: UserEntry): ChangeSet[] {
  if (!turn.before) throw new Error("No snapshot was taken before that message, so its files cannot be restored.");
  return changesSince(state, turn);
}

/** Changes the chosen files back. The chat records it first, so that it can be undone, and tells the lead. */
export function carryOut(
  workspace: Workspace,
  chat: Conversation,
  label: string,
  plan: RestorePlan,
  chosen: readonly string[],
): Promise<ChangeSet> {
  return workspace.applyRestore(chat.id, plan, chosen, (made, step) =>
    chat.restored(step === "begun" ? label : FAILED + label, made),
  );
}
