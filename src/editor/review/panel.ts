import { basename } from "node:path";
import * as vscode from "vscode";
import { plural } from "../../fusion/text/strings.ts";
import type { Editor } from "../context.ts";
import { onDidChangeBack } from "./change-back.ts";
import { Decisions } from "./decisions.ts";
import { displayOf } from "./hunks/display.ts";
import { OPEN_REVIEW } from "./open-review.ts";
import { notesOf, type ReviewedFile, reviewedFiles, sidesOf } from "./review.ts";
import { changesOf, type Subject, subjectSchema } from "./subject.ts";

const VIEW = "fusion.changes";
const DIFF_TITLE = "Review: ";
const REFRESH_MS = 100;
const WARNING = new vscode.ThemeColor("list.warningForeground");

/** Found anew each time: the editor replaces its tab objects, and the user may switch tabs while the diff opens. */
function diffTabs(): vscode.Tab[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter(
    ({ label, input }) => label.startsWith(DIFF_TITLE) && !(input instanceof Object && "uri" in input),
  );
}

function setContext(key: string, value: unknown): Thenable<unknown> {
  return vscode.commands.executeCommand("setContext", key, value);
}

/**
 * The review that is open: a multi-file diff, and a list in the side bar with Keep and Revert for each file,
 * since an extension cannot put buttons into that diff's own headers. Closing the diff ends the review.
 */
export class ReviewPanel implements vscode.TreeDataProvider<ReviewedFile>, vscode.FileDecorationProvider {
  subject: Subject | undefined;
  files: ReviewedFile[] = [];
  readonly #editor: Editor;
  readonly #rowsChanged = new vscode.EventEmitter<ReviewedFile[] | undefined>();
  readonly #marksChanged = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#rowsChanged.event;
  readonly onDidChangeFileDecorations = this.#marksChanged.event;
  readonly #view: vscode.TreeView<ReviewedFile>;
  #byPath = new Map<string, ReviewedFile>();
  #diffShown = false;
  #openedAt = 0;
  #following: (() => void)[] = [];

