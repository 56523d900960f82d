import * as vscode from "vscode";
import type { Chat } from "../../fusion/pair/chat.ts";
import { plural } from "../../fusion/text/strings.ts";
import { conflictLines, listed, NOTHING_TO_UNDO, notAppliedText, nothingToApply } from "../../fusion/text/worktree.ts";
import { unlessAborted } from "../../fusion/util/promises.ts";
import type { Host } from "../../host/contract.ts";
import type { Outcome } from "../../host/worktrees.ts";
import type { WindowEditor } from "../editor.ts";
import { targetOf } from "../history/target.ts";
import { snapshotUri } from "../review/snapshots.ts";
import { withProgress, withWorktreeChat } from "./target.ts";

const MOST_OPENED = 10;
const RELOAD_MS = 2000;
const TO_PAIR = "Ask the Pair";
const TO_EDITOR = "Merge in the Editor";

function askAbout({ conflicts }: Outcome, question: string, ...ways: string[]): Thenable<string | undefined> {
  const detail = `${listed(conflictLines(conflicts), MOST_OPENED)}\n\nNothing in your folder has changed.`;
  return vscode.window.showWarningMessage(
    `${plural(conflicts.length, "conflict")} ${question}`,
    { modal: true, detail },
    ...ways,
  );
}

export function applyWorktree(editor: WindowEditor, argument: unknown): Promise<void> {
  return withWorktreeChat(editor, argument, async (chat, host) => {
    const apply = (markers: boolean): Promise<Outcome> =>
      withProgress("Applying the worktree…", () => host.worktrees.apply(chat.id, { markers }));
    let outcome = await apply(false);
    if (outcome.conflicts.length > 0) {
      const way = await askAbout(outcome, "with your folder.", TO_PAIR, TO_EDITOR);
      if (way === TO_PAIR) return handBack(host, chat);
      if (!way) return;
      outcome = await apply(true);
      await showConflicts(host, chat, outcome, true);
    } else if (!outcome.applied) {
      void vscode.window.showInformationMessage(nothingToApply(chat.feed.state.applies));
    }
    if (outcome.leftOut.length > 0) chat.notify("warning", notAppliedText(outcome.leftOut));
  });
}

export async function undoApply(editor: WindowEditor, argument: unknown): Promise<void> {
  const { conversation, id: entryId } = await targetOf(editor, argument);
  await withWorktreeChat(editor, { conversationId: conversation.id }, async (chat, host) => {
    const undo = (markers: boolean): Promise<Outcome> =>
      withProgress("Undoing the apply…", () => host.worktrees.undo(chat.id, { markers, entryId }));
    const outcome = await undo(false);
    if (outcome.conflicts.length > 0) {
      if (await askAbout(outcome, "with later changes.", TO_EDITOR))
        await showConflicts(host, chat, await undo(true), false);
    } else if (!outcome.applied) {
      void vscode.window.showInformationMessage(NOTHING_TO_UNDO);
    }
  });
}

async function handBack(host: Host, chat: Chat): Promise<void> {
  const text = await host.worktrees.handBack(chat.id);
  if (text) chat.send({ text, toLead: true });
}

/** The merge view starts from the text in the editor, which hears of the apply a moment later. */
async function caughtUp(uri: vscode.Uri): Promise<void> {
  const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
  if (!open || open.getText().includes("<<<<<<< ")) return;
  const reloaded = Promise.withResolvers<void>();
  const listener = vscode.workspace.onDidChangeTextDocument(({ document }) => document === open && reloaded.resolve());
  await unlessAborted(reloaded.promise, AbortSignal.timeout(RELOAD_MS));
  listener.dispose();
}

/** The files have both sides between markers, which the text editor can settle too, should there be no merge view. */
async function showConflicts(
  host: Host,
  chat: Chat,
  { applied, conflicts }: Outcome,
  inMergeView: boolean,
): Promise<void> {
  if (conflicts.length === 0) return;
  chat.notify(
    "warning",
    `${plural(conflicts.length, "conflict")} in your folder:\n${listed(conflictLines(conflicts))}`,
  );
  for (const { path, base, ours, theirs } of conflicts.filter(({ marked }) => marked).slice(0, MOST_OPENED)) {
    const output = vscode.Uri.file(host.worktrees.pathInFolder(chat.id, path));
    const asText = (): Thenable<unknown> => vscode.commands.executeCommand("vscode.open", output, { preview: false });
    if (!applied || !inMergeView) {
      await asText();
      continue;
    }
    await caughtUp(output);
    // No stable API opens the merge view. This is the command that the editor's own git support calls.
    const opening = vscode.commands.executeCommand("_open.mergeEditor", {
      base: snapshotUri(output, applied.bases.before, base.path),
      input1: { uri: snapshotUri(output, applied.bases.after, theirs.path), title: "The chat" },
      input2: { uri: snapshotUri(output, applied.changes.before, ours.path), title: "Your folder" },
      output,
    });
    await opening.then(undefined, asText);
  }
}
