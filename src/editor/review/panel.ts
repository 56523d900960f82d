import { basename } from "node:path";
import * as vscode from "vscode";
import { plural } from "../../fusion/text/strings.ts";
import type { Editor } from "../context.ts";
import { onDidChangeBack } from "./change-back.ts";
import { KeptFiles } from "./kept.ts";
import { notesOf, type ReviewedFile, reviewedFiles, type Scope, sidesOf } from "./review.ts";

const VIEW = "fusion.changes";
const DIFF_TITLE = "Review: ";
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
  scope: Scope | undefined;
  files: ReviewedFile[] = [];
  readonly #editor: Editor;
  readonly #changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly onDidChangeFileDecorations = this.#changed.event;
  readonly #view: vscode.TreeView<ReviewedFile>;
  readonly #kept: KeptFiles;
  #byPath = new Map<string, ReviewedFile>();
  #diffShown = false;

  constructor(editor: Editor) {
    this.#editor = editor;
    this.#kept = new KeptFiles(editor.context.workspaceState);
    this.#view = vscode.window.createTreeView(VIEW, { treeDataProvider: this });
    editor.context.subscriptions.push(
      this.#view,
      onDidChangeBack(() => this.scope && this.#refresh(this.scope).catch((error) => editor.report(error))),
      vscode.window.registerFileDecorationProvider(this),
      vscode.window.tabGroups.onDidChangeTabs(() => this.#followDiff()),
    );
  }

  async open(scope: Scope): Promise<void> {
    const files = await this.#read(scope);
    if (files.every(({ state }) => state === "reverted")) {
      const why = files.length > 0 ? "Its changes have all been reverted." : "It has changed no files.";
      void vscode.window.showInformationMessage(`There is nothing to review. ${why}`);
      return;
    }
    await this.close();
    this.scope = scope;
    this.#view.description = scope.title;
    this.#show(files);
    const diffs = files.filter(({ state, unreadable }) => state !== "reverted" && !unreadable);
    const resources = diffs.map((file) => [file.uri, ...sidesOf(file)]);
    await vscode.commands.executeCommand(`${VIEW}.open`, { preserveFocus: true });
    await vscode.commands.executeCommand("vscode.changes", DIFF_TITLE + scope.title, resources);
    // As a preview, it would give way to the next file that is opened.
    await vscode.commands.executeCommand("workbench.action.keepEditor");
    this.#followDiff();
  }

  async close(): Promise<void> {
    this.#end();
    await vscode.window.tabGroups.close(diffTabs(), true);
  }

  async keep(files: ReviewedFile[]): Promise<void> {
    const open = files.filter(({ state }) => state === "open");
    for (const file of open) file.state = "kept";
    await Promise.all([this.#kept.add(open), this.#decided()]);
  }

  /** Draws a decision. The last one ends the review. */
  async #decided(): Promise<void> {
    this.#show(this.files);
    if (this.scope && !this.files.some(({ state }) => state === "open")) await this.close();
  }

  /** Either side of a diff finds its file. */
  fileAt(uri: vscode.Uri | undefined): ReviewedFile | undefined {
    return uri && this.#byPath.get(uri.path);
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
    const file = this.fileAt(uri);
    const doubt = file?.state === "open" && file.doubt;
    return doubt ? new vscode.FileDecoration("?", `Fusion: ${doubt}`, WARNING) : undefined;
  }

  async #read(scope: Scope): Promise<ReviewedFile[]> {
    const { feed } = await this.#editor.find(scope.conversationId);
    return reviewedFiles((await this.#editor.host()).workspace, scope.changes(feed.state), this.#kept);
  }

  /** The list keeps the files that the diff was opened with: what came later has not been reviewed. */
  async #refresh(scope: Scope): Promise<void> {
    const now = new Map((await this.#read(scope)).map((file) => [file.path, file]));
    if (scope !== this.scope) return;
    this.files = this.files.map((file) => now.get(file.path) ?? { ...file, state: "reverted", current: false });
    await this.#decided();
  }

  #show(files: ReviewedFile[]): void {
    const open = files.filter(({ state }) => state === "open");
    this.files = files;
    this.#byPath = new Map(files.map((file) => [file.uri.path, file]));
    this.#view.badge = { value: open.length, tooltip: `${plural(open.length, "file")} to review` };
    this.#changed.fire(undefined);
    void setContext("fusion.reviewing", files.length > 0);
    void setContext(
      "fusion.reviewed",
      open.map(({ uri }) => uri),
    );
  }

  #followDiff(): void {
    const shown = this.scope !== undefined && diffTabs().length > 0;
    if (this.#diffShown && !shown) this.#end();
    this.#diffShown = shown;
  }

  #end(): void {
    this.scope = undefined;
    this.#diffShown = false;
    this.#show([]);
  }
}
