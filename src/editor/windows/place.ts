import * as vscode from "vscode";
import type { WindowPlace } from "./home.ts";

export function placeOf({ storageUri, globalStorageUri }: vscode.ExtensionContext): WindowPlace & { others: string[] } {
  const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
  const [root, ...others] = folders.map(({ uri }) => uri.fsPath);
  if (!root || !storageUri) throw new Error("Fusion needs a folder that is on a disk.");
  return { root, others, storageDir: storageUri.fsPath, globalDir: globalStorageUri.fsPath };
}
