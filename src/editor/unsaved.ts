import * as vscode from "vscode";
import { realPath, within } from "../system/files/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The text that an agent's edit has put into a document, until it is saved. */
const agentsTexts = new WeakMap<vscode.TextDocument, string>();

function unsavedFiles(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === "file");
}

/** The agent and the editor may reach one file by different links, or in different letter case. */
function unsavedFile(path: string): vscode.TextDocument | undefined {
  return unsavedFiles().find(({ fileName }) => realPath(fileName) === realPath(path));
}

export function unsavedText(path: string): string | undefined {
  return unsavedFile(path)?.getText();
}

/** The save holds the user's typing too, so the workspace is first told what the file was without the agent's edit. */
export async function replaceUnsaved(workspace: Workspace, path: string, text: string): Promise<void> {
  const document = unsavedFile(path) ?? (await vscode.workspace.openTextDocument(path));
  const typed = document.getText();
  // The editor keeps a file's byte order mark apart from its text.
  const edited = text.replace(/^\uFEFF/, "");
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), edited);
  agentsTexts.set(document, edited);
  try {
    if (!(await vscode.workspace.applyEdit(edit))) throw new Error(`The editor refused the change to ${path}.`);
    const usersVersion = await vscode.workspace.encode(typed, { encoding: document.encoding });
    workspace.touches.expect(workspace.name(path), "agent", usersVersion);
    if (!(await document.save()) && document.isDirty) throw new Error(`The editor could not save ${path}.`);
  } finally {
    agentsTexts.delete(document);
  }
}

/** The result in a merge view has neither side of a conflict until the user picks one. */
function isBeingMerged({ uri }: vscode.TextDocument): boolean {
  const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
  return inputs.some((input) => (input as { result?: vscode.Uri } | undefined)?.result?.toString() === uri.toString());
}

/** Agents read and write the disk, and the turn's snapshot must hold the user's work. */
export async function saveWorkspaceFiles(roots: string[]): Promise<void> {
  const documents = unsavedFiles().filter(({ fileName }) =>
    roots.some((root) => within(root, fileName) ?? within(realPath(root), realPath(fileName))),
  );
  await Promise.allSettled(documents.filter((document) => !isBeingMerged(document)).map((document) => document.save()));
  const names = documents.filter(({ isDirty }) => isDirty).map(({ uri }) => vscode.workspace.asRelativePath(uri));
  if (names.length > 0) throw new Error(`${names.join(", ")}. Your changes are still in the editor.`);
}

/** Tells the workspace of the user's saves. A save of exactly what an agent wrote is not one of them. */
export function watchSaves(workspaceAt: (path: string) => Workspace): vscode.Disposable {
  const isUsers = (document: vscode.TextDocument): boolean =>
    !agentsTexts.has(document) || agentsTexts.get(document) !== document.getText();
  const willSave = ({ scheme, fsPath }: vscode.Uri): void => {
    const workspace = scheme === "file" && workspaceAt(fsPath);
    if (workspace) workspace.userWillSave(workspace.name(fsPath));
  };
  const saved = ({ scheme, fsPath }: vscode.Uri): void => {
    const workspace = scheme === "file" && workspaceAt(fsPath);
    if (workspace) workspace.userSaved(workspace.name(fsPath));
  };
  return vscode.Disposable.from(
    vscode.workspace.onWillSaveTextDocument(({ document }) => isUsers(document) && willSave(document.uri)),
    vscode.workspace.onDidSaveTextDocument((document) => isUsers(document) && saved(document.uri)),
    vscode.workspace.onWillSaveNotebookDocument(({ notebook }) => willSave(notebook.uri)),
    vscode.workspace.onDidSaveNotebookDocument(({ uri }) => saved(uri)),
  );
}
