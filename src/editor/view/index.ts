import * as vscode from "vscode";
import type { Conversation } from "../../fusion/pair/chat.ts";
import type { ChatView, Editor, Insertion } from "../context.ts";
import { loadPage, type Page } from "./load-page.ts";
import { TAB_TYPE } from "./page.ts";
import type { ChatTabs } from "./tabs.ts";

const VIEW_ID = "fusion.chat";

/** The chat view in the side bar, and in any number of editor tabs. */
export class ChatViews implements ChatView, vscode.WebviewViewProvider {
  readonly #editor: Editor;
  readonly #visibility = new vscode.EventEmitter<void>();
  readonly onDidChangeVisibility = this.#visibility.event;
  #sidebar: vscode.WebviewView | undefined;
  #sidebarPage = Promise.withResolvers<Awaited<Page>>();
  #tabs: ChatTabs | undefined;
  #badge: vscode.ViewBadge | undefined;

  constructor(editor: Editor) {
    this.#editor = editor;
    if (!vscode.workspace.isTrusted) noteTrust();
    editor.context.subscriptions.push(
      vscode.workspace.onDidGrantWorkspaceTrust(noteTrust),
      vscode.window.registerWebviewViewProvider(VIEW_ID, this, { webviewOptions: { retainContextWhenHidden: true } }),
      vscode.window.registerWebviewPanelSerializer(TAB_TYPE, {
        deserializeWebviewPanel: async (panel, state) => (await this.tabs()).restore(panel, state),
      }),
    );
  }

  get visible(): boolean {
    const tab = this.#editor.places?.focused.tab;
    return (tab === undefined ? this.#sidebar?.visible : this.#tabs?.isVisible(tab)) ?? false;
  }

  get isSidebarVisible(): boolean {
    return this.#sidebar?.visible === true;
  }

  inSight(id: string): boolean {
    const inSidebar = this.isSidebarVisible && this.#editor.places?.sidebar?.id === id;
    return inSidebar || this.#tabs?.isVisible(id) === true;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    view.badge = this.#badge;
    this.#sidebar = view;
    this.#sidebarPage.resolve(loadPage(this.#editor, view, async () => ({})));
    view.onDidChangeVisibility(() => this.#visibility.fire());
    view.onDidDispose(() => {
      this.#sidebar = undefined;
      this.#sidebarPage = Promise.withResolvers();
      this.#visibility.fire();
    });
    this.#visibility.fire();
  }

  focus(): Promise<void> {
    return this.insert({});
  }

  async insert(insertion: Insertion): Promise<void> {
    await (await this.reveal())?.insert(insertion);
  }

  /** Brings the page that was last focused into sight. */
  async reveal(): Page {
    const tab = this.#editor.places?.focused.tab;
    const page = tab === undefined ? undefined : this.#tabs?.reveal(tab);
    if (page) return page;
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    return this.#sidebarPage.promise;
  }

  async showNear(conversation: Conversation, origin: Conversation): Promise<void> {
    if (this.#editor.places?.of(origin.id)?.tab === undefined) this.#editor.show(conversation);
    else await (await this.tabs()).open(conversation);
  }

  setBadge(badge: vscode.ViewBadge | undefined): void {
    // VS Code keeps showing a badge that is set to `undefined`; a count of zero hides it.
    if (this.#sidebar && this.#badge && !badge) this.#sidebar.badge = { value: 0, tooltip: "" };
    if (this.#sidebar) this.#sidebar.badge = badge;
    this.#badge = badge;
  }

  async tabs(): Promise<ChatTabs> {
    const { ChatTabs } = await import("./tabs.ts");
    this.#tabs ??= new ChatTabs(this.#editor, () => this.#visibility.fire());
    return this.#tabs;
  }
}

/**
 * The editor's own `isWorkspaceTrusted` is false until some time after each start. A view that depended on it would be
 * restored late, and Fusion would be activated behind all other extensions.
 */
function noteTrust(): void {
  void vscode.commands.executeCommand("setContext", "fusion.untrusted", !vscode.workspace.isTrusted);
}
