import { basename } from "node:path";
import * as vscode from "vscode";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { envelopeSchema, type Intent } from "../../webview/intents.ts";
import type { Draft, HostMessage, Surroundings } from "../../webview/protocol.ts";
import { type Editor, type Insertion, isChat } from "../context.ts";
import { selectionLabel } from "./attachments.ts";
import { perform } from "./perform.ts";
import { relay } from "./relay.ts";
import { SavedDraft } from "./saved-draft.ts";

/** The host's side of one view. The view loads its page anew when it is moved, and the page then says `ready` again. */
export class ViewSession {
  readonly #editor: Editor;
  readonly #webview: vscode.Webview;
  readonly #draft: SavedDraft;
  readonly #subscriptions: vscode.Disposable[];
  readonly #pageLoaded = Promise.withResolvers<void>();
  readonly #surroundings: Surroundings = {};
  #isDisposed = false;
  #pagesLoaded = 0;
  #readiness: Promise<void> | undefined;
  #stopRelay: (() => void) | undefined;

  constructor(editor: Editor, view: vscode.WebviewView) {
    this.#editor = editor;
    this.#webview = view.webview;
    const { storageUri, globalStorageUri } = editor.context;
    this.#draft = new SavedDraft((storageUri ?? globalStorageUri).fsPath, editor.log);
    this.#subscriptions = [
      editor.onDidChangeCurrent((conversation) => this.#show(conversation)),
      vscode.window.onDidChangeTextEditorSelection(() => this.#noteSelection()),
      vscode.window.onDidChangeActiveTextEditor(() => this.#noteSelection()),
    ];
    this.#noteSelection();
    // VS Code holds messages until the first page has loaded, so a long history travels while it does.
    if (editor.current) this.#show(editor.current);
    this.#load().catch((error) => this.#fail(error));
  }

  async receive(message: unknown): Promise<void> {
    const { intent, requestId } = envelopeSchema.parse(message);
    try {
      const result = await this.#handle(intent);
      if (requestId !== undefined) this.#post({ type: "reply", requestId, result });
    } catch (error) {
      if (requestId === undefined) this.#fail(error);
      else this.#post({ type: "reply", requestId, error: messageOf(error) });
    }
  }

  async insert({ text = "", attachments = [] }: Insertion): Promise<void> {
    await this.#pageLoaded.promise;
    this.#addToDraft({ text, items: attachments });
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#stopRelay?.();
    this.#pageLoaded.resolve();
    for (const subscription of this.#subscriptions) subscription.dispose();
  }

  async #load(): Promise<void> {
    await this.#editor.conversation();
    const { roots } = (await this.#editor.host()).options;
    this.#note({ roots: roots.map((path) => ({ name: basename(path) || path, path })) });
  }

  #handle(intent: Intent): unknown {
    if (intent.type === "ready") return this.#welcomePage();
    if (intent.type === "draft") return this.#draft.change(intent, this.#editor.current?.feed.state.ephemeral ?? false);
    return perform(this.#editor, intent, (draft) => this.#addToDraft(draft));
  }

  async #welcomePage(): Promise<void> {
    this.#note({});
    if (this.#pagesLoaded++ > 0 && this.#editor.current) this.#show(this.#editor.current);
    this.#post({ type: "insert", draft: await this.#draft.read(), focus: false });
    this.#pageLoaded.resolve();
  }

  #show(conversation: Conversation): void {
    const { feed } = conversation;
    this.#stopRelay?.();
    const history = new TextEncoder().encode(JSON.stringify(feed.events));
    this.#post({ type: "show", isChat: isChat(conversation), now: Date.now(), history });
    this.#stopRelay = relay(feed, async (events) =>
      this.#webview.postMessage({ type: "events", events } satisfies HostMessage),
    );
    // Only an empty chat asks for a provider, and finding out may start a process.
    if (feed.state.entries.length === 0) this.#readiness ??= this.#watchReadiness().catch((error) => this.#fail(error));
  }

  async #watchReadiness(): Promise<void> {
    const { watchReadiness } = await import("../models/readiness.ts");
    if (this.#isDisposed) return;
    this.#subscriptions.push(watchReadiness(this.#editor, (providerReady) => this.#note({ providerReady })));
  }

  #addToDraft(draft: Draft): void {
    this.#post({ type: "insert", draft, focus: true });
  }

  #noteSelection(): void {
    const active = vscode.window.activeTextEditor;
    const selection = active && !active.selection.isEmpty ? selectionLabel(active.document, active.selection) : "";
    if (selection !== this.#surroundings.selection) this.#note({ selection });
  }

  #note(change: Surroundings): void {
    this.#post({ type: "surroundings", surroundings: Object.assign(this.#surroundings, change) });
  }

  #fail(error: unknown): void {
    this.#editor.log.info(messageOf(error));
    this.#post({ type: "failure", message: messageOf(error) });
  }

  #post(message: HostMessage): void {
    if (!this.#isDisposed) void this.#webview.postMessage(message);
  }
}
