import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import { plural } from "../../../fusion/text/strings.ts";
import type { Host } from "../../../host/contract.ts";
import { realPath } from "../../../system/files/paths.ts";
import { keepCommitted } from "../../../workspace/review/committed.ts";
import type { Reviews } from "../../../workspace/review/reviews.ts";
import { type Editor, isRunning } from "../../context.ts";
import type { Conversations } from "../../conversations.ts";
import { pendingKey } from "../open-review.ts";
import { bytesOf, documentsAt, editorsOf, pathOf } from "./documents.ts";
import { Lenses } from "./lenses.ts";
import { Marks } from "./marks.ts";

/** The editor moves the marks with the text by itself, so they need only follow once the user pauses. */
const TYPING_MS = 200;
/** Typing within a line, away from all hunks, moves none of them. */
const TYPING_ASIDE_MS = 1500;
/** Folders in which files change by the thousand, and none is reviewed. */
const BULK = /[\\/](node_modules|\.git|\.venv|__pycache__)[\\/]/;
const HEAD_LOG = /[\\/]\.git[\\/](.*[\\/])?logs[\\/]HEAD$/;

/** Keeps the open files' marks, the count and the keys in step with the reviews, and the reviews with the editor. */
export class HunkDisplay implements vscode.Disposable {
  readonly marks = new Marks();
  readonly reviews: Reviews;
  readonly host: Host;
  readonly #editor: Editor;
  readonly #runsElsewhere: () => boolean;
  readonly #lenses: Lenses;
  readonly #count = vscode.window.createStatusBarItem("fusion.review", vscode.StatusBarAlignment.Right, 101);
  readonly #timers = new Map<unknown, NodeJS.Timeout>();
  readonly #parts: vscode.Disposable[];
  /** The keys stay on in these until they close, so that the last decision in a file can be undone too. */
  #hadHunks: vscode.TextDocument[] = [];
  readonly #contexts = new Map<string, string>();

