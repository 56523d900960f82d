import * as vscode from "vscode";
import { regionsBetween } from "../../../system/line-diff.ts";
import { pageOf } from "../../../workspace/review/page.ts";
import { type Rewrite, rewriteOnDisk } from "../../../workspace/review/reviews.ts";
import type { HunkDisplay } from "./display.ts";
import { documentsAt, editorsOf, pathOf, textIn } from "./documents.ts";

/** How long the editor may take to notice a write, before the next action goes ahead without it. */
const RELOAD_MS = 2000;

/**
 * Call it in the same step as the rewrite was planned. Unsaved text is edited, and stays unsaved. Any other file is
 * changed on the disk, since a save would format it and convert its line endings. Both are one step of the editor's undo.
 */
export async function carryOut(display: HunkDisplay, rewrite: Rewrite): Promise<void> {
  const { path } = rewrite;
  const documents = documentsAt(path);
  const unsaved = documents.find(({ isDirty }) => isDirty);
  if (unsaved) await edit(unsaved, rewrite);
  else {
    const { workspace } = display.host.siteAt(path);
    workspace.touches.expect(workspace.name(path), "user");
    rewriteOnDisk(rewrite);
    workspace.touches.record(workspace.name(path), "user");
    display.reviews.look(path);
    const shown = documents.filter((document) => editorsOf(document).length > 0);
    await (rewrite.after ? Promise.all(shown.map(reloaded)) : closeTabs(path));
  }
  for (const document of documentsAt(path)) await display.sync(document);
}

async function edit(document: vscode.TextDocument, { path, before, after }: Rewrite): Promise<void> {
  const { version } = document;
  const [was, is] = [before, after].map((content) => (content && pageOf(content)?.lines) ?? []) as [string[], string[]];
  const change = new vscode.WorkspaceEdit();
  for (const { oldStart, oldEnd, newStart, newEnd } of regionsBetween(was, is)) {
    const text = await textIn(document, is.slice(newStart, newEnd));
    change.replace(document.uri, new vscode.Range(oldStart, 0, oldEnd, 0), text);
  }
  // The editor refuses an edit if a key has changed the document meanwhile.
  if (document.version !== version || !(await vscode.workspace.applyEdit(change)))
    throw new Error(`${path} has just changed, so it was left as it is.`);
}

function reloaded(document: vscode.TextDocument): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const timer = setTimeout(done, RELOAD_MS);
    const listener = vscode.workspace.onDidChangeTextDocument((change) => change.document === document && done());
  });
}

async function closeTabs(path: string): Promise<void> {
  const uris = vscode.workspace.textDocuments.filter((each) => pathOf(each) === path).map(({ uri }) => uri.toString());
  const tabs = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && uris.includes(input.uri.toString()));
  await vscode.window.tabGroups.close(tabs);
}
