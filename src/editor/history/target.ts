import * as vscode from "vscode";
import { z } from "zod";
import type { UserEntry } from "../../fusion/model/state.ts";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { oneLine, plural } from "../../fusion/text/strings.ts";
import { type Editor, isRunning, isWatched } from "../context.ts";
import { withoutMarkup } from "../text.ts";

const id = z.string().optional();
const targetSchema = z.object({ conversationId: id, turnId: id, handoffId: id, id, text: z.string().optional() });

export type Target = z.output<typeof targetSchema> & { conversation: Conversation };

/** The conversation that a command names, or else the one that was last focused. Another window may keep it. */
export function conversationOf(editor: Editor, argument: unknown): Promise<Conversation> {
  const id = targetSchema.safeParse(argument).data?.conversationId;
  return id ? editor.find(id) : editor.conversation();
}

/** What a command is aimed at. The palette and the menus give no such argument, which means the chat last focused. */
export async function targetOf(editor: Editor, argument: unknown): Promise<Target> {
  const target = targetSchema.safeParse(argument).data ?? {};
  const conversation = await conversationOf(editor, argument);
  const canTake = isWatched(conversation) && !isRunning(conversation);
  return { ...target, conversation: canTake ? await editor.take(conversation.id) : conversation };
}

const UNITS = { year: 365 * 86_400, month: 30 * 86_400, day: 86_400, hour: 3600, minute: 60 };
const relativeTime = new Intl.RelativeTimeFormat("en");

export function ago(at: number): string {
  const seconds = (Date.now() - at) / 1000;
  const [unit, length] = Object.entries(UNITS).find(([, length]) => seconds >= length) ?? [];
  return length ? relativeTime.format(-Math.floor(seconds / length), unit as keyof typeof UNITS) : "just now";
}

function turnItem(turn: UserEntry): vscode.QuickPickItem {
  const changed = turn.changes?.files.length;
  return {
    label: withoutMarkup(oneLine(turn.text || (turn.attachments[0]?.label ?? ""), 120)),
    description: changed ? `${ago(turn.at)} · ${plural(changed, "file")} changed` : ago(turn.at),
  };
}

/** The message that the target names, or the one that the user picks. */
export async function turnOf({ conversation, turnId }: Target, title: string): Promise<UserEntry | undefined> {
  const { turns } = conversation.feed.state;
  if (turns.length === 0) throw new Error("This chat has no messages yet.");
  if (!turnId) {
    const items = turns.toReversed().map((turn) => ({ ...turnItem(turn), turn }));
    return (await vscode.window.showQuickPick(items, { title, placeHolder: "Your messages, newest first" }))?.turn;
  }
  const turn = turns.find(({ id }) => id === turnId);
  if (!turn) throw new Error("That message is not in this chat.");
  return turn;
}
