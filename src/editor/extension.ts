import type * as vscode from "vscode";
import { activate as activateCommands } from "./commands/index.ts";
import { activate as activateComments } from "./comments/index.ts";
import { activate as activateDocuments } from "./documents/index.ts";
import { WindowEditor } from "./editor.ts";
import { activate as activateHistory } from "./history/index.ts";
import { activate as activateModels } from "./models/index.ts";
import { activate as activateReview } from "./review/index.ts";
import { showStatusBar } from "./status-bar.ts";
import { listenToTerminals } from "./terminal-history.ts";
import { activate as activateWorktree } from "./worktree/index.ts";

let editor: WindowEditor | undefined;

/** Only registers. It starts no process, reads no file, and leaves the core unloaded. */
export function activate(context: vscode.ExtensionContext): void {
  editor = new WindowEditor(context);
  for (const part of [
    activateCommands,
    activateModels,
    activateDocuments,
    activateHistory,
    activateReview,
    activateWorktree,
    activateComments,
  ]) {
    part(editor);
  }
  showStatusBar(editor);
  context.subscriptions.push(...listenToTerminals());
}

export async function deactivate(): Promise<void> {
  await editor?.close();
}
