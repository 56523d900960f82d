import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import type { Log } from "../acp/connection/agent-log.ts";
import { messageOf } from "../fusion/util/errors.ts";
import type { Host } from "../host/contract.ts";
import { createHost } from "../host/host.ts";
import { lastChatFile } from "../store/layout.ts";
import { Reviews } from "../workspace/review/reviews.ts";
import { Roots } from "../workspace/roots.ts";
import { abilities } from "./abilities.ts";
import { watchQuestions } from "./attention.ts";
import { showComments } from "./comments/display.ts";
import type { Editor } from "./context.ts";
import { type Bookmark, type ConversationListener, Conversations } from "./conversations.ts";
import { LanguageErrors } from "./problems/errors.ts";
import { showHunks } from "./review/hunks/display.ts";
import { saveDefault, watchConfig } from "./settings.ts";
import { checkWrite, replaceUnsaved, saveWorkspaceFiles, unsavedText, watchSaves } from "./unsaved.ts";
import { offerToStop } from "./unseen-work.ts";
import { homeOf } from "./windows/home.ts";
import { placeOf } from "./windows/place.ts";
import { gatherStranded } from "./windows/stranded.ts";

export { openBoard } from "./tasks/open-board.ts";

/** A file, since the editor writes its own workspace state only now and then, and a crash would lose it. */
function fileBookmark(path: string, log: Log): Bookmark {
  const read = (): string | undefined => {
    try {
      return readFileSync(path, "utf8") || undefined;
    } catch {
      // This workspace has had no chat yet.
      return undefined;
    }
  };
  return {
    read,
    write(next) {
      if (next === read()) return;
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
export async function loadConversations(editor: Editor, listener: ConversationListener): Promise<Conversations> {
  const { context, log } = editor;
  const place = placeOf(context);
  const stateDir = await homeOf(place);
  const errors = new LanguageErrors(new Roots([place.root, ...place.others]));
  const reviews = new Reviews(stateDir, (error) => log.info(`Review by hunk failed: ${messageOf(error)}`));
  const host: Host = createHost({
    home: context.extensionPath,
    roots: [place.root, ...place.others],
    stateDir,
    globalDir: place.globalDir,
    config: watchConfig(editor),
    saveDefault,
    modelAccess: async () => (await import("./models/access.ts")).modelAccess(editor),
    attended: true,
    beforeTurn: saveWorkspaceFiles,
    reviews,
    editor: {
      ...abilities,
      errors,
      vault: context.secrets,
      mcpFile: join(place.globalDir, "..", "..", "mcp.json"),
      unsavedText,
      checkWrite,
      replaceUnsaved: (path, text) => replaceUnsaved(host.siteAt(path).workspace, path, text),
    },
    log,
  });
  await gatherStranded(host, place);
  context.subscriptions.push(
    errors,
    watchSaves((path) => host.siteAt(path).workspace),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("fusion")) for (const chat of host.chats.values()) chat.followDefaults();
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(offerReload),
    watchQuestions(editor),
  );
  const bookmark = fileBookmark(lastChatFile(stateDir), log);
  const conversations = new Conversations(host, bookmark, listener);
  context.subscriptions.push(showHunks(editor, conversations, reviews), showComments(editor, host, reviews));
  // The view itself says so of the chat that it brings back.
  for (const work of conversations.running) if (work.id !== bookmark.read()) offerToStop(editor, conversations, work);
  return conversations;
}
