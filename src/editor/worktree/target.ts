import * as vscode from "vscode";
import type { WorktreeState } from "../../fusion/model/worktree.ts";
import type { Chat, Conversation } from "../../fusion/pair/chat.ts";
import type { Host } from "../../host/contract.ts";
import { isRunning } from "../context.ts";
import type { WindowEditor } from "../editor.ts";
import { conversationOf } from "../history/target.ts";
import { once } from "../once.ts";

export function worktreeOf({ feed }: Conversation): WorktreeState {
  if (!feed.state.worktree) throw new Error("This chat has no worktree: it works in your folder itself.");
  return feed.state.worktree;
}

/** Runs `work` on the chat that a command is aimed at, once that has stopped, and keeps the chat open meanwhile. */
export async function withWorktreeChat(
  editor: WindowEditor,
  argument: unknown,
  work: (chat: Chat, host: Host) => Promise<unknown>,
): Promise<void> {
  const conversation = await conversationOf(editor, argument);
  const conversations = await editor.conversations();
  worktreeOf(conversation);
  await once(`worktree ${conversation.id}`, async () => {
    if (isRunning(conversation)) {
      const options = { modal: true, detail: "Its agents may be writing files, so it has to stop first." };
      if (!(await vscode.window.showWarningMessage("This chat is still running.", options, "Stop and Continue")))
        return;
      await conversations.stop(conversation.id);
    }
    const chat = await editor.take(conversation.id);
    await conversations.hold(chat, () => work(chat, conversations.host));
  });
}

export async function withProgress<Result>(title: string, work: () => Promise<Result>): Promise<Result> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);
}
