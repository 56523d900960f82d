import { realpathSync } from "node:fs";
import * as vscode from "vscode";
import type { Diagnostic, EditorAbilities } from "../acp/editor-abilities.ts";
import type { ProxySettings } from "../builtin/protocol.ts";
import { openTerminal } from "./terminal.ts";

const SEVERITIES = ["error", "warning", "information", "hint"] as const;

function unsavedFiles(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === "file");
}

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** The agent and the editor may reach one file by different links, or in different letter case. */
function unsavedFile(path: string): vscode.TextDocument | undefined {
  return unsavedFiles().find(({ fileName }) => realPath(fileName) === realPath(path));
}

async function replaceUnsaved(path: string, text: string): Promise<void> {
  const document = unsavedFile(path) ?? (await vscode.workspace.openTextDocument(path));
  const edit = new vscode.WorkspaceEdit();
  // The editor keeps a file's byte order mark apart from its text.
  edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), text.replace(/^\uFEFF/, ""));
  if (!(await vscode.workspace.applyEdit(edit))) throw new Error(`The editor refused the change to ${path}.`);
  if (!(await document.save()) && document.isDirty) throw new Error(`The editor could not save ${path}.`);
}

function diagnostics(): Diagnostic[] {
  const position = ({ line, character }: vscode.Position): Diagnostic["range"]["start"] => ({ line, character });
  return vscode.languages
    .getDiagnostics()
    .filter(([uri]) => uri.scheme === "file")
    .flatMap(([uri, problems]) =>
      problems.map(({ message, severity, range, source }) => ({
        path: uri.fsPath,
        message,
        severity: SEVERITIES[severity],
        range: { start: position(range.start), end: position(range.end) },
        source,
      })),
    );
}

/** Only the user's own settings count: a repository must not choose where requests and their keys go. */
function proxy(): ProxySettings | undefined {
  const users = <Value>(key: string): Value | undefined =>
    vscode.workspace.getConfiguration("http").inspect<Value>(key)?.globalValue;
  const url = users<string>("proxy")?.trim();
  return url && users("proxySupport") !== "off" ? { url, except: users<string[]>("noProxy") ?? [] } : undefined;
}

export const abilities: EditorAbilities = {
  remoteName: vscode.env.remoteName,
  unsavedText: (path) => unsavedFile(path)?.getText(),
  replaceUnsaved,
  diagnostics,
  proxy,
  runInTerminal: openTerminal,
  openUrl: async (url) => void (await vscode.env.openExternal(vscode.Uri.parse(url, true))),
};

/** Agents read and write the disk, and the turn's snapshot must hold the user's work. */
export async function saveWorkspaceFiles(): Promise<void> {
  const documents = unsavedFiles().filter(({ uri }) => vscode.workspace.getWorkspaceFolder(uri));
  await Promise.allSettled(documents.map((document) => document.save()));
  const names = documents.filter(({ isDirty }) => isDirty).map(({ uri }) => vscode.workspace.asRelativePath(uri));
  if (names.length > 0) throw new Error(`${names.join(", ")}. Your changes are still in the editor.`);
}
