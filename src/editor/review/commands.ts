import * as vscode from "vscode";
import { plural, quoted } from "../../fusion/text/strings.ts";
import { realPath } from "../../system/files/paths.ts";
import { isRunning } from "../context.ts";
import type { WindowEditor } from "../editor.ts";
import { type Target, targetOf, turnOf } from "../history/target.ts";
import { withoutMarkup } from "../text.ts";
import { changeBack } from "./change-back.ts";
import { keepHunksOf, revertHunksOf } from "./hunks/commands.ts";
import { displayOf } from "./hunks/display.ts";
import { documentsAt } from "./hunks/documents.ts";
import { ReviewPanel } from "./panel.ts";
import { notesOf, type ReviewedFile } from "./review.ts";
import { changesOf, type Subject } from "./subject.ts";

let panel: ReviewPanel | undefined;

function panelOf(editor: WindowEditor): ReviewPanel {
  panel ??= new ReviewPanel(editor);
  return panel;
}

async function subjectOf(target: Target): Promise<Subject> {
  const { conversation, handoffId, turnId } = target;
  const conversationId = conversation.id;
  if (handoffId) {
    const handoff = conversation.feed.state.handoffs.find(({ id }) => id === handoffId);
    if (!handoff) throw new Error("That handoff is not in this chat.");
    return { conversationId, handoffId, title: `handoff ${handoff.number}` };
  }
  const turn = turnId && (await turnOf(target, ""));
  return turn ? { conversationId, turnId, title: quoted(turn.text) } : { conversationId, title: "whole chat" };
}

export async function review(editor: WindowEditor, argument: unknown): Promise<void> {
  await panelOf(editor).open(await subjectOf(await targetOf(editor, argument)));
}

/** The editor brings back a review's diff after a reload, and this brings back its list. */
export async function resume(editor: WindowEditor): Promise<void> {
  await panelOf(editor).resume();
}

/** From the palette there may be no review yet, and then that of the whole chat is opened. */
async function openReview(editor: WindowEditor): Promise<ReviewPanel | undefined> {
  if (!panel?.subject) await review(editor, undefined);
  return panel?.subject && panel;
}

/** The row or the editor that a command came from, else the open file. The review's own diff shows many. */
function aimOf(argument: unknown): vscode.Uri | undefined {
  const given = argument instanceof vscode.Uri ? argument : (argument as Partial<ReviewedFile> | undefined)?.uri;
  if (given) return given;
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input as { uri?: vscode.Uri; modified?: vscode.Uri };
  return input?.uri ?? input?.modified;
}

/** Runs `act` on the file that the command is aimed at or, if that has no changes to review, on the user's pick. */
async function withFile(
  editor: WindowEditor,
  argument: unknown,
  title: string,
  act: (subject: Subject, file: ReviewedFile, panel: ReviewPanel) => Promise<void>,
): Promise<void> {
  const aim = aimOf(argument);
  const panel = panelOf(editor);
  const subject = panel.subject ?? (await subjectOf(await targetOf(editor, undefined)));
  const all = panel.subject ? panel.files : await panel.read(subject);
  // The editor may reach the file through a link, as when the folder was opened by one.
  const name =
    aim && (await editor.host()).siteOf(subject.conversationId).workspace.name(aim.with({ scheme: "file" }).fsPath);
  const aimed = all.find(({ uri }) => uri.path === aim?.path) ?? all.find(({ path }) => path === name);
  if (aimed?.state === "reverted") {
    return void vscode.window.showInformationMessage(withoutMarkup(`${aimed.path} has already been reverted.`));
  }
  const files = all.filter(({ state }) => state !== "reverted");
  if (files.length === 0) throw new Error("This chat has no changed files to keep or revert.");
  const items = files.map((file) => ({
    label: withoutMarkup(file.path),
    description: withoutMarkup(notesOf(file).join(" · ")),
    file,
  }));
  const file = aimed ?? (await vscode.window.showQuickPick(items, { title }))?.file;
  if (file) await act(subject, file, panel);
}

async function revert(editor: WindowEditor, subject: Subject, paths: string[], preview: boolean): Promise<void> {
  const what = paths.length === 1 ? paths.join() : plural(paths.length, "file");
  await changeBack(editor, {
    conversationId: subject.conversationId,
    title: `Revert ${what}`,
    label: `Reverted ${what}`,
    changes: (conversation) => changesOf(conversation, subject),
    decisions: () => panelOf(editor).decisionsOn(subject),
    paths,
    preview,
  });
}

/** The file that a command is aimed at, if it has hunks and is not in the open review, whose reach may be narrower. */
async function withHunks(
  editor: WindowEditor,
  argument: unknown,
): Promise<{ path: string; chats: string[] } | undefined> {
  const aim = aimOf(argument);
  const path = aim?.scheme === "file" && realPath(aim.fsPath);
  if (!path || panel?.files.some(({ uri }) => uri.path === vscode.Uri.file(path).path)) return undefined;
  const hunks = (await displayOf(editor)).reviews.look(path)?.hunks ?? [];
  return hunks.length > 0 ? { path, chats: [...new Set(hunks.map(({ chat }) => chat))] } : undefined;
}

export async function keepFile(editor: WindowEditor, argument: unknown): Promise<void> {
  const aimed = await withHunks(editor, argument);
  if (aimed) await keepHunksOf(editor, aimed.path);
  else await withFile(editor, argument, "Keep which file?", (subject, file, open) => open.keep(subject, [file]));
}

export async function revertFile(editor: WindowEditor, argument: unknown): Promise<void> {
  const { path, chats = [] } = (await withHunks(editor, argument)) ?? {};
  if (!path)
    return withFile(editor, argument, "Revert which file?", (subject, file) =>
      revert(editor, subject, [file.path], false),
    );
  // A restore leaves a line in the chat, but the chat would have to stop for it, and the file be saved.
  const chat = editor.open.find(({ id }) => chats.length === 1 && id === chats[0]);
  if (!chat || isRunning(chat) || documentsAt(path).some(({ isDirty }) => isDirty)) return revertHunksOf(editor, path);
  const { workspace } = (await editor.host()).siteOf(chat.id);
  // A worktree chat's restore does not reach the hunks that it has applied to the user's folder.
  if (!workspace.roots.locate(path)) return revertHunksOf(editor, path);
  // The chat knows a renamed file only by its old name.
  if ((await displayOf(editor)).reviews.look(path)?.record.formerPaths?.length) return revertHunksOf(editor, path);
  await revert(editor, { conversationId: chat.id, title: "whole chat" }, [workspace.name(path)], false);
}

export async function keepAll(editor: WindowEditor): Promise<void> {
  const open = await openReview(editor);
  if (open?.subject) await open.keep(open.subject, open.files);
}

export async function revertAll(editor: WindowEditor): Promise<void> {
  const open = await openReview(editor);
  const undecided = open?.files.filter(({ state }) => state === "open").map(({ path }) => path);
  if (open?.subject && undecided) await revert(editor, open.subject, undecided, true);
}
