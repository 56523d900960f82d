import { oneLine, quoted } from "../../fusion/text/strings.ts";
import { changesToRestore, restoreLabel, undoLabel } from "../../workspace/change-back.ts";
import type { WindowEditor } from "../editor.ts";
import { targetOf, turnOf } from "../history/target.ts";
import { changeBack } from "./change-back.ts";

export async function restore(editor: WindowEditor, argument: unknown): Promise<void> {
  const target = await targetOf(editor, argument);
  const turn = await turnOf(target, "Restore files to before which message?");
  if (!turn) return;
  await changeBack(editor, {
    conversationId: target.conversation.id,
    title: `Restore files to before ${quoted(turn.text)}`,
    label: restoreLabel(turn),
    preview: true,
    changes: ({ feed }) => changesToRestore(feed.state, turn),
  });
}

export async function undoRestore(editor: WindowEditor, argument: unknown): Promise<void> {
  const { conversation, id } = await targetOf(editor, argument);
  const restores = conversation.feed.state.entries.filter((entry) => entry.type === "restored");
  const undone = id ? restores.find((entry) => entry.id === id) : restores.at(-1);
  if (!undone) throw new Error("This chat has no restore or revert to undo.");
  await changeBack(editor, {
    conversationId: conversation.id,
    title: `Undo: ${oneLine(undone.label, 100)}`,
    label: undoLabel(undone),
    changes: () => [undone.changes],
    isUndo: true,
  });
}
