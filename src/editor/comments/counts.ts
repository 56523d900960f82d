import * as vscode from "vscode";

const changed = new vscode.EventEmitter<void>();
let counts: Record<string, number> = {};

export const onDidChangeCommentCounts = changed.event;

/** How many comments wait to be sent, by chat. */
export function commentCounts(): Record<string, number> {
  return counts;
}

export function setCommentCounts(next: Record<string, number>): void {
  if (JSON.stringify(next) === JSON.stringify(counts)) return;
  counts = next;
  changed.fire();
}

/** The key, in the state that all windows share, that is set while this folder has comments to send. */
export function waitingKey(): string {
  return `comments.v1 ${vscode.workspace.workspaceFolders?.[0]?.uri.path}`;
}
