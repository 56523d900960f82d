import * as vscode from "vscode";
import { realPath, within } from "../system/files/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The text that an agent's edit has put into a document, until it is saved. */
const agentsTexts = new WeakMap<vscode.TextDocument, string>();

type Document = vscode.TextDocument | vscode.NotebookDocument;

function isUnsaved({ isDirty, uri }: Document): boolean {
  return isDirty && uri.scheme === "file";
}

export function unsavedDocuments(): Document[] {
  return [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments].filter(isUnsaved);
}

/** The agent and the editor may reach one file by different links, or in different letter case. */
function unsavedAmong<Each extends Document>(documents: readonly Each[], path: string): Each | undefined {
  return documents.find((document) => isUnsaved(document) && realPath(document.uri.fsPath) === realPath(path));
}

function unsavedFile(path: string): vscode.TextDocument | undefined {
  return unsavedAmong(vscode.workspace.textDocuments, path);
}

export function unsavedText(path: string): string | undefined {
  return unsavedFile(path)?.getText();
}

export async function checkWrite(path: string, text: string): Promise<void> {
  // The editor does not tell what an unsaved notebook's file would hold.
  if (unsavedAmong(vscode.workspace.notebookDocuments, path))
    throw new Error(`The user has unsaved changes in the notebook ${path}. Ask them to save it, then read it again.`);
  const encoding = unsavedFile(path)?.encoding;
  if (!encoding || encoding.startsWith("utf")) return;
  const saved = await vscode.workspace.decode(await vscode.workspace.encode(text, { encoding }), { encoding });
  const kept = new Set(saved);
  const lost = [...new Set(text)].find((character) => !kept.has(character));
  if (lost) throw new Error(`${path} is open in the encoding ${encoding}, which cannot hold "${lost}".`);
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
function isBeingMerged({ uri }: Document): boolean {
  const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
  return inputs.some((input) => (input as { result?: vscode.Uri } | undefined)?.result?.toString() === uri.toString());
}

/** Agents read and write the disk, and the turn's snapshot must hold the user's work. */
export async function saveWorkspaceFiles(roots: string[]): Promise<void> {
  const documents = unsavedDocuments().filter(({ uri: { fsPath } }) =>
    roots.some((root) => within(root, fsPath) ?? within(realPath(root), realPath(fsPath))),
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
