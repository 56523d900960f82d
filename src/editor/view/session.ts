import { basename } from "node:path";
import * as vscode from "vscode";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { envelopeSchema, type Intent } from "../../webview/intents.ts";
import type { Draft, HostMessage, Surroundings } from "../../webview/protocol.ts";
import { commentCounts, onDidChangeCommentCounts } from "../comments/counts.ts";
import { type Editor, type Insertion, isRun } from "../context.ts";
import type { Place } from "../places.ts";
import { PageTasks } from "../tasks/page-tasks.ts";
import { selectionLabel } from "./attachments.ts";
import type { PageHolds } from "./glimpse.ts";
import type { Frame } from "./page.ts";
import { giveBack, perform } from "./perform.ts";
import { type Relay, relay } from "./relay.ts";
import { draftsOf } from "./window-drafts.ts";

const sessions = new Set<ViewSession>();

/** The host's side of one page. The view loads its page anew when it is moved, and the page then says `ready` again. */
export class ViewSession {
  readonly #editor: Editor;
  readonly #frame: Frame;
  readonly #place: Place;
  readonly #webview: vscode.Webview;
  readonly #subscriptions: vscode.Disposable[];
  readonly #pageLoaded = Promise.withResolvers<void>();
  readonly #surroundings: Surroundings = { comments: commentCounts() };
  #isDisposed = false;
  #pagesLoaded = 0;
  /** It speaks only of the first conversation that is shown. */
  #pageHolds: PageHolds | undefined;
  #shown: { conversation: Conversation; relay: Relay; unsubscribe(): void } | undefined;
  /** The chat whose draft the text box holds. */
  #draftOwner: Conversation | undefined;
  #tasks: PageTasks | undefined;
  #readiness: Promise<void> | undefined;

