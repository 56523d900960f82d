import * as vscode from "vscode";
import { type Comment, finderIn } from "./comment.ts";

const LABELS = {
  same: "Not sent yet",
  changed: "Not sent yet; its lines have changed",
  gone: "Not sent yet; its lines were removed",
};

/**
 * Draws each comment as a thread of its own. None takes a reply, since an extension cannot read a reply that is still
 * being typed, and it would go with its thread when that is sent.
 */
export class Threads {
  readonly #controller: vscode.CommentController;
  readonly #drawn = new Map<string, { comment: Comment; thread: vscode.CommentThread }>();

  constructor(controller: vscode.CommentController) {
    this.#controller = controller;
  }

  /** The comment that a command was run on. */
  commentOf(argument: unknown): Comment | undefined {
    return [...this.#drawn.values()].find(({ thread }) =>
      [thread, ...thread.comments].some((each) => each === argument),
    )?.comment;
  }

  isEdited({ id }: Comment): boolean {
    return this.#drawn.get(id)?.thread.comments[0]?.mode === vscode.CommentMode.Editing;
  }

  isIn({ uri }: vscode.TextDocument): boolean {
    return [...this.#drawn.values()].some(({ comment }) => comment.uri === uri.toString());
  }

  lineOf({ id, first }: Comment): number {
    return this.#drawn.get(id)?.thread.range?.start.line ?? first;
  }

  /** Without a `thread`, it keeps its own, or gets a new one. */
  draw(comment: Comment, mode: vscode.CommentMode, thread?: vscode.CommentThread): void {
    const { id, uri, first, last, text } = comment;
    const own =
      thread ??
      this.#drawn.get(id)?.thread ??
      this.#controller.createCommentThread(vscode.Uri.parse(uri), new vscode.Range(first, 0, last, 0), []);
    const contextValue = mode === vscode.CommentMode.Editing ? "edited" : "saved";
    own.comments = [{ body: text, mode, contextValue, author: { name: "You" } }];
    own.label ??= LABELS.same;
    own.canReply = false;
    own.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    this.#drawn.set(id, { comment, thread: own });
  }

  /** Brings the threads in line with `comments`. One that is being edited stays as it is. */
  show(comments: Comment[]): void {
    const wanted = new Map(comments.map((comment) => [comment.id, comment]));
    for (const [id, { comment, thread }] of this.#drawn) {
      if (wanted.get(id)?.uri === comment.uri || this.isEdited(comment)) continue;
      thread.dispose();
      this.#drawn.delete(id);
    }
    for (const comment of comments) {
      const isDrawn = this.#drawn.get(comment.id)?.comment.text === comment.text;
      if (!isDrawn && !this.isEdited(comment)) this.draw(comment, vscode.CommentMode.Preview);
    }
  }

  /** The editor moves a thread with the text as the user types, but tells nobody, and loses it in a write on disk. */
  place(document: vscode.TextDocument): void {
    if (!this.isIn(document)) return;
    const find = finderIn(document.getText());
    for (const { comment, thread } of this.#drawn.values()) {
      if (comment.uri !== document.uri.toString() || this.isEdited(comment)) continue;
      const { first, last, state } = find(comment);
      if (thread.range?.start.line !== first || thread.range.end.line !== last)
        thread.range = new vscode.Range(first, 0, last, document.lineAt(last).text.length);
      if (thread.label !== LABELS[state]) thread.label = LABELS[state];
    }
  }
}
