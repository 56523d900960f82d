import * as vscode from "vscode";
import { foldAll } from "../../fusion/model/fold.ts";
import type { ChatState } from "../../fusion/model/state.ts";
import { toMarkdown } from "../../fusion/text/export.ts";
import { oneLine, plural, quoted } from "../../fusion/text/strings.ts";
import { bringOverFolder } from "../../host/bring-over.ts";
import type { MovedFolder } from "../../store/chat-store.ts";
import { isRun } from "../context.ts";
import { noteOrigin } from "../documents/origins.ts";
import { showMarkdown } from "../documents/result.ts";
import type { WindowEditor } from "../editor.ts";
import { withoutMarkup } from "../text.ts";
import { lossOf } from "../worktree/loss.ts";

/** Takes no lock, so it also reads a chat that another window has open. */
async function stateOf(editor: WindowEditor, id: string): Promise<ChatState> {
  const conversations = await editor.conversations();
  const state = conversations.holderOf(id)?.feed.state ?? foldAll(await conversations.host.store.read(id));
  if (state.entries.length === 0) throw new Error("This chat has no messages yet.");
  return state;
}

async function refuseRun(editor: WindowEditor, id: string, what: string): Promise<void> {
  const conversations = await editor.conversations();
  const holder = conversations.holderOf(id);
  const run = isRun(holder) ? holder.id : conversations.elsewhere.find((work) => work.id === id)?.partOf;
  if (!run) return;
  const reason = run === id ? "is the run of a document" : "belongs to a workflow that is running";
  throw new Error(`This ${reason}, and cannot be ${what}.`);
}

export async function renameChat(editor: WindowEditor, id: string, known?: string): Promise<void> {
  await refuseRun(editor, id, "renamed");
  const value = known ?? (await stateOf(editor, id)).title;
  const validateInput = (text: string): string | undefined => (text.trim() ? undefined : "A chat needs a name.");
  const title = await vscode.window.showInputBox({ title: "Rename Chat", value, validateInput });
  if (!title) return;
  const conversations = await editor.conversations();
  const { host } = conversations;
  await conversations.release(id);
  const chat = host.chats.get(id);
  if (chat) chat.rename(title);
  else await host.store.rename(id, oneLine(title, 80));
}

export async function exportChat(editor: WindowEditor, id: string): Promise<void> {
  const state = await stateOf(editor, id);
  const { agents } = await editor.host();
  // Only this window's memory may hold what an invocation agent said, and a run may have had any agent.
  const sidekick = state.settings?.["sidekick.agent"] ?? "";
  const unstoredSidekick = agents.names().includes(sidekick) && agents.traits(sidekick).lifetime === "invocation";
  const inMemory = state.ephemeral || unstoredSidekick || isRun((await editor.conversations()).holderOf(id));
  await noteOrigin(editor, await showMarkdown(editor, "Chat", toMarkdown(state), inMemory), null);
}

export async function deleteChat(editor: WindowEditor, id: string, known?: string): Promise<void> {
  await refuseRun(editor, id, "deleted");
  const title = known ?? (await stateOf(editor, id)).title;
  const isRunning = (await editor.conversations()).running.some((work) => work.id === id);
  const running = isRunning ? "It is still running, and will be stopped. " : "";
  const loss = await lossOf(await editor.host(), id);
  const detail = `${running}Its messages and restore points are deleted for good. Your files stay as they are.${loss && `\n\n${loss}`}`;
  if (await vscode.window.showWarningMessage(`Delete ${quoted(title)}?`, { modal: true, detail }, "Delete")) {
    await editor.deleteChat(id, { force: loss !== "" });
  }
}

export async function bringOver(editor: WindowEditor, folder: MovedFolder): Promise<void> {
  const host = await editor.host();
  const question = `Bring ${plural(folder.chats.length, "chat")} over to this folder?`;
  const detail = `They were held in ${folder.root}, a folder that is no longer there. Do this if that folder was moved or renamed to this one.`;
  if (!(await vscode.window.showInformationMessage(question, { modal: true, detail }, "Bring Over"))) return;
  const arrived = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: "Bringing chats over…" },
    () => bringOverFolder(host, folder),
  );
  const left = folder.chats.length - arrived.length;
  if (left > 0)
    void vscode.window.showWarningMessage(
      withoutMarkup(`${plural(left, "chat")} could not be moved from ${folder.stateDir}.`),
    );
}
