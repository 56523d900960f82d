import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { plural } from "../../fusion/text/strings.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import type { Host } from "../../host/contract.ts";
import { ChatFolder } from "../../store/layout.ts";
import { within } from "../../system/files/paths.ts";
import type { Reviews } from "../../workspace/review/reviews.ts";
import type { Editor } from "../context.ts";
import { snapshotOf } from "../review/snapshots.ts";
import { setCommentCounts, waitingKey } from "./counts.ts";
import { Owners } from "./owner.ts";
import { CommentStore } from "./store.ts";
import { Threads } from "./threads.ts";

const PAUSE_MS = 250;

/** Offers comments in the documents that chats have changed, and keeps their threads and their count up to date. */
export class CommentDisplay implements vscode.Disposable {
  readonly store: CommentStore;
  readonly threads: Threads;
  readonly owners: Owners;
  readonly host: Host;
  readonly #editor: Editor;
  readonly #controller = vscode.comments.createCommentController("fusion.comments", "Fusion");
  readonly #count = vscode.window.createStatusBarItem("fusion.comments", vscode.StatusBarAlignment.Right, 102);
  /** What the editor was last told of each document: whether it takes comments. */
  readonly #offered = new WeakMap<vscode.TextDocument, boolean>();
  readonly #timers = new Map<unknown, NodeJS.Timeout>();
  readonly #parts: vscode.Disposable[];

  constructor(editor: Editor, host: Host, reviews: Reviews) {
    this.#editor = editor;
    this.host = host;
    this.store = new CommentStore(host.options.stateDir, (chat) => host.chats.get(chat)?.feed.state.ephemeral === true);
    this.threads = new Threads(this.#controller);
    this.owners = new Owners(editor, host, reviews);
    this.#controller.options = { placeHolder: "What should change here?" };
    Object.assign(this.#count, { name: "Fusion: Comments to Send", command: "fusion.showComments" });
    const { window, workspace } = vscode;
    const catchUp = (): void => void (this.#timers.has(this) || this.#soon(this, () => this.#catchUp()));
    this.#parts = [
      this.#controller,
      this.#count,
      editor.onActivity(catchUp),
      new vscode.Disposable(reviews.onChange(catchUp)),
      window.onDidChangeVisibleTextEditors(catchUp),
      window.onDidChangeWindowState(({ focused }) => focused && this.#soon("focus", () => this.reread())),
      workspace.onDidOpenTextDocument((document) => this.threads.place(document)),
      workspace.onDidChangeTextDocument(({ document }) => {
        if (this.threads.isIn(document)) this.#soon(document, () => this.threads.place(document));
      }),
      workspace.onDidRenameFiles(({ files }) => this.#followRenames(files)),
    ];
    this.#offer();
    this.update();
  }

  /** Draws what the store holds. */
  update(): void {
    const { all } = this.store;
    this.threads.show(all);
    for (const document of vscode.workspace.textDocuments) this.threads.place(document);
    const byChat = Map.groupBy(all, ({ chat }) => chat);
    setCommentCounts(Object.fromEntries([...byChat].map(([chat, comments]) => [chat, comments.length])));
    this.#count.text = `$(comment) ${all.length} to send`;
    this.#count.tooltip = `${plural(all.length, "comment")} for Fusion. Send or list them.`;
    this.#count[all.length > 0 ? "show" : "hide"]();
    const { globalState } = this.#editor.context;
    const isWaiting = all.length > 0 || undefined;
    if (globalState.get(waitingKey()) !== isWaiting) void globalState.update(waitingKey(), isWaiting);
  }

  /** Takes up what other windows have written or sent. */
  reread(): void {
    this.store.reread();
    this.update();
  }

  dispose(): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
    for (const part of this.#parts) part.dispose();
  }

  /** Setting a provider is the only way to make the editor ask again. */
  #offer(): void {
    this.#controller.commentingRangeProvider = {
      provideCommentingRanges: async (document) => {
        const takesComments = await this.#takesComments(document);
        this.#offered.set(document, takesComments);
        return takesComments ? [new vscode.Range(0, 0, document.lineCount - 1, 0)] : [];
      },
    };
  }

  async #takesComments({ uri }: vscode.TextDocument): Promise<boolean> {
    return (snapshotOf(uri) ?? (await this.owners.of(uri))) !== undefined;
  }

  async #catchUp(): Promise<void> {
    const exists = (id: string): boolean =>
      this.host.chats.has(id) || existsSync(new ChatFolder(this.host.options.stateDir, id).journal);
    const orphans = this.store.all.filter(({ chat }) => !exists(chat));
    this.store.remove(orphans);
    if (orphans.length > 0) this.update();
    for (const { document } of vscode.window.visibleTextEditors) {
      if (this.#offered.get(document) === !(await this.#takesComments(document))) return this.#offer();
    }
  }

  #followRenames(renames: vscode.FileRenameEvent["files"]): void {
    for (const comment of this.store.all) {
      const uri = vscode.Uri.parse(comment.uri);
      for (const { oldUri, newUri } of snapshotOf(uri) ? [] : renames) {
        const steps = within(oldUri.fsPath, uri.fsPath);
        if (steps !== undefined) this.store.put({ ...comment, uri: vscode.Uri.joinPath(newUri, steps).toString() });
      }
    }
    this.update();
  }

  /** Replaces the job that waits under this key. */
  #soon(key: unknown, job: () => unknown): void {
    clearTimeout(this.#timers.get(key));
    const run = (): void => {
      this.#timers.delete(key);
      Promise.resolve()
        .then(job)
        .catch((error) => this.#editor.log.info(`Comments were not updated: ${messageOf(error)}`));
    };
    this.#timers.set(key, setTimeout(run, PAUSE_MS));
  }
}

let display: CommentDisplay | undefined;

/** Once for each window, as its core loads. */
export function showComments(editor: Editor, host: Host, reviews: Reviews): vscode.Disposable {
  display = new CommentDisplay(editor, host, reviews);
  return display;
}

export async function displayOf(editor: Editor): Promise<CommentDisplay> {
  await editor.host();
  return display as CommentDisplay;
}
