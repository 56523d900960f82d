import * as vscode from "vscode";
import type { Editor } from "../context.ts";

const SCHEME = "fusion-result";
const texts = new Map<string, string>();
let provider: vscode.Disposable | undefined;

/**
 * Opens Markdown that is not yet a file. The editor backs an untitled file up, so that it survives a reload;
 * `inMemory` text, which must never reach the disk unasked, opens read-only instead.
 */
export async function showMarkdown(
  editor: Editor,
  name: string,
  content: string,
  inMemory: boolean,
): Promise<vscode.TextDocument> {
  const document = await (inMemory
    ? vscode.workspace.openTextDocument(memoryUri(editor, name, content))
    : vscode.workspace.openTextDocument({ language: "markdown", content }));
  await vscode.window.showTextDocument(document, { preview: false });
  return document;
}

function memoryUri(editor: Editor, name: string, content: string): vscode.Uri {
  if (!provider) {
    provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => texts.get(query) ?? "This text was kept only until the window closed.",
    });
    editor.context.subscriptions.push(provider);
  }
  const query = crypto.randomUUID();
  texts.set(query, content);
  return vscode.Uri.from({ scheme: SCHEME, path: `/${name}.md`, query });
}
