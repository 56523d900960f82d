import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type { Role } from "../../fusion/model/roles.ts";
import type { Chat } from "../../fusion/pair/chat.ts";
import { plural, quoted } from "../../fusion/text/strings.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import type { Host } from "../../host/contract.ts";
import type { Editor } from "../context.ts";
import { once } from "../once.ts";
import { withoutMarkup } from "../text.ts";
import type { Comment } from "./comment.ts";
import { type CommentedFile, correctionOf } from "./correction.ts";
import type { CommentDisplay } from "./display.ts";

/** Sends a chat's comments as one message. They are removed only once the chat has taken it. */
export function send(editor: Editor, display: CommentDisplay, id: string, role: Role): Promise<void> {
  return once(`comments ${id}`, () =>
    sendOnce(editor, display, id, role).catch((error) => {
      throw new Error(`The comments were not sent, and are still there. ${messageOf(error)}`);
    }),
  );
}

async function sendOnce(editor: Editor, display: CommentDisplay, id: string, role: Role): Promise<void> {
  const { store, threads, host } = display;
  const { workspace } = host.siteOf(id);
  display.reread();
  const sent = store.of(id).filter((comment) => !threads.isEdited(comment));
  const edited = store.of(id).length - sent.length;
  if (sent.length > 0) {
    const [files] = await Promise.all([filesOf(host, sent), workspace.secrets.refresh()]);
    const chat = await editor.take(id);
    await deliver(chat, role, correctionOf(files, workspace.secrets));
    // One that was edited meanwhile says something new.
    store.remove(store.of(id).filter((now) => sent.some((then) => then.id === now.id && then.text === now.text)));
    display.update();
    if (!editor.view.inSight(id)) void offerChat(chat, `Sent ${plural(sent.length, "comment")} to the ${role}`);
  }
  if (edited > 0)
    void vscode.window.showInformationMessage(`Kept back: ${plural(edited, "comment")} that you are still editing.`);
}

/** A file in the user's folder is named from there, so that a worktree chat takes it for its own copy. */
function filesOf(host: Host, comments: Comment[]): Promise<CommentedFile[]> {
  const byPath = Map.groupBy(comments, ({ uri }) => vscode.Uri.parse(uri).fsPath);
  return Promise.all(
    [...byPath].map(async ([path, comments]) => {
      const document = existsSync(path)
        ? await vscode.workspace.openTextDocument(path).then(undefined, () => undefined)
        : undefined;
      return { name: host.siteAt(path).workspace.name(path), text: document?.getText(), comments };
    }),
  );
}

async function deliver(chat: Chat, role: Role, text: string): Promise<void> {
  if (role === "lead") return chat.send({ text, toLead: true });
  await new Promise<void>((resolve, reject) => chat.assign(text, [], { resolve, reject }));
}

async function offerChat({ id, feed }: Chat, news: string): Promise<void> {
  const message = withoutMarkup(`${news} of ${quoted(feed.state.title)}.`);
  if (await vscode.window.showInformationMessage(message, "Open Chat"))
    await vscode.commands.executeCommand("fusion.openChat", id);
}
