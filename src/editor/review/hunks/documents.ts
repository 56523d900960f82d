import * as vscode from "vscode";
import { realPath } from "../../../system/files/paths.ts";
import { contentOf } from "../../../workspace/review/file-review.ts";
import { bare } from "../../../workspace/review/page.ts";

const paths = new WeakMap<vscode.TextDocument, string>();

/** The path under which the file is reviewed. Empty for a document that is no file. */
export function pathOf(document: vscode.TextDocument): string {
  const path = paths.get(document) ?? (document.uri.scheme === "file" ? realPath(document.fileName) : "");
  paths.set(document, path);
  return path;
}

/** Links can give a file several. */
export function documentsAt(path: string): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter((document) => pathOf(document) === path);
}

function isUnicode({ encoding }: vscode.TextDocument): boolean {
  return encoding.startsWith("utf");
}

/** Bytes that give the same `Page` lines as the file would, if the document were saved. */
export async function bytesOf(document: vscode.TextDocument): Promise<Buffer> {
  const text = document.getText();
  // The editor has lost the bytes that it could not read.
  const saved = !document.isDirty && text.includes("\uFFFD") ? contentOf(pathOf(document)) : undefined;
  if (saved || isUnicode(document)) return saved ?? Buffer.from(text);
  return Buffer.from(await vscode.workspace.encode(text, { encoding: document.encoding }));
}

/** Lines of a `Page`, as the document would have them. */
export async function textIn(document: vscode.TextDocument, lines: readonly string[]): Promise<string> {
  const bytes = Buffer.from(lines.join(""), "latin1");
  return isUnicode(document) ? bytes.toString() : vscode.workspace.decode(bytes, { encoding: document.encoding });
}

export async function linesIn(document: vscode.TextDocument, lines: readonly string[]): Promise<string[]> {
  const ended = lines.map((line) => `${bare(line)}\n`);
  return (await textIn(document, ended)).split("\n").slice(0, -1);
}

/** Not the sides of a diff, which marks the changes itself. */
export function editorsOf(document: vscode.TextDocument): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((each) => each.document === document && each.viewColumn !== undefined);
}
