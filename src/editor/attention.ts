import * as vscode from "vscode";
import type { Question } from "../fusion/model/questions.ts";
import type { QuestionEntry } from "../fusion/model/state.ts";
import type { Conversation } from "../fusion/pair/chat.ts";
import type { Editor } from "./context.ts";
import { endingOf } from "./tasks/figures.ts";
import { withoutMarkup } from "./text.ts";

/** What a notification shows without being unfolded. */
const LONGEST_SHOWN = 240;

const ENDINGS = {
  done: "has finished",
  planned: "has a plan that waits for your go-ahead",
  failed: "has failed",
  interrupted: "was interrupted",
};

function summaryOf({ kind, title, detail, command, paths = [] }: Question): string {
  const subject = [command, paths.join(", ")].filter(Boolean).join(" on ");
  if (kind === "permission") return `${title}${subject && `: ${subject}`}${detail ? ` (${detail})` : ""}`;
  return kind === "budget" || kind === "progress" ? `${title} ${detail ?? ""}` : title;
}

/** Nobody should agree to what they have not seen, so other questions can only be declined from here. */
function fitsNotification(question: Question): boolean {
  const summary = summaryOf(question);
  const simple = !question.fields?.length && !question.diffs?.length && !question.url && question.kind !== "consent";
  return simple && summary.length <= LONGEST_SHOWN && !/\p{C}/u.test(summary);
}

async function notify(
  editor: Editor,
  conversation: Conversation,
  entry: QuestionEntry,
  closed: () => unknown,
): Promise<void> {
  const { question, role, id } = entry;
  const place = conversation === editor.current ? "" : `In “${conversation.feed.state.title}”: `;
  const asker = question.title.includes(role) ? "" : `The ${role} asks: `;
  // A rule outlasts the request, and words need a text box, so those choices are left to the view.
  const plain = question.choices.filter(({ id, goesOn }) => id !== "always" && id !== "chat" && !goesOn);
  const offered = plain.filter(({ declines }) => declines || fitsNotification(question));
  const picked = await vscode.window.showWarningMessage<vscode.MessageItem & { choice?: string }>(
    withoutMarkup(place + asker + summaryOf(question)),
    { title: "Show" },
    ...offered.map(({ id, label }) => ({ title: label, choice: id })),
  );
  closed();
  if (picked?.choice && entry.answer !== undefined)
    void vscode.window.showInformationMessage("That question is no longer open.");
  else if (picked?.choice) conversation.answer(id, { choice: picked.choice });
  else if (picked) await vscode.commands.executeCommand("fusion.openChat", conversation.id);
}

/** Brings each open question that is out of sight, in whichever chat, to the user: once by notification, and by badge. */
export function watchQuestions(editor: Editor): vscode.Disposable {
  const notified = new WeakSet<QuestionEntry>();
  /** The questions whose notification the user has not closed, with a token of the latest one. */
  const onScreen = new Map<QuestionEntry, symbol>();
  let badge = 0;
  const raise = (conversation: Conversation, entry: QuestionEntry): void => {
    const token = Symbol();
    notified.add(entry);
    onScreen.set(entry, token);
    const closed = (): unknown => onScreen.get(entry) === token && onScreen.delete(entry);
    notify(editor, conversation, entry, closed).catch((error) => editor.report(error));
  };
  // The editor cannot take back one notification, only hide them all. Those of open questions are then raised again.
  const hideAnswered = (): void => {
    if ([...onScreen.keys()].every(({ answer }) => answer === undefined)) return;
    void vscode.commands.executeCommand("notifications.hideToasts");
    for (const entry of onScreen.keys()) notified.delete(entry);
    onScreen.clear();
  };
  const check = (): void => {
    hideAnswered();
    let unseen = 0;
    for (const conversation of editor.open) {
      if (editor.view.inSight(conversation.id)) continue;
      for (const entry of conversation.feed.state.questions) {
        unseen++;
        if (!notified.has(entry)) raise(conversation, entry);
      }
    }
    if (unseen === badge) return;
    badge = unseen;
    editor.view.setBadge(unseen > 0 ? { value: unseen, tooltip: "Fusion is waiting for you" } : undefined);
  };
  return vscode.Disposable.from(editor.onActivity(check), editor.view.onDidChangeVisibility(check));
}

/** Says that a chat which is out of sight has ended, and leads to it. */
export async function announceEnd({ id, feed: { state } }: Conversation): Promise<void> {
  const news = ENDINGS[endingOf(state)];
  if (await vscode.window.showInformationMessage(withoutMarkup(`“${state.title}” ${news}.`), "Show")) {
    await vscode.commands.executeCommand("fusion.openChat", id);
  }
}
