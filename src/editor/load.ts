import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as vscode from "vscode";
import type { Log } from "../acp/connection/agent-log.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { createHost } from "../host/host.ts";
import { lastChatFile } from "../store/layout.ts";
import { abilities, saveWorkspaceFiles } from "./abilities.ts";
import { watchBackgroundChats, watchQuestions } from "./attention.ts";
import type { Editor } from "./context.ts";
import { type Bookmark, type ConversationListener, Conversations } from "./conversations.ts";
import { saveDefault, watchConfig } from "./settings.ts";

/** A file, since the editor writes its own workspace state only now and then, and a crash would lose it. */
function fileBookmark(path: string, log: Log): Bookmark {
  let id: string | undefined;
  try {
    id = readFileSync(path, "utf8") || undefined;
  } catch {
    // This workspace has had no chat yet.
  }
  return {
    read: () => id,
    write(next) {
      if (next === id) return;
      id = next;
      try {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        writeFileSync(path, next ?? "");
      } catch (error) {
        log.info(`The open chat cannot be remembered: ${messageOf(error)}`);
      }
    },
  };
}

async function offerReload(): Promise<void> {
  const message = "Fusion's agents keep working in the earlier folders until the window is reloaded.";
  if (await vscode.window.showWarningMessage(message, "Reload Window")) {
    await vscode.commands.executeCommand("workbench.action.reloadWindow");
  }
}

/** Wires the core to this window, which must be trusted and have a folder. */
export function loadConversations(editor: Editor, listener: ConversationListener): Conversations {
  const { context, log } = editor;
  const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
  const [root, ...otherRoots] = folders.map(({ uri }) => uri.fsPath);
  if (!root || !context.storageUri) throw new Error("Fusion needs a folder that is on a disk.");

  const stateDir = context.storageUri.fsPath;
  const host = createHost({
    home: context.extensionPath,
    roots: [root, ...otherRoots],
    stateDir,
    globalDir: context.globalStorageUri.fsPath,
    config: watchConfig(editor),
    saveDefault,
    modelAccess: async () => (await import("./models/access.ts")).modelAccess(editor),
    attended: true,
    beforeTurn: saveWorkspaceFiles,
    editor: abilities,
    log,
  });
  const willSave = ({ scheme, fsPath }: vscode.Uri): void => {
    if (scheme === "file") host.workspace.userWillSave(host.workspace.name(fsPath));
  };
  context.subscriptions.push(
    vscode.workspace.onWillSaveTextDocument(({ document }) => willSave(document.uri)),
    vscode.workspace.onWillSaveNotebookDocument(({ notebook }) => willSave(notebook.uri)),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => uri.scheme === "file" && host.userSaved(uri.fsPath)),
    vscode.workspace.onDidSaveNotebookDocument(({ uri }) => uri.scheme === "file" && host.userSaved(uri.fsPath)),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("fusion")) for (const chat of host.chats.values()) chat.followDefaults();
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(offerReload),
    watchQuestions(editor),
    watchBackgroundChats(editor),
  );
  return new Conversations(host, fileBookmark(lastChatFile(stateDir), log), listener);
}
