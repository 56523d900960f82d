import * as vscode from "vscode";
import { realPath, within } from "../../../system/files/paths.ts";
import type { Hunk } from "../../../workspace/review/weave.ts";
import type { HunkDisplay } from "./display.ts";
import { documentsAt, pathOf } from "./documents.ts";
import { lineOf } from "./marks.ts";

/** The hunk that has the cursor. */
export function hunkAt(display: HunkDisplay, { document, selection }: vscode.TextEditor): Hunk | undefined {
  const { line } = selection.active;
  return display.marks.hunksIn(document).find((hunk) => {
    const first = lineOf(hunk, document);
    return line === first || (line > first && line < hunk.end);
  });
}

/** Resolves once the cursor is there, so that the next key finds it. */
export async function reveal({ document, viewColumn }: vscode.TextEditor, hunk: Hunk): Promise<void> {
  const line = lineOf(hunk, document);
  const selection = new vscode.Range(line, 0, line, 0);
  const editor = await vscode.window.showTextDocument(document, { viewColumn, selection });
  // With what it removed, which stands above it.
  editor.revealRange(new vscode.Range(Math.max(0, line - 1), 0, line, 0), vscode.TextEditorRevealType.InCenter);
}

/** As the Explorer names it, where the folder was opened through a link. */
export function uriOf(path: string): vscode.Uri {
  const inFolders = (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => {
    const rest = within(realPath(uri.fsPath), path);
    return rest === undefined ? [] : [vscode.Uri.joinPath(uri, rest)];
  });
  return documentsAt(path)[0]?.uri ?? inFolders[0] ?? vscode.Uri.file(path);
}

/**
 * Goes to the nearest hunk after or before `line`, on through the other files, and round to this one's other end.
 * False if there is none anywhere.
 */
export async function travel(
  display: HunkDisplay,
  from: { path: string; line: number },
  direction: "next" | "previous",
): Promise<boolean> {
  const inOrder = <Item>(items: Item[]): Item[] => (direction === "next" ? items : items.toReversed());
  const isBeyond = <Place>(place: Place, start: Place): boolean =>
    direction === "next" ? place > start : place < start;
  const active = vscode.window.activeTextEditor;
  if (active && pathOf(active.document) === from.path) {
    const hunks = inOrder(display.marks.hunksIn(active.document));
    const hunk = hunks.find((each) => isBeyond(lineOf(each, active.document), from.line));
    if (hunk) await reveal(active, hunk);
    if (hunk) return true;
  }
  const paths = inOrder(display.reviews.files.map(({ record }) => record.path).sort());
  const { true: ahead = [], false: behind = [] } = Object.groupBy(paths, (path) => `${isBeyond(path, from.path)}`);
  for (const path of [...ahead, ...behind]) {
    if (!display.reviews.look(path)?.hunks.length) continue;
    const editor = await vscode.window.showTextDocument(uriOf(path));
    await display.sync(editor.document);
    const [first] = inOrder(display.marks.hunksIn(editor.document));
    if (first) await reveal(editor, first);
    return true;
  }
  return false;
}
