import * as vscode from "vscode";
import { isRunning } from "../context.ts";
import type { WindowEditor } from "../editor.ts";
import { offerToStop } from "../unseen-work.ts";

/** Stops what is shown. Whatever else still runs on this folder is named, so a stop never seems to have ended it. */
export async function stop(editor: WindowEditor): Promise<void> {
  const conversations = await editor.conversations();
  const shown = editor.current;
  const wasRunning = isRunning(shown);
  await shown?.stop();
  const unseen = conversations.running.filter(({ id }) => id !== shown?.id);
  for (const work of unseen) offerToStop(editor, conversations, work);
  if (!wasRunning && unseen.length === 0) vscode.window.setStatusBarMessage("Fusion: nothing is running.", 3000);
}
