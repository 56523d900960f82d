import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import * as vscode from "vscode";
import type { HostOptions } from "../../host/contract.ts";
import { within } from "../../system/files/paths.ts";

/** Of a chat's site. */
export type Where = Pick<HostOptions, "home" | "roots" | "worktree">;

export type Folder = Pick<vscode.WorkspaceFolder, "name" | "uri">;

/** The folders whose files a chat's mentions and links mean. */
export function foldersOf({ roots: [root], worktree }: Where): readonly Folder[] {
  return worktree ? [{ name: basename(root), uri: vscode.Uri.file(root) }] : (vscode.workspace.workspaceFolders ?? []);
}

export function labelOf({ roots: [root], worktree }: Where, path: string): string {
  return (worktree && within(root, path)) || vscode.workspace.asRelativePath(path);
}

/** To a chat in a worktree, a file of the user's own folder means its copy, if it has one. */
export function pathFor({ roots: [root], worktree }: Where, path: string): string {
  const name = worktree && within(worktree.origin, path);
  return name !== undefined && existsSync(join(root, name)) ? join(root, name) : path;
}
