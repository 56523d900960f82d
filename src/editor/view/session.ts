import { basename } from "node:path";
import * as vscode from "vscode";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { envelopeSchema, type Intent } from "../../webview/intents.ts";
import type { Draft, HostMessage, Surroundings } from "../../webview/protocol.ts";
import { type Editor, type Insertion, isRun } from "../context.ts";
import { selectionLabel } from "./attachments.ts";
import { Drafts } from "./drafts.ts";
import { giveBack, perform } from "./perform.ts";
import { relay } from "./relay.ts";

/** The host's side of one view. The view loads its page anew when it is moved, and the page then says `ready` again. */
export class ViewSession {
  readonly #editor: Editor;
  readonly #webview: vscode.Webview;
  readonly #subscriptions: vscode.Disposable[];
  readonly #pageLoaded = Promise.withResolvers<void>();
  readonly #surroundings: Surroundings = {};
  #isDisposed = false;
  #pagesLoaded = 0;
  #drafts: Drafts | undefined;
  #readiness: Promise<void> | undefined;
  #stopRelay: (() => void) | undefined;

  constructor(editor: Editor, view: vscode.WebviewView) {
    this.#editor = editor;
    this.#webview = view.webview;
    this.#subscriptions = [
      editor.onDidChangeCurrent((conversation) => this.#show(conversation)),
      vscode.window.onDidChangeTextEditorSelection(() => this.#noteSelection()),
      vscode.window.onDidChangeActiveTextEditor(() => this.#noteSelection()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (["fusion.permissions", "fusion.strategy"].some((key) => change.affectsConfiguration(key)))
          this.#load().catch((error) => this.#fail(error));
      }),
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

  async insert({ text = "", attachments = [], isCopy }: Insertion): Promise<void> {
    await this.#pageLoaded.promise;
    this.#addToDraft({ text, items: attachments }, isCopy);
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#stopRelay?.();
    this.#pageLoaded.resolve();
    for (const subscription of this.#subscriptions) subscription.dispose();
  }

  async #load(): Promise<void> {
    await this.#editor.conversation();
    const { roots, config } = (await this.#editor.host()).options;
    this.#note({
      roots: roots.map((path) => ({ name: basename(path) || path, path })),
      permissions: config().permissions,
      strategy: config().strategy,
    });
  }

  #handle(intent: Intent): unknown {
    if (intent.type === "ready") return this.#welcomePage();
    if (intent.type === "open-draft") return this.#withDrafts((drafts) => this.#openDraft(drafts, intent.chat));
    if (intent.type === "draft") return this.#withDrafts((drafts) => drafts.change(intent));
    return perform(this.#editor, intent, (draft) => this.#addToDraft(draft));
  }

  async #withDrafts<Result>(use: (drafts: Drafts) => Result): Promise<Result> {
    const { stateDir } = (await this.#editor.host()).options;
    this.#drafts ??= new Drafts(stateDir, this.#editor.log);
    return use(this.#drafts);
  }

  #openDraft(drafts: Drafts, id: string): Promise<Draft> | undefined {
    const chat = this.#editor.open.find((open) => open.id === id);
    return chat && !isRun(chat) ? drafts.open(chat) : undefined;
  }

  #welcomePage(): void {
    this.#note({});
    if (this.#pagesLoaded++ > 0 && this.#editor.current) this.#show(this.#editor.current);
    this.#pageLoaded.resolve();
  }

  #show(conversation: Conversation): void {
    const { id, feed } = conversation;
    this.#stopRelay?.();
    const history = new TextEncoder().encode(JSON.stringify(feed.events));
    this.#post({ type: "show", id, isChat: !isRun(conversation), now: Date.now(), history });
    const stopRelay = relay(feed, async (events) =>
      this.#webview.postMessage({ type: "events", events } satisfies HostMessage),
    );
    const unsubscribe = feed.subscribe((event) => {
      const refused =
        event.type === "withdrawn" && event.refused && feed.state.turns.findLast((turn) => turn.id === event.id);
      if (refused)
        giveBack(conversation, refused, (draft) => this.#addToDraft(draft)).catch((error) => this.#fail(error));
    });
    this.#stopRelay = () => {
      stopRelay();
      unsubscribe();
    };
    // Only an empty chat, or one that has failed for want of it, asks for a provider. Finding out may start a process.
    const { entries, outcome } = feed.state;
    const asksForProvider =
      entries.length === 0 || (outcome?.type === "failed" && outcome.remedy === "set-up-provider");
    if (asksForProvider) this.#readiness ??= this.#watchReadiness().catch((error) => this.#fail(error));
  }

  async #watchReadiness(): Promise<void> {
    const { watchReadiness } = await import("../models/readiness.ts");
    if (this.#isDisposed) return;
    this.#subscriptions.push(watchReadiness(this.#editor, (found) => this.#note(found)));
  }

  #addToDraft(draft: Draft, isCopy = false): void {
    this.#post({ type: "insert", draft, isCopy });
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