  constructor(editor: Editor, host: Host, reviews: Reviews, runsElsewhere: () => boolean) {
    this.#runsElsewhere = runsElsewhere;
    this.#editor = editor;
    this.host = host;
    this.reviews = reviews;
    this.#lenses = new Lenses(this.marks, {
      catchUp: async (document) => (this.#timers.has(document) ? this.sync(document) : undefined),
      titleOf: (chat) => editor.open.find(({ id }) => id === chat)?.feed.state.title,
    });
    Object.assign(this.#count, { name: "Fusion: Changes to Review", command: "fusion.nextHunk" });
    const files = vscode.workspace.createFileSystemWatcher("**");
    const { window, workspace } = vscode;
    this.#parts = [
      this.marks,
      this.#lenses,
      this.#count,
      files,
      new vscode.Disposable(reviews.onChange((path) => this.#changed(path))),
      new vscode.Disposable(reviews.store.watch((path) => reviews.look(path))),
      ...[files.onDidChange, files.onDidCreate, files.onDidDelete].map((on) => on((uri) => this.#noticed(uri))),
      workspace.onDidChangeTextDocument((event) => this.#edited(event)),
      workspace.onDidRenameFiles(({ files: renames }) => this.#followRenames(renames)),
      workspace.onWillSaveTextDocument(({ document }) => this.#announce(document)),
      workspace.onDidCloseTextDocument((document) => this.#edited({ document, contentChanges: [], reason: undefined })),
      window.onDidChangeVisibleTextEditors(() => this.#showVisible()),
      window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => this.#scrolled(textEditor.document)),
      window.onDidChangeWindowState(({ focused }) => focused && this.#catchUp()),
    ];
    reviews
      .load()
      .then(() => this.#catchUp())
      .then(() => host.workspace.endAbandonedReviews())
      .catch(reviews.report);
  }

  /** Brings the reviews up to this document's text, and its marks up to them. */
  async sync(document: vscode.TextDocument): Promise<void> {
    const path = pathOf(document);
    const isReviewed = !document.isClosed && this.reviews.has(path);
    const { version } = document;
    const bytes = isReviewed ? await bytesOf(document) : undefined;
    if (document.version !== version) return this.sync(document);
    if (document.isDirty && bytes) this.reviews.setUnsaved(path, bytes);
    else if (!documentsAt(path).some((other) => other !== document && other.isDirty))
      this.reviews.setUnsaved(path, undefined);
    clearTimeout(this.#timers.get(document));
    this.#timers.delete(document);
    const drawing = this.marks.set(document, bytes ? this.reviews.hunksIn(path, bytes) : []);
    this.#lenses.update();
    this.#hadHunks = [...new Set([...this.#hadHunks, ...this.marks.documents])].filter(({ isClosed }) => !isClosed);
    this.#setContext("fusion.withHunks", this.marks.documents);
    this.#setContext("fusion.hadHunks", this.#hadHunks);
    await drawing;
  }

  dispose(): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
    for (const part of this.#parts) part.dispose();
  }

  #setContext(key: string, documents: vscode.TextDocument[]): void {
    const uris = documents.map(({ uri }) => uri);
    if (uris.join() !== (this.#contexts.get(key) ?? "")) void vscode.commands.executeCommand("setContext", key, uris);
    this.#contexts.set(key, uris.join());
  }

  #changed(path: string): void {
    for (const document of documentsAt(path)) this.#soon(document, 0, () => this.sync(document));
    if (!this.#timers.has("count")) this.#soon("count", 0, () => this.#showCount());
  }

  #edited({ document, contentChanges: changes, reason }: vscode.TextDocumentChangeEvent): void {
    const path = pathOf(document);
    if (!this.reviews.has(path)) return;
    const movesLines = changes.some(({ range, text }) => !range.isSingleLine || text.includes("\n"));
    if (movesLines) this.marks.edited(document);
    const isAtHunk = ({ range }: vscode.TextDocumentContentChangeEvent): boolean =>
      this.marks.hunksIn(document).some(({ start, end }) => range.start.line >= start - 1 && range.start.line <= end);
    // An undo can bring a reverted hunk back anywhere.
    const isAside = document.isDirty && changes.length > 0 && !movesLines && !reason && !changes.some(isAtHunk);
    // Under another key, since the buttons and scrolling wait for what is due under the document's.
    if (isAside && !this.#timers.has(document)) this.#soon(path, TYPING_ASIDE_MS, () => this.sync(document));
    else this.#soon(document, document.isDirty ? TYPING_MS : 0, () => this.sync(document));
  }

  #followRenames(renames: vscode.FileRenameEvent["files"]): void {
    // The last step is not resolved: it may be a link, or have changed only in case.
    const placeOf = ({ fsPath }: vscode.Uri): string => join(realPath(dirname(fsPath)), basename(fsPath));
    for (const { oldUri, newUri } of renames)
      if (oldUri.scheme === "file" && newUri.scheme === "file") this.reviews.move(placeOf(oldUri), placeOf(newUri));
  }

  #announce(document: vscode.TextDocument): void {
    if (pathOf(document) && this.#runsElsewhere()) this.reviews.store.announceSave(pathOf(document));
  }

  #scrolled(document: vscode.TextDocument): void {
    // A sync that is due draws it anyway.
    if (this.#timers.has(document) || this.marks.hunksIn(document).length === 0) return;
    this.#lenses.update();
    this.marks.draw(document).catch(this.reviews.report);
  }

  #showVisible(): void {
    for (const { document } of vscode.window.visibleTextEditors) {
      if (document.uri.scheme !== "file") continue;
      this.#notice(pathOf(document));
      if (this.reviews.has(pathOf(document))) this.#soon(document, 0, () => this.sync(document));
    }
  }

  #noticed({ scheme, fsPath }: vscode.Uri): void {
    if (HEAD_LOG.test(fsPath)) this.#soon("commits", 200, () => keepCommitted(this.reviews));
    else if (scheme === "file" && !BULK.test(fsPath) && this.#isConcerned) this.#notice(realPath(fsPath));
  }

  get #isConcerned(): boolean {
    return !this.reviews.isEmpty || this.#editor.open.some(isRunning);
  }

  #notice(path: string): void {
    const { workspace } = this.host.siteAt(path);
    const isShown = documentsAt(path).some((document) => editorsOf(document).length > 0);
    workspace.touches.notice(workspace.roots.nameOf(path), isShown);
    if (this.reviews.has(path)) this.reviews.look(path);
  }

  /** No event tells of a file outside the open folders, or of a repository above them. */
  #catchUp(): void {
    this.#soon("commits", 200, () => {
      for (const { record } of this.reviews.files) this.reviews.look(record.path);
      return keepCommitted(this.reviews);
    });
    this.#soon("count", 0, () => this.#showCount());
  }

  async #showCount(): Promise<void> {
    const { changes, files, added, removed } = this.reviews.pendingOf();
    this.#count.text = `$(diff) ${changes} to review`;
    this.#count.tooltip = `${plural(changes, "change")} in ${plural(files, "file")}, +${added} −${removed}. Go to the next.`;
    if (changes > 0) this.#count.show();
    else this.#count.hide();
    const { globalState } = this.#editor.context;
    const [key, isPending] = [pendingKey(), changes > 0 || undefined];
    if (globalState.get(key) !== isPending) await globalState.update(key, isPending);
  }

  /** Replaces the job that waits under this key. */
  #soon(key: unknown, ms: number, job: () => Promise<void>): void {
    clearTimeout(this.#timers.get(key));
    const run = (): void => {
      this.#timers.delete(key);
      job().catch(this.reviews.report);
    };
    this.#timers.set(key, setTimeout(run, ms));
  }
}

let display: HunkDisplay | undefined;

/** Once for each window, as its core loads. */
export function showHunks(editor: Editor, conversations: Conversations, reviews: Reviews): vscode.Disposable {
  const runsElsewhere = (): boolean => conversations.elsewhere.some(({ running }) => running);
  display = new HunkDisplay(editor, conversations.host, reviews, runsElsewhere);
  return display;
}

export async function displayOf(editor: Editor): Promise<HunkDisplay> {
  await editor.host();
  await display?.reviews.load();
  return display as HunkDisplay;
}
