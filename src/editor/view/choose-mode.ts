import * as vscode from "vscode";
import { PERMISSION_MEANINGS, STRATEGIES } from "../../fusion/model/settings.ts";
import type { Editor } from "../context.ts";

const CHOICES = {
  permissions: { title: "What agents may do without asking, in all chats", meanings: PERMISSION_MEANINGS },
  strategy: { title: "Who gets a request first, in all chats", meanings: STRATEGIES },
};

/** These are the user's settings, so the choice holds for every chat from its next request. */
export async function chooseMode(editor: Editor, key: keyof typeof CHOICES): Promise<void> {
  const { title, meanings } = CHOICES[key];
  const current = (await editor.host()).options.config()[key];
  const modes = Object.entries(meanings).map(([label, detail]) => ({
    label,
    detail,
    description: label === current ? "current" : undefined,
  }));
  const picked = await vscode.window.showQuickPick(modes, { title });
  if (!picked) return;
  await vscode.workspace.getConfiguration("fusion").update(key, picked.label, vscode.ConfigurationTarget.Global);
}
