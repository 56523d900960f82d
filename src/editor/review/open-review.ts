import * as vscode from "vscode";

/** The key of the open review's `Subject` in the editor's workspace state. */
export const OPEN_REVIEW = "review.v1";

/** The key, in the state that all windows share, that is set while this folder has hunks to review. */
export function pendingKey(): string {
  return `hunks.v1 ${vscode.workspace.workspaceFolders?.[0]?.uri.path}`;
}
