import * as vscode from "vscode";
import type { UserEntry } from "../../fusion/model/state.ts";
import { attachedByUser, loadAttachment } from "../../fusion/pair/attachments.ts";
import type { Chat } from "../../fusion/pair/chat.ts";
import { mayCallCommand } from "../../fusion/pair/slash-commands.ts";
import { type Editor, isRun } from "../context.ts";
import { submitOrRun } from "../documents/called.ts";
import { once } from "../once.ts";
import { attachmentsOf } from "../view/perform.ts";
import { withoutTypedMentions } from "../view/typed-mentions.ts";
import { type Target, targetOf, turnOf } from "./target.ts";

function refuseRun({ conversation }: Target): void {
  if (isRun(conversation))
    throw new Error("The run of a document cannot be forked. Edit the document and run it again.");
}

/** A correction stops the original first, whose agents would otherwise write over the corrected work. */
function forkOnce(
  editor: Editor,
  { conversation }: Target,
  turn: UserEntry,
  isCorrection: boolean,
  text?: string,
): Promise<void> {
  return once(`fork ${turn.id}`, async () => {
    if (isCorrection) await conversation.stop();
    const chat = await editor.take(conversation.id);
    if (isCorrection) await chat.idle();
    await forkAt(editor, chat, turn, text);
  });
}

/** With `text`, sends that in the message's place. Without, the message goes to the draft. */
async function forkAt(editor: Editor, chat: Chat, turn: UserEntry, text?: string): Promise<void> {
  const host = await editor.host();
  const sent = await Promise.all(
    attachedByUser(turn.attachments).map((attachment) => loadAttachment(chat, attachment)),
  );
  const kept = await withoutTypedMentions(host.siteOf(chat.id).options, turn.text, sent);
  const copy = await host.forkChat(chat, turn.id);
  await editor.view.showNear(copy, chat);
  if (text === undefined)
    return editor.view.insert({ text: turn.text, attachments: kept, isCopy: copy.feed.state.turns.length === 0 });
  try {
    const attachments = await attachmentsOf(editor, copy, text, kept);
    if (turn.to === "lead") await submitOrRun(copy, { text, attachments });
    else if (mayCallCommand(text)) await submitOrRun(copy, { text: `/assign ${text}`, attachments });
    else copy.assign(text, attachments);
  } catch (error) {
    await editor.view.insert({ text, attachments: kept });
    throw error;
  }
  await editor.view.focus();
}

export async function fork(editor: Editor, argument: unknown): Promise<void> {
  const target = await targetOf(editor, argument);
  refuseRun(target);
  const turn = await turnOf(target, "Fork the chat from before which message?");
  if (turn) await forkOnce(editor, target, turn, target.text !== undefined, target.text);
}

export async function editMessage(editor: Editor, argument: unknown): Promise<void> {
  const target = await targetOf(editor, argument);
  refuseRun(target);
  const turn = await turnOf(target, "Edit and resend which message?");
  if (!turn) return;
  // An input box would flatten the lines of a longer message, so that one is edited in the fork's draft.
  if (turn.text.includes("\n")) return forkOnce(editor, target, turn, true);
  const prompt = "It is sent in a fork. This chat stops if it is running, and your files stay as they are.";
  const text = await vscode.window.showInputBox({
    title: "Edit and Resend",
    prompt,
    value: turn.text,
    ignoreFocusOut: true,
  });
  if (text?.trim()) await forkOnce(editor, target, turn, true, text);
}
