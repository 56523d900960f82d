import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type { ChangeSet } from "../../fusion/model/changes.ts";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { oneLine, plural } from "../../fusion/text/strings.ts";
import { carryOut } from "../../workspace/change-back.ts";
import type { RestoreItem } from "../../workspace/restore-plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isRunning, isWatched } from "../context.ts";
import type { WindowEditor } from "../editor.ts";
import { once } from "../once.ts";
import { withoutMarkup } from "../text.ts";
import { unsavedDocuments } from "../unsaved.ts";
import type { Decisions } from "./decisions.ts";
import { narrowToHunks } from "./narrow.ts";
import { confirmPaths } from "./preview.ts";
import { snapshotUri } from "./snapshots.ts";

/** A restore, a revert or an undo. */
export interface Request {
  conversationId: string;
  /** Asks the user, as in "Restore files to before …". */
  title: string;
  /** Stands in the chat afterwards. */
  label: string;
  /** Read only once the chat has stopped, since stopping records its last changes. */
  changes(conversation: Conversation): ChangeSet[] | Promise<ChangeSet[]>;
  /** `changes` is one restore, which is to be undone. */
  isUndo?: boolean;
  /** Only these of the changed files. */
  paths?: string[];
  /** With these, only the undecided hunks go back in a file that has some. */
  decisions?(): Promise<Decisions>;
  /** Without this, the user is asked only when something of theirs could be lost. */
  preview?: boolean;
}

const changedBack = new vscode.EventEmitter<void>();
/** The files are on the disk. The chat's own record comes earlier, before the first of them changes. */
export const onDidChangeBack = changedBack.event;

async function confirm(question: string, detail: string, action: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, action)) === action;
}

/** An agent that is at work could write between the preview and the restore, or go on from files that are gone. */
async function bringToRest(conversation: Conversation): Promise<boolean> {
  if (isRunning(conversation)) {
    const detail = "Its agents may be writing files, so it has to stop first.";
    if (!(await confirm("This chat is still running.", detail, "Stop and Continue"))) return false;
    await conversation.stop();
  }
  await conversation.idle();
  return true;
}

/** Once saved, the user's edits are on the disk, where the plan sees them and an undo brings them back. */
async function saveBuffers(workspace: Workspace, paths: Set<string>): Promise<boolean> {
  const unsaved = unsavedDocuments().filter(({ uri }) => paths.has(workspace.name(uri.fsPath)));
  if (unsaved.length === 0) return true;
  const names = oneLine(unsaved.map(({ uri }) => workspace.name(uri.fsPath)).join(", "), 300);
  const detail = `${names}\n\nOnce they are saved, you are asked before your changes to them are replaced.`;
  if (!(await confirm("Some of these files have unsaved changes.", detail, "Save and Continue"))) return false;
  for (const document of unsaved) {
    if (!(await document.save())) throw new Error(`${document.uri.fsPath} could not be saved, so no file was changed.`);
  }
  return true;
}

async function compare(workspace: Workspace, { path, snapshot }: RestoreItem): Promise<unknown> {
  const file = vscode.Uri.file(workspace.absolute(path));
  const then = snapshotUri(file, snapshot, path);
  const options = { preserveFocus: true, preview: true };
  if (!existsSync(file.fsPath)) return vscode.commands.executeCommand("vscode.open", then, options);
  return vscode.commands.executeCommand("vscode.diff", file, then, `${path} (now ↔ restored)`, options);
}

async function choose(
  editor: WindowEditor,
  request: Request,
  items: RestoreItem[],
  sets: ChangeSet[],
): Promise<string[] | undefined> {
  const { workspace } = (await editor.host()).siteOf(request.conversationId);
  const [only] = items;
  if (!request.preview && items.every(({ status }) => status === "safe")) return items.map(({ path }) => path);
  if (only && request.paths?.length === 1) {
    if (only.status === "impossible") throw new Error(`${only.path} cannot be changed back. ${only.reason}`);
    const detail = `${only.reason ?? ""} You can undo this afterwards.`.trim();
    return (await confirm(`${request.title}?`, detail, "Revert")) ? [only.path] : undefined;
  }
  const uncovered = request.paths || !request.preview || !sets[0] ? [] : await workspace.uncovered(sets[0].before);
  return confirmPaths({ title: request.title, items, uncovered, compare: (item) => compare(workspace, item) });
}

/** Puts files back as they were before some changes, and records that in the chat so that it can be undone. */
export function changeBack(editor: WindowEditor, request: Request): Promise<void> {
  return once(`${request.conversationId} ${request.title}`, () => askAndChangeBack(editor, request));
}

async function askAndChangeBack(editor: WindowEditor, request: Request): Promise<void> {
  const { workspace } = (await editor.host()).siteOf(request.conversationId);
  const { conversationId, label } = request;
  const conversation = await editor.find(conversationId);
  if (!(await bringToRest(conversation))) return;
  const sets = await request.changes(conversation);
  const paths = new Set(request.paths ?? sets.flatMap(({ files }) => files.map(({ path }) => path)));
  if (!(await saveBuffers(workspace, paths))) return;

  const undone = request.isUndo && sets[0];
  const whole = await (undone ? workspace.planUndo(undone) : workspace.planRestore(sets, request.paths));
  const decisions = await request.decisions?.();
  const narrowed = decisions && (await narrowToHunks({ workspace, chat: conversationId, decisions }, whole, sets));
  const plan = narrowed?.plan ?? whole;
  if (plan.items.length === 0) {
    void vscode.window.showInformationMessage("There is nothing to change back: the files are as they were.");
    return;
  }
  const chosen = await choose(editor, request, plan.items, sets);
  if (!chosen?.length) return;

  // The preview may have stood open for a long time.
  const found = await editor.find(conversationId);
  const writer = isWatched(found) ? await editor.take(conversationId) : found;
  if (!(await bringToRest(writer)) || !(await saveBuffers(workspace, new Set(chosen)))) return;
  const changes = await carryOut(workspace, writer, label, plan, chosen)
    .then((made) => {
      narrowed?.done(chosen);
      return made;
    })
    .finally(() => changedBack.fire());

  const record = writer.feed.state.entries.findLast((entry) => entry.type === "restored");
  const message = withoutMarkup(`${label}: ${plural(changes.files.length, "file")} changed.`);
  void vscode.window.showInformationMessage(message, "Undo").then(async (undo) => {
    if (undo) await vscode.commands.executeCommand("fusion.undoRestore", { conversationId, id: record?.id });
  });
}
