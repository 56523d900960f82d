import * as vscode from "vscode";
import type { ChatState } from "../../fusion/model/state.ts";
import { plural } from "../../fusion/text/strings.ts";
import type { WindowEditor } from "../editor.ts";
import { quoted, type Target, targetOf, turnOf } from "../history/target.ts";
import { withoutMarkup } from "../text.ts";
import { changeBack } from "./change-back.ts";
import { ReviewPanel } from "./panel.ts";
import { notesOf, type ReviewedFile, type Scope } from "./review.ts";
import { changesOfTurn, changesSince } from "./scope.ts";

let panel: ReviewPanel | undefined;

async function scopeOf(target: Target): Promise<Scope> {
  const { conversation, handoffId, turnId } = target;
  const { state } = conversation.feed;
  const conversationId = conversation.id;
  if (handoffId) {
    const handoff = state.handoffs.find(({ id }) => id === handoffId);
    if (!handoff?.report) throw new Error("A handoff can be reviewed once it has ended.");
    const { changes, changesError } = handoff.report.evidence;
    if (!changes) throw new Error(`The changes of this handoff are not known: ${changesError}`);
    return { conversationId, title: `handoff ${handoff.number}`, changes: () => [changes] };
  }
  const turn = turnId && (await turnOf(target, ""));
  if (turn) return { conversationId, title: quoted(turn.text), changes: (now: ChatState) => changesOfTurn(now, turn) };
  return { conversationId, title: "whole chat", changes: (now) => changesSince(now, undefined) };
}

export async function review(editor: WindowEditor, argument: unknown): Promise<void> {
  panel ??= new ReviewPanel(editor);
  await panel.open(await scopeOf(await targetOf(editor, argument)));
}

/** From the palette there may be no review yet, and then that of the whole chat is opened. */
async function openReview(editor: WindowEditor): Promise<ReviewPanel | undefined> {
  if (!panel?.scope) await review(editor, undefined);
  return panel?.scope && panel;
}

/** The row or the editor that the command came from, else the active editor's file, else the user's pick. */
async function fileOf(open: ReviewPanel, argument: unknown, title: string): Promise<ReviewedFile | undefined> {
  const given = argument instanceof vscode.Uri ? argument : (argument as Partial<ReviewedFile> | undefined)?.uri;
  const file = open.fileAt(given ?? vscode.window.activeTextEditor?.document.uri);
  if (file) return file;
  const items = open.files
    .filter(({ state }) => state !== "reverted")
    .map((file) => ({ label: withoutMarkup(file.path), description: withoutMarkup(notesOf(file).join(" · ")), file }));
  return (await vscode.window.showQuickPick(items, { title }))?.file;
}

async function revert(
  editor: WindowEditor,
  { scope }: ReviewPanel,
  files: ReviewedFile[],
  preview: boolean,
): Promise<void> {
  if (!scope) return;
  const paths = files.map(({ path }) => path);
  const what = paths.length === 1 ? paths.join() : plural(paths.length, "file");
  await changeBack(editor, {
    conversationId: scope.conversationId,
    title: `Revert ${what}`,
    label: `Reverted ${what}`,
    changes: ({ feed }) => scope.changes(feed.state),
    paths,
    preview,
  });
}

export async function keepFile(editor: WindowEditor, argument: unknown): Promise<void> {
  const open = await openReview(editor);
  const file = open && (await fileOf(open, argument, "Keep which file?"));
  if (file) await open.keep([file]);
}

export async function revertFile(editor: WindowEditor, argument: unknown): Promise<void> {
  const open = await openReview(editor);
  const file = open && (await fileOf(open, argument, "Revert which file?"));
  if (file) await revert(editor, open, [file], false);
}

export async function keepAll(editor: WindowEditor): Promise<void> {
  const open = await openReview(editor);
  await open?.keep(open.files);
}

export async function revertAll(editor: WindowEditor): Promise<void> {
  const open = await openReview(editor);
  const undecided = open?.files.filter(({ state }) => state === "open");
  if (open && undecided) await revert(editor, open, undecided, true);
}
