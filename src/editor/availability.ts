import * as vscode from "vscode";

/** A failure that comes with a button. */
export class ActionableError extends Error {
  readonly action: vscode.Command;

  constructor(message: string, action: vscode.Command) {
    super(message);
    this.action = action;
  }
}

/** Why no agent may start in this window, if none may. */
export function obstacle(): ActionableError | undefined {
  if (!vscode.workspace.workspaceFolders?.length) {
    return new ActionableError("Fusion works on the files of a folder. Open one first.", {
      title: "Open Folder",
      command: "vscode.openFolder",
    });
  }
  if (!vscode.workspace.isTrusted) {
    return new ActionableError("Fusion starts no agent until you trust this workspace.", {
      title: "Manage Workspace Trust",
      command: "workbench.trust.manage",
    });
  }
  return undefined;
}