  constructor(editor: Editor) {
    this.#editor = editor;
    this.#view = vscode.window.createTreeView(VIEW, { treeDataProvider: this });
    editor.context.subscriptions.push(
      this.#view,
      onDidChangeBack(() => this.subject && this.#refresh(this.subject).catch((error) => editor.report(error))),
      vscode.window.registerFileDecorationProvider(this),
      vscode.window.tabGroups.onDidChangeTabs(() => this.#followDiff()),
    );
  }

  async open(subject: Subject): Promise<void> {
    const files = await this.read(subject);
    if (files.every(({ state }) => state === "reverted")) {
      const why = files.length > 0 ? "Its changes have all been reverted." : "It has changed no files.";
      void vscode.window.showInformationMessage(`There is nothing to review. ${why}`);
      return;
    }
    await this.close();
    await this.#begin(subject, files);
    const diffs = files.filter(({ state, unreadable }) => state !== "reverted" && !unreadable);
    const resources = diffs.map((file) => [file.uri, ...sidesOf(file)]);
    await vscode.commands.executeCommand(`${VIEW}.open`, { preserveFocus: true });
    await vscode.commands.executeCommand("vscode.changes", DIFF_TITLE + subject.title, resources);
    // As a preview, it would give way to the next file that is opened.
    await vscode.commands.executeCommand("workbench.action.keepEditor");
    this.#followDiff();
  }

  /** Takes up the review whose diff the editor has reopened, or closes that diff if its chat is gone. */
  async resume(): Promise<void> {
    const subject = subjectSchema.safeParse(this.#editor.context.workspaceState.get(OPEN_REVIEW)).data;
    const files = subject && diffTabs().length > 0 ? await this.read(subject).catch(() => []) : [];
    if (this.subject) return;
    if (!subject || !files.some(({ state }) => state === "open")) return this.close();
    await this.#begin(subject, files);
    this.#diffShown = true;
    this.#followDiff();
  }

  async close(): Promise<void> {
    this.#end();
    await vscode.window.tabGroups.close(diffTabs(), true);
  }

  async keep(subject: Subject, files: ReviewedFile[]): Promise<void> {
    const open = files.filter(({ state }) => state === "open");
    const decisions = await this.decisionsOn(subject);
    for (const file of open) file.state = "kept";
    decisions.keep(open.map(({ path }) => path));
    await this.#decided();
  }

  async decisionsOn(subject: Subject): Promise<Decisions> {
    const { reviews, host } = await displayOf(this.#editor);
    const { state } = (await this.#editor.find(subject.conversationId)).feed;
    const { workspace } = host.siteOf(subject.conversationId);
    const chat = { state, absolute: (name: string): string => workspace.absolute(name) };
    const openedAt = subject === this.subject ? this.#openedAt : Date.now();
    return new Decisions(reviews, subject, chat, this.#editor.context.workspaceState, openedAt);
  }

  /** Draws a decision. The last one ends the review. */
  async #decided(): Promise<void> {
    this.#show(this.files);
    if (this.subject && !this.files.some(({ state }) => state === "open")) await this.close();
  }

  getChildren(parent?: ReviewedFile): ReviewedFile[] {
    return parent ? [] : this.files;
  }

  getTreeItem(file: ReviewedFile): vscode.TreeItem {
    const [before, after] = sidesOf(file);
    const options = { preview: true };
    const command =
      before && after
        ? { command: "vscode.diff", arguments: [before, after, `${basename(file.path)} (review)`, options] }
        : { command: "vscode.open", arguments: [before ?? after, options] };
    const icon = { open: undefined, kept: "check", reverted: "discard" }[file.state];
    const description = notesOf(file).join(" · ");
    return {
      id: file.path,
      resourceUri: file.uri,
      description,
      tooltip: [file.path, description, file.unreadable].filter(Boolean).join("\n"),
      iconPath: icon ? new vscode.ThemeIcon(icon) : vscode.ThemeIcon.File,
      contextValue: file.state,
      command: file.unreadable ? undefined : { title: "Show Changes", ...command },
    };
  }

  provideFileDecoration(uri: vscode.Uri): vscode.FileDecoration | undefined {
    const file = this.#byPath.get(uri.path);
    const doubt = file?.state === "open" && file.doubt;
    return doubt ? new vscode.FileDecoration("?", `Fusion: ${doubt}`, WARNING) : undefined;
  }

  async read(subject: Subject): Promise<ReviewedFile[]> {
    const sets = await changesOf(await this.#editor.find(subject.conversationId), subject);
    const { workspace } = (await this.#editor.host()).siteOf(subject.conversationId);
    return reviewedFiles(workspace, sets, await this.decisionsOn(subject));
  }

  async #begin(subject: Subject, files: ReviewedFile[]): Promise<void> {
    const { workspace } = (await this.#editor.host()).siteOf(subject.conversationId);
    const decisions = await this.decisionsOn(subject);
    this.subject = subject;
    this.#openedAt = Date.now();
    let timer: NodeJS.Timeout | undefined;
    // A file is decided with its last hunk, and open again after an undo.
    const followHunks = (path: string): void => {
      const paths = [path, ...(decisions.reviews.store.read(path)?.formerPaths ?? [])];
      const listed = paths.flatMap((each) => this.#byPath.get(vscode.Uri.file(each).path) ?? []);
      if (listed.every((file) => (file.state === "open") === decisions.isOpen(file.path))) return;
      clearTimeout(timer);
      timer = setTimeout(() => this.#refresh(subject).catch((error) => this.#editor.report(error)), REFRESH_MS);
    };
    this.#following = [
      workspace.onRelease((id) => void (id === subject.conversationId && this.close())),
      decisions.reviews.onChange(followHunks),
      () => clearTimeout(timer),
    ];
    this.#view.description = subject.title;
    this.#show(files);
    await this.#editor.context.workspaceState.update(OPEN_REVIEW, subject);
  }

  /** The list keeps the files that the diff was opened with: what came later has not been reviewed. */
  async #refresh(subject: Subject): Promise<void> {
    const now = new Map((await this.read(subject)).map((file) => [file.path, file]));
    if (subject !== this.subject) return;
    for (const file of this.files) Object.assign(file, now.get(file.path) ?? { state: "reverted", current: false });
    await this.#decided();
  }

  #show(files: ReviewedFile[]): void {
    const open = files.filter(({ state }) => state === "open");
    const isSameList = files === this.files;
    this.files = files;
    this.#byPath = new Map(files.map((file) => [file.uri.path, file]));
    this.#view.badge = { value: open.length, tooltip: `${plural(open.length, "file")} to review` };
    // While the editor reads a whole list anew, a row's buttons are not told which file they belong to.
    this.#rowsChanged.fire(isSameList ? files : undefined);
    this.#marksChanged.fire(undefined);
    void setContext("fusion.reviewing", files.length > 0);
    void setContext(
      "fusion.reviewed",
      open.map(({ uri }) => uri),
    );
  }

  #followDiff(): void {
    const shown = this.subject !== undefined && diffTabs().length > 0;
    if (this.#diffShown && !shown) this.#end();
    this.#diffShown = shown;
  }

  #end(): void {
    this.subject = undefined;
    for (const stop of this.#following.splice(0)) stop();
    void this.#editor.context.workspaceState.update(OPEN_REVIEW, undefined);
    this.#diffShown = false;
    this.#show([]);
  }
}
