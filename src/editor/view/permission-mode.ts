import * as vscode from "vscode";
import { PERMISSION_MODES } from "../../fusion/model/settings.ts";
import type { Editor } from "../context.ts";

/** The mode is one of the user's settings, so the choice holds for every chat from its next request. */
export async function choosePermissionMode(editor: Editor): Promise<void> {
  const current = (await editor.host()).options.config().permissions;
  const modes = Object.entries(PERMISSION_MODES).map(([label, detail]) => ({
    label,
    detail,
    description: label === current ? "current" : undefined,
  }));
  const picked = await vscode.window.showQuickPick(modes, { title: "What agents may do without asking, in all chats" });
  if (!picked) return;
  await vscode.workspace
    .getConfiguration("fusion")
    .update("permissions", picked.label, vscode.ConfigurationTarget.Global);
}