  constructor(editor: Editor, frame: Frame, place: Place, pageHolds?: PageHolds) {
    this.#editor = editor;
    this.#frame = frame;
    this.#place = place;
    this.#pageHolds = pageHolds;
    this.#webview = frame.webview;
    sessions.add(this);
    this.#subscriptions = [
      editor.onActivity(() => this.#followPlace()),
      editor.view.onDidChangeVisibility(() => this.#noteVisibility()),
      onDidChangeCommentCounts(() => this.#note({ comments: commentCounts() })),
      vscode.window.onDidChangeTextEditorSelection(() => this.#noteSelection()),
      vscode.window.onDidChangeActiveTextEditor(() => this.#noteSelection()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (["fusion.permissions", "fusion.strategy"].some((key) => change.affectsConfiguration(key)))
          this.#load().catch((error) => this.#fail(error));
      }),
    ];
    this.#noteVisibility();
    this.#noteSelection();
    // VS Code holds messages until the first page has loaded, so a long history travels while it does.
    this.#followPlace();
    this.#load().catch((error) => this.#fail(error));
  }

  async receive(message: unknown): Promise<void> {
    const { intent, requestId } = envelopeSchema.parse(message);
    const sentFrom = this.#draftOwner;
    try {
      const result = await this.#handle(intent);
      if (requestId !== undefined) this.#post({ type: "reply", requestId, result });
    } catch (error) {
      if (this.#isDisposed && intent.type === "send" && sentFrom) {
        await (await draftsOf(this.#editor)).add(sentFrom, intent);
        this.#editor.report(new Error(`Your message was not sent, and is kept as a draft. ${messageOf(error)}`));
      } else if (requestId === undefined) this.#fail(error);
      else this.#post({ type: "reply", requestId, error: messageOf(error) });
    }
  }

  async insert({ text = "", attachments = [], isCopy }: Insertion): Promise<void> {
    await this.#pageLoaded.promise;
    this.#addToDraft({ text, items: attachments }, isCopy);
  }

  async showTasks(): Promise<void> {
    await this.#pageLoaded.promise;
    this.#post({ type: "show-tasks" });
  }

  dispose(): void {
    this.#isDisposed = true;
    sessions.delete(this);
    this.#tasks?.hold(true);
    this.#stopShowing();
    this.#pageLoaded.resolve();
    for (const subscription of this.#subscriptions) subscription.dispose();
  }

  async #load(): Promise<void> {
    await this.#conversation();
    this.#followTasks();
    const { roots, config } = (await this.#editor.host()).options;
    this.#note({
      roots: roots.map((path) => ({ name: basename(path) || path, path })),
      permissions: config().permissions,
      strategy: config().strategy,
    });
  }

  async #conversation(): Promise<Conversation> {
    return this.#shown?.conversation ?? (await this.#editor.placement()).inSidebar();
  }

  async #handle(intent: Intent): Promise<unknown> {
    if (intent.type === "ready") return this.#welcomePage();
    if (intent.type === "open-draft") return this.#openDraft(intent.chat);
    if (intent.type === "unfold-tasks")
      return this.#conversation().then(() => this.#followTasks()?.unfold(intent.open));
    if (intent.type === "draft")
      return this.#draftOwner && ViewSession.changeDraft(this.#editor, this.#draftOwner, intent, this);
    // A click can come before the news of the focus, and a command acts on the chat that was last focused.
    if (intent.type === "focus" || intent.type === "command") (await this.#editor.placement()).focus(this.#place);
    if (intent.type === "focus") return;
    const conversation = this.#shown?.conversation ?? (await this.#conversation());
    return perform(this.#editor, conversation, intent, (draft) => this.#addToDraft(draft));
  }

  async #openDraft(id: string): Promise<Draft | undefined> {
    const chat = this.#editor.open.find((open) => open.id === id && !isRun(open));
    this.#draftOwner = chat;
    return chat && (await draftsOf(this.#editor)).open(chat);
  }

  /** Saves the change, and shows it in every page but the one that it came `from`. */
  static async changeDraft(
    editor: Editor,
    chat: Conversation,
    { text, items }: Partial<Draft>,
    from?: ViewSession,
  ): Promise<void> {
    for (const other of sessions) {
      if (other !== from && other.#draftOwner?.id === chat.id)
        other.#post({ type: "draft", chat: chat.id, draft: { text, items } });
    }
    await (await draftsOf(editor)).change(chat, { text, items });
  }

  #welcomePage(): void {
    this.#note({});
    if (this.#pagesLoaded > 0) this.#pageHolds = undefined;
    if (this.#pagesLoaded++ > 0 && this.#shown) {
      this.#show(this.#shown.conversation);
      this.#tasks?.restart();
    }
    this.#pageLoaded.resolve();
  }

  #followPlace(): void {
    const conversation = this.#editor.places?.at(this.#place);
    if (conversation && conversation !== this.#shown?.conversation) this.#show(conversation);
  }

  /** A page that is out of sight is sent nothing, and catches up when it comes back. */
  #noteVisibility(): void {
    const isBesideSidebar = this.#place.tab !== undefined && this.#editor.view.isSidebarVisible;
    if (isBesideSidebar !== (this.#surroundings.isBesideSidebar ?? false)) this.#note({ isBesideSidebar });
    const isHidden = !this.#frame.visible;
    if (isHidden === this.#surroundings.isHidden) return;
    this.#note({ isHidden });
    this.#noteSelection();
    this.#shown?.relay.hold(isHidden);
    this.#tasks?.hold(isHidden);
  }

  #followTasks(): PageTasks | undefined {
    if (this.#tasks || this.#isDisposed || !this.#editor.tasks) return this.#tasks;
    this.#tasks = new PageTasks(this.#editor.tasks, (message) => this.#post(message));
    this.#tasks.hold(this.#surroundings.isHidden === true);
    return this.#tasks;
  }

  #stopShowing(): void {
    this.#shown?.relay.stop();
    this.#shown?.unsubscribe();
  }

  #show(conversation: Conversation): void {
    const { id, feed } = conversation;
    this.#stopShowing();
    // A chat that passes between windows is a new object, and the page goes on with its draft.
    if (this.#draftOwner?.id === id) this.#draftOwner = conversation;
    const history = this.#pageHolds?.(conversation) ? undefined : new TextEncoder().encode(JSON.stringify(feed.events));
    this.#pageHolds = undefined;
    this.#post({ type: "show", id, isChat: !isRun(conversation), now: Date.now(), history });
    const events = relay(feed, async (events) =>
      this.#webview.postMessage({ type: "events", events } satisfies HostMessage),
    );
    events.hold(this.#surroundings.isHidden === true);
    const unsubscribe = feed.subscribe((event) => {
      const refused =
        event.type === "withdrawn" && event.refused && feed.state.turns.findLast((turn) => turn.id === event.id);
      // Of two pages that show the chat, one takes it, and the other gets it with the draft.
      if (refused && this.#editor.places?.of(id)?.tab === this.#place.tab)
        giveBack(conversation, refused, (draft) => this.#addToDraft(draft)).catch((error) => this.#fail(error));
    });
    this.#shown = { conversation, relay: events, unsubscribe };
    this.#noteFolders(id).catch((error) => this.#fail(error));
    // Only an empty chat, or one that has failed for want of it, asks for a provider. Finding out may start a process.
    const { entries, outcome } = feed.state;
    const asksForProvider =
      entries.length === 0 || (outcome?.type === "failed" && outcome.remedy === "set-up-provider");
    if (asksForProvider) this.#readiness ??= this.#watchReadiness().catch((error) => this.#fail(error));
  }

  async #noteFolders(id: string): Promise<void> {
    this.#note({ folders: (await this.#editor.host()).siteOf(id).workspace.roots.folders });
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
    if (this.#surroundings.isHidden) return;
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
