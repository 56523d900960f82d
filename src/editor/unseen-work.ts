import * as vscode from "vscode";
import type { Editor } from "./context.ts";
import type { Conversations } from "./conversations.ts";
import { withoutMarkup } from "./text.ts";
import type { RunningWork } from "./windows/open-work.ts";

/** Names work that the view does not show, with buttons to show it and to stop it. */
export function offerToStop(editor: Editor, conversations: Conversations, work: RunningWork): void {
  const where = work.elsewhere ? " in another window, or in one that was closed" : "";
  const message = withoutMarkup(`“${work.title}” is still running${where}.`);
  const act = async (picked: string | undefined): Promise<void> => {
    if (picked === "Stop") await conversations.stop(work.id);
    if (picked === "Show") await vscode.commands.executeCommand("fusion.openChat", work.id);
  };
  void vscode.window
    .showWarningMessage(message, "Stop", ...(work.canShow ? ["Show"] : []))
    .then((picked) => act(picked).catch((error) => editor.report(error)));
}
