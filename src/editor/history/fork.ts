import * as vscode from "vscode";
import type { UserEntry } from "../../fusion/model/state.ts";
import { loadAttachment } from "../../fusion/pair/attachments.ts";
import type { Chat } from "../../fusion/pair/chat.ts";
import { type Editor, isChat } from "../context.ts";
import { type Target, targetOf, turnOf } from "./target.ts";

function chatOf({ conversation }: Target): Chat {
  if (!isChat(conversation))
    throw new Error("The run of a document cannot be forked. Edit the document and run it again.");
  return conversation;
}

/** With `text`, sends that in the message's place. Without, the message goes to the draft. */
async function forkAt(editor: Editor, chat: Chat, turn: UserEntry, text?: string): Promise<void> {
  const attachments = await Promise.all(turn.attachments.map((attachment) => loadAttachment(chat, attachment)));
  const copy = await (await editor.host()).forkChat(chat, turn.id);
  editor.show(copy);
  if (text === undefined)
    return editor.view.insert({ text: turn.text, attachments, isCopy: copy.feed.state.turns.length === 0 });
  try {
    if (turn.to === "sidekick") copy.assign(text, attachments);
    else copy.send({ text, attachments });
  } catch (error) {
    await editor.view.insert({ text, attachments });
    throw error;
  }
  await editor.view.focus();
}

export async function fork(editor: Editor, argument: unknown): Promise<void> {
  const target = await targetOf(editor, argument);
  const chat = chatOf(target);
  const turn = await turnOf(target, "Fork the chat from before which message?");
  if (turn) await forkAt(editor, chat, turn, target.text);
}

export async function editMessage(editor: Editor, argument: unknown): Promise<void> {
  const target = await targetOf(editor, argument);
  const chat = chatOf(target);
  const turn = await turnOf(target, "Edit and resend which message?");
  if (!turn) return;
  // An input box would flatten the lines of a longer message, so that one is edited in the fork's draft.
  if (turn.text.includes("\n")) return forkAt(editor, chat, turn);
  const prompt = "It is sent in a fork. This chat and your files stay as they are.";
  const text = await vscode.window.showInputBox({
    title: "Edit and Resend",
    prompt,
    value: turn.text,
    ignoreFocusOut: true,
  });
  if (text?.trim()) await forkAt(editor, chat, turn, text);
}
