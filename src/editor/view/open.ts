import { existsSync } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { resolve } from "node:path";
import * as vscode from "vscode";
import type { FileLocation } from "../../fusion/model/tool-call.ts";
import type { Chat, Conversation } from "../../fusion/pair/chat.ts";
import { within } from "../../system/files/paths.ts";
import { withoutColours } from "../../webview/format.ts";
import type { Editor } from "../context.ts";
import { withoutMarkup } from "../text.ts";
import { labelOf, type Where } from "./folders.ts";
import { filesNamed } from "./mentions.ts";

const BODY_SCHEME = "fusion-output";

/** Agents often give a file's name without its folder. */
async function pickNamed(where: Where, name: string): Promise<string | undefined> {
  const paths = await filesNamed(where, name);
  if (paths.length === 0) throw new Error(`There is no ${name} in this workspace.`);
  if (paths.length === 1) return paths[0];
  const choices = paths.map((path) => ({ label: withoutMarkup(labelOf(where, path)), path }));
  return (await vscode.window.showQuickPick(choices, { placeHolder: `Which ${name}?` }))?.path;
}

/** An agent wrote the link, so it opens only what lies in the workspace once symbolic links are resolved. */
export async function openFile(where: Where, { path, line }: FileLocation): Promise<void> {
  const { roots, worktree } = where;
  if (worktree && !existsSync(roots[0])) throw new Error(`This chat's worktree is gone, and ${path} with it.`);
  const realRoots = await Promise.all(roots.map((root) => realpath(root).catch(() => root)));
  const refuseOutside = (target: string): void => {
    if (![...roots, ...realRoots].some((root) => within(root, target) !== undefined)) {
      throw new Error(`${path} is outside the workspace, so it was not opened.`);
    }
  };
  const given = resolve(roots[0], path);
  refuseOutside(given);
  const found = await stat(given).catch(() => undefined);
  const target = found ? given : await pickNamed(where, path);
  if (!target) return;
  refuseOutside(await realpath(target));
  const uri = vscode.Uri.file(target);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  if (found?.isDirectory()) await vscode.commands.executeCommand(worktree ? "revealFileInOS" : "revealInExplorer", uri);
  else await vscode.commands.executeCommand("vscode.open", uri, { selection });
}

/** The page names only the row, since its file may lie outside the workspace. */
export async function openConvention({ setUp }: Chat, id: string): Promise<void> {
  const path = (await setUp.overview()).rows.find((row) => row.id === id)?.path;
  if (!path) throw new Error("That file is no longer there.");
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(path));
}

let bodies: Map<string, string> | undefined;

/** Opens a long output in a read-only editor, from memory. */
export async function openBody(editor: Editor, conversation: Conversation, ref: string, name: string): Promise<void> {
  if (!bodies) {
    bodies = new Map();
    const provideTextDocumentContent = (uri: vscode.Uri): string => bodies?.get(uri.query) ?? "";
    editor.context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(BODY_SCHEME, { provideTextDocumentContent }),
    );
  }
  const query = `${conversation.id}/${ref}`;
  bodies.set(query, withoutColours(await conversation.readBody(ref)));
  try {
    await vscode.window.showTextDocument(
      vscode.Uri.from({ scheme: BODY_SCHEME, path: `/${name.replace(/^[/\\]+/, "")}`, query }),
    );
  } finally {
    bodies.delete(query);
  }
}
