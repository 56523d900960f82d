import * as vscode from "vscode";
import type { DraftItem } from "../../webview/intents.ts";
import type { Editor } from "../context.ts";
import { attachProblems, attachSelection, mentionOf } from "../view/attachments.ts";
import { needsFixing } from "./quick-fix.ts";

/** How much code around a problem goes with it. */
const LINES_AROUND = 5;

function activeUri(): vscode.Uri {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input as { uri?: vscode.Uri } | undefined;
  const uri = vscode.window.activeTextEditor?.document.uri ?? input?.uri;
  if (!uri) throw new Error("Open a file first.");
  return uri;
}

/** A file on disk is read when the message is sent. Any other document, an untitled one say, is taken as it is now. */
async function itemOf(uri: vscode.Uri): Promise<DraftItem> {
  if (uri.scheme !== "file") {
    const document = await vscode.workspace.openTextDocument(uri);
    return attachSelection(document, document.validateRange(new vscode.Range(0, 0, document.lineCount, 0)));
  }
  const { type } = await vscode.workspace.fs.stat(uri);
  return mentionOf(uri, type & vscode.FileType.Directory ? "folder" : "file");
}

async function attachmentsOf(clicked: vscode.Uri | undefined, selected: unknown): Promise<DraftItem[]> {
  // Only the explorer passes a list.
  if (Array.isArray(selected) && selected.length > 0) return Promise.all(selected.map(itemOf));
  const uri = clicked ?? activeUri();
  const text = vscode.window.activeTextEditor;
  const ranges = text?.document.uri.toString() === uri.toString() ? text.selections.filter((s) => !s.isEmpty) : [];
  return text && ranges.length > 0 ? ranges.map((range) => attachSelection(text.document, range)) : [await itemOf(uri)];
}

/** Attaches the files chosen in the explorer, or the editor's selection, or else its whole file, to the draft. */
export async function addToChat(editor: Editor, clicked?: vscode.Uri, selected?: unknown): Promise<void> {
  const [attachments] = await Promise.all([attachmentsOf(clicked, selected), editor.chat()]);
  await editor.view.insert({ attachments });
}

/** The problems at the cursor, or else all of the file's. */
function problemsOf(uri: vscode.Uri): vscode.Diagnostic[] {
  const all = vscode.languages.getDiagnostics(uri).filter(needsFixing);
  const near = all.filter(({ range }) => vscode.window.activeTextEditor?.selection.intersection(range));
  return near.length > 0 ? near : all;
}

export async function fixProblems(editor: Editor, uri = activeUri(), problems = problemsOf(uri)): Promise<void> {
  const name = vscode.workspace.asRelativePath(uri);
  if (problems.length === 0) throw new Error(`${name} has no errors or warnings.`);
  const [chat, document] = await Promise.all([editor.chat(), vscode.workspace.openTextDocument(uri)]);
  const { start, end } = problems.map(({ range }) => range).reduce((whole, range) => whole.union(range));
  const code = new vscode.Range(Math.max(0, start.line - LINES_AROUND), 0, end.line + LINES_AROUND + 1, 0);
  chat.send({
    text: `Fix ${problems.length === 1 ? "this problem" : "these problems"} in ${name}.`,
    attachments: [
      attachProblems(`Problems in ${name}`, [[uri, problems]]),
      attachSelection(document, document.validateRange(code)),
    ],
  });
  await editor.view.focus();
}
