import * as vscode from "vscode";
import type { ChatView, Editor, Insertion } from "../context.ts";
import { pageOf, resourcesOf } from "./page.ts";
import type { ViewSession } from "./session.ts";

const VIEW_ID = "fusion.chat";

class ChatViewProvider implements ChatView, vscode.WebviewViewProvider {
  readonly #editor: Editor;
  readonly #visibility = new vscode.EventEmitter<void>();
  readonly onDidChangeVisibility = this.#visibility.event;
  #view: vscode.WebviewView | undefined;
  #session = Promise.withResolvers<ViewSession>();
  #badge: vscode.ViewBadge | undefined;

  constructor(editor: Editor) {
    this.#editor = editor;
  }

  get visible(): boolean {
    return this.#view?.visible ?? false;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const resources = resourcesOf(this.#editor.context);
    view.webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [resources] };
    view.webview.html = pageOf(view.webview, resources);
    view.badge = this.#badge;
    this.#view = view;

    // The page loads while the core does, so whatever it says meanwhile waits for the session.
    const session = this.#startSession(view);
    const withSession = (use: (session: ViewSession) => unknown): void =>
      void session.then(use).catch((error) => this.#editor.report(error));
    this.#session.resolve(session);
    view.webview.onDidReceiveMessage((message) => withSession((session) => session.receive(message)));
    view.onDidChangeVisibility(() => this.#visibility.fire());
    view.onDidDispose(() => {
      this.#view = undefined;
      this.#session = Promise.withResolvers();
      withSession((session) => session.dispose());
      this.#visibility.fire();
    });
    this.#visibility.fire();
  }

  focus(): Promise<void> {
    return this.insert({});
  }

  async insert(insertion: Insertion): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    await (await this.#session.promise).insert(insertion);
  }

  setBadge(badge: vscode.ViewBadge | undefined): void {
    // VS Code keeps showing a badge that is set to `undefined`; a count of zero hides it.
    if (this.#view && this.#badge && !badge) this.#view.badge = { value: 0, tooltip: "" };
    if (this.#view) this.#view.badge = badge;
    this.#badge = badge;
  }

  async #startSession(view: vscode.WebviewView): Promise<ViewSession> {
    if (!this.#editor.current) await (await import("./glimpse.ts")).sendGlimpse(view.webview, this.#editor.context);
    const { ViewSession } = await import("./session.ts");
    return new ViewSession(this.#editor, view);
  }
}

/**
 * The editor's own `isWorkspaceTrusted` is false until some time after each start. A view that depended on it would be
 * restored late, and Fusion would be activated behind all other extensions.
 */
function noteTrust(): void {
  void vscode.commands.executeCommand("setContext", "fusion.untrusted", !vscode.workspace.isTrusted);
}

export function createView(editor: Editor): ChatView {
  const provider = new ChatViewProvider(editor);
  if (!vscode.workspace.isTrusted) noteTrust();
  editor.context.subscriptions.push(
    vscode.workspace.onDidGrantWorkspaceTrust(noteTrust),
    vscode.window.registerWebviewViewProvider(VIEW_ID, provider, { webviewOptions: { retainContextWhenHidden: true } }),
  );
  return provider;
}
