import { announceEnd } from "../attention.ts";
import type { Editor } from "../context.ts";
import type { Conversations } from "../conversations.ts";
import { TaskBoard } from "./board.ts";

export function openBoard(editor: Editor, conversations: Conversations, changed: () => void): TaskBoard {
  const { reviews } = conversations.host.options;
  const board = new TaskBoard(conversations, {
    inSight: (id) => editor.view.inSight(id),
    ended: (chat) => void announceEnd(chat),
    changed,
    toReview: reviews && ((id) => reviews.pendingOf(id)),
  });
  editor.context.subscriptions.push(
    editor.onActivity(() => board.notice()),
    editor.view.onDidChangeVisibility(() => board.notice()),
    { dispose: reviews?.onChange(() => board.notice()) ?? (() => {}) },
  );
  return board;
}
