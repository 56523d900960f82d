import { basename } from "node:path";
import * as vscode from "vscode";
import type { Role } from "../../fusion/model/roles.ts";
import { oneLine, plural } from "../../fusion/text/strings.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { newId } from "../../fusion/util/ids.ts";
import type { Editor } from "../context.ts";
import { withoutMarkup } from "../text.ts";
import { type Comment, fingerprintOf } from "./comment.ts";
import { quoteOf } from "./correction.ts";
import { type CommentDisplay, displayOf } from "./display.ts";
import { send } from "./send.ts";

const { Editing, Preview } = vscode.CommentMode;
const HOW = "Hover over a line of a file that a chat has changed, and click the + in the margin.";

/** A double click gives the same thread twice. */
const taken = new WeakSet<vscode.CommentThread>();

async function add(editor: Editor, { thread, text }: vscode.CommentReply): Promise<Comment | undefined> {
  if (!text.trim() || taken.has(thread)) return undefined;
  taken.add(thread);
  const display = await displayOf(editor);
  try {
    const comment = await commentFor(display, thread, text.trim());
    display.store.put(comment);
    display.threads.draw(comment, Preview, thread);
    display.update();
    return comment;
  } catch (error) {
    taken.delete(thread);
    // The editor empties the box whatever comes of the command.
    await vscode.env.clipboard.writeText(text);
    throw new Error(`${messageOf(error)} Your text is on the clipboard.`);
  }
}

async function commentFor(
  { owners, host }: CommentDisplay,
  { uri, range }: vscode.CommentThread,
  text: string,
): Promise<Comment> {
  const document = await vscode.workspace.openTextDocument(uri);
  const { start, end } = document.validateRange(range ?? new vscode.Range(0, 0, 0, 0));
  // A selection of whole lines ends at the start of the next.
  const last = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
  const lines = new vscode.Range(start.line, 0, last, document.lineAt(last).text.length);
  const [code, fingerprint] = [document.getText(lines), fingerprintOf(document.getText())];
  const chat = await owners.of(uri, lines);
  if (!chat) throw new Error("No chat has a change to this file any more, so there is none to comment on.");
  const { secrets } = host.siteOf(chat).workspace;
  await secrets.refresh();
  const quote = quoteOf(code, uri.fsPath, secrets);
  return { version: 1, id: newId(), chat, uri: uri.toString(), text, first: start.line, last, quote, fingerprint };
}

export async function addComment(editor: Editor, reply: vscode.CommentReply): Promise<void> {
  await add(editor, reply);
}

export async function addCommentAndSend(editor: Editor, reply: vscode.CommentReply): Promise<void> {
  const comment = await add(editor, reply);
  if (!comment) return;
  const { settings } = (await editor.find(comment.chat)).feed.state;
  await send(editor, await displayOf(editor), comment.chat, settings?.enabled === false ? "lead" : "sidekick");
}

async function withComment(
  editor: Editor,
  shown: vscode.Comment,
  act: (comment: Comment, display: CommentDisplay) => void,
): Promise<void> {
  const display = await displayOf(editor);
  const comment = display.threads.commentOf(shown);
  if (comment) act(comment, display);
  display.update();
}

export function editComment(editor: Editor, shown: vscode.Comment): Promise<void> {
  return withComment(editor, shown, (comment, { threads }) => threads.draw(comment, Editing));
}

export function cancelCommentEdit(editor: Editor, shown: vscode.Comment): Promise<void> {
  return withComment(editor, shown, (comment, { threads }) => threads.draw(comment, Preview));
}

export function saveComment(editor: Editor, shown: vscode.Comment): Promise<void> {
  const text = (typeof shown.body === "string" ? shown.body : shown.body.value).trim();
  return withComment(editor, shown, (comment, { store, threads }) => {
    const edited = { ...comment, text: text || comment.text };
    store.put(edited);
    threads.draw(edited, Preview);
  });
}

export function deleteComment(editor: Editor, shown: vscode.Comment): Promise<void> {
  return withComment(editor, shown, (comment, { store, threads }) => {
    store.remove([comment]);
    threads.draw(comment, Preview);
  });
}

/** The chat that a thread or a page names. From elsewhere, the only one that has comments, or the user's pick. */
async function chatOf(display: CommentDisplay, argument: unknown): Promise<string | undefined> {
  const given = argument as { conversationId?: string; thread?: unknown } | undefined;
  const named = given?.conversationId ?? display.threads.commentOf(given?.thread ?? given)?.chat;
  // A thread that is not known was sent by the first half of a double click.
  if (given) return named;
  display.reread();
  const byChat = Map.groupBy(display.store.all, ({ chat }) => chat);
  if (byChat.size === 0) void vscode.window.showInformationMessage(`There are no comments to send. ${HOW}`);
  if (byChat.size <= 1) return [...byChat.keys()][0];
  const stored = await display.host.store.list();
  const items = [...byChat].map(([id, { length }]) => {
    const title = display.host.chats.get(id)?.feed.state.title ?? stored.find((chat) => chat.id === id)?.title ?? id;
    return { id, label: withoutMarkup(title), description: plural(length, "comment") };
  });
  return (await vscode.window.showQuickPick(items, { title: "The comments of which chat?" }))?.id;
}

async function sendTo(role: Role, editor: Editor, argument: unknown): Promise<void> {
  const display = await displayOf(editor);
  const chat = await chatOf(display, argument);
  if (chat) await send(editor, display, chat, role);
}

export function sendCommentsToSidekick(editor: Editor, argument: unknown): Promise<void> {
  return sendTo("sidekick", editor, argument);
}

export function sendCommentsToLead(editor: Editor, argument: unknown): Promise<void> {
  return sendTo("lead", editor, argument);
}

export async function showComments(editor: Editor, argument: unknown): Promise<void> {
  const display = await displayOf(editor);
  const chat = await chatOf(display, argument);
  if (!chat) return;
  const { store, threads } = display;
  const comments = store.of(chat).sort((a, b) => a.uri.localeCompare(b.uri) || threads.lineOf(a) - threads.lineOf(b));
  const places = comments.map((comment) => {
    const [uri, line] = [vscode.Uri.parse(comment.uri), threads.lineOf(comment)];
    return {
      label: `$(comment) ${withoutMarkup(oneLine(comment.text, 100))}`,
      description: withoutMarkup(
        `${basename(uri.fsPath)}:${line + 1}${uri.scheme === "file" ? "" : ", earlier version"}`,
      ),
      run: () => vscode.window.showTextDocument(uri, { selection: new vscode.Range(line, 0, line, 0) }),
    };
  });
  const items: (vscode.QuickPickItem & { run?(): unknown })[] = [
    { label: "$(send) Send to the Sidekick", run: () => send(editor, display, chat, "sidekick") },
    { label: "$(comment-discussion) Send to the Lead", run: () => send(editor, display, chat, "lead") },
    { label: "$(trash) Delete All…", run: () => deleteAll(display, comments) },
    { label: "Go to", kind: vscode.QuickPickItemKind.Separator },
    ...places,
  ];
  const title = `${plural(comments.length, "comment")} on the changes`;
  await (await vscode.window.showQuickPick(items, { title, matchOnDescription: true }))?.run?.();
}

async function deleteAll(display: CommentDisplay, comments: Comment[]): Promise<void> {
  if (
    !(await vscode.window.showWarningMessage(
      `Delete ${plural(comments.length, "comment")}?`,
      { modal: true },
      "Delete",
    ))
  )
    return;
  display.store.remove(comments);
  display.update();
}
