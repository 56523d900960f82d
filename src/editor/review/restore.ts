import { oneLine } from "../../fusion/text/strings.ts";
import type { WindowEditor } from "../editor.ts";
import { quoted, targetOf, turnOf } from "../history/target.ts";
import { changeBack } from "./change-back.ts";
import { changesSince } from "./scope.ts";

export async function restore(editor: WindowEditor, argument: unknown): Promise<void> {
  const target = await targetOf(editor, argument);
  const turn = await turnOf(target, "Restore files to before which message?");
  if (!turn) return;
  await changeBack(editor, {
    conversationId: target.conversation.id,
    title: `Restore files to before ${quoted(turn.text)}`,
    label: `Restored to before ${quoted(turn.text)}`,
    preview: true,
    changes({ feed }) {
      if (!turn.before) throw new Error("No snapshot was taken before that message, so its files cannot be restored.");
      return changesSince(feed.state, turn);
    },
  });
}

export async function undoRestore(editor: WindowEditor, argument: unknown): Promise<void> {
  const { conversation, id } = await targetOf(editor, argument);
  const restores = conversation.feed.state.entries.filter((entry) => entry.type === "restored");
  const undone = id ? restores.find((entry) => entry.id === id) : restores.at(-1);
  if (!undone) throw new Error("This chat has no restore or revert to undo.");
  const what = oneLine(undone.label, 100);
  await changeBack(editor, {
    conversationId: conversation.id,
    title: `Undo: ${what}`,
    label: `Undone: ${what}`,
    changes: () => [undone.changes],
    isUndo: true,
  });
}
