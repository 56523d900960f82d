import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { oneLine } from "../../fusion/text/strings.ts";
import type { WindowEditor } from "../editor.ts";
import { conversationOf } from "../history/target.ts";
import { once } from "../once.ts";
import { lossOf } from "./loss.ts";
import { withProgress, withWorktreeChat, worktreeOf } from "./target.ts";

export function newWorktreeChat(editor: WindowEditor, argument: unknown): Promise<void> {
  return once("new worktree", async () => {
    const [host, origin] = await Promise.all([editor.host(), conversationOf(editor, argument)]);
    await editor.view.showNear(await withProgress("Making a worktree…", () => host.newWorktreeChat()), origin);
    await editor.view.focus();
  });
}

export function makeBranch(editor: WindowEditor, argument: unknown): Promise<void> {
  return withWorktreeChat(editor, argument, async ({ id, feed }, { worktrees }) => {
    const name = await vscode.window.showInputBox({
      title: "Make a Branch",
      prompt: "The worktree's files are committed to a new branch. Your folder stays as it is.",
      value: await worktrees.suggestBranch(id, feed.state.title),
    });
    if (name?.trim()) await withProgress("Making the branch…", () => worktrees.makeBranch(id, name.trim()));
  });
}

async function placeOf(editor: WindowEditor, argument: unknown): Promise<{ path: string; title: string }> {
  const conversation = await conversationOf(editor, argument);
  const { path } = worktreeOf(conversation);
  if (!existsSync(path)) throw new Error(`This chat's worktree is no longer in ${path}.`);
  return { path, title: conversation.feed.state.title };
}

export async function openWorktree(editor: WindowEditor, argument: unknown): Promise<void> {
  const { path } = await placeOf(editor, argument);
  await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(path), {
    forceNewWindow: true,
    noRecentEntry: true,
  });
}

export async function openWorktreeTerminal(editor: WindowEditor, argument: unknown): Promise<void> {
  const { path, title } = await placeOf(editor, argument);
  vscode.window
    .createTerminal({ name: oneLine(title, 30) || "Worktree", cwd: path, iconPath: new vscode.ThemeIcon("git-branch") })
    .show();
}

export function discardWorktree(editor: WindowEditor, argument: unknown): Promise<void> {
  return withWorktreeChat(editor, argument, async ({ id }, host) => {
    const loss = await lossOf(host, id);
    const detail = `${loss || "Nothing in it is waiting to be applied."}\n\nThe chat stays, but cannot go on.`;
    if (await vscode.window.showWarningMessage("Discard this chat's worktree?", { modal: true, detail }, "Discard"))
      await withProgress("Removing the worktree…", () => host.worktrees.discard(id, { force: loss !== "" }));
  });
}
