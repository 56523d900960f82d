import * as vscode from "vscode";
import { digest } from "../../system/digest.ts";
import type { Editor } from "../context.ts";

const KEY = "results.v1";
const MOST_REMEMBERED = 100;

/** For each tab that holds what agents said: the document whose run said it, or `null` for the export of a chat. */
const origins = new WeakMap<vscode.TextDocument, vscode.TextDocument | null>();

/** An untitled tab comes back after a reload, and is then known by its text. The address is empty if no file is behind it. */
function remembered({ context }: Editor): [text: string, address: string][] {
  return context.workspaceState.get(KEY, []);
}

export async function noteOrigin(
  editor: Editor,
  output: vscode.TextDocument,
  source: vscode.TextDocument | null,
): Promise<void> {
  origins.set(output, source);
  if (!output.isUntitled) return;
  const entry = [digest(output.getText()), source && !source.isUntitled ? source.uri.toString() : ""];
  await editor.context.workspaceState.update(KEY, [entry, ...remembered(editor)].slice(0, MOST_REMEMBERED));
}

/** What to run for this tab. Tags in an agent's reply are text, until the user saves them as a file. */
export async function sourceOf(editor: Editor, document: vscode.TextDocument): Promise<vscode.TextDocument> {
  const source = origins.get(document);
  let address: string | undefined;
  if (source && !source.isClosed) return source;
  if (source !== undefined) address = source && !source.isUntitled ? source.uri.toString() : "";
  else if (document.isUntitled) {
    const text = digest(document.getText());
    address = remembered(editor).find(([known]) => known === text)?.[1];
  }
  if (address === undefined) return document;
  if (address) return vscode.workspace.openTextDocument(vscode.Uri.parse(address));
  throw new Error("This tab holds what agents said, which is never run. To run it all the same, save it as a file.");
}
