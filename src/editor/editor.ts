import * as vscode from "vscode";
import type { Chat, Conversation } from "../fusion/pair/chat.ts";
import { messageOf } from "../fusion/util/errors.ts";
import type { Host } from "../host/contract.ts";
import { ActionableError, obstacle } from "./availability.ts";
import type { Editor, Placement } from "./context.ts";
import type { Conversations } from "./conversations.ts";
import { createLog } from "./log.ts";
import type { Places } from "./places.ts";
import type { TaskBoard } from "./tasks/board.ts";
import { withoutMarkup } from "./text.ts";
import { ChatViews } from "./view/index.ts";

/** One window's Fusion. Until something asks for the host, it is only this shell. */
export class WindowEditor implements Editor {
  readonly context: vscode.ExtensionContext;
  readonly log: Editor["log"];
  readonly view: ChatViews;
  readonly #currentChanged = new vscode.EventEmitter<Conversation>();
  readonly #activity = new vscode.EventEmitter<void>();
  readonly onDidChangeCurrent = this.#currentChanged.event;
  readonly onActivity = this.#activity.event;
  tasks: TaskBoard | undefined;
  #loading: Promise<Conversations> | undefined;
  #loaded: Conversations | undefined;

  constructor(context: vscode.ExtensionContext) {
    this.context = context;
    this.log = createLog(context);
    this.view = new ChatViews(this);
  }

  get current(): Conversation | undefined {
    return this.#loaded?.current;
  }

  get places(): Places | undefined {
    return this.#loaded?.places;
  }

  get open(): Conversation[] {
    return this.#loaded?.open ?? [];
  }

  async conversations(): Promise<Conversations> {
    const refusal = obstacle();
    if (refusal) throw refusal;
    this.#loading ??= this.#load().catch((error) => {
      this.#loading = undefined;
      throw error;
    });
    return this.#loading;
  }

  placement(): Promise<Placement> {
    return this.conversations();
  }

  async host(): Promise<Host> {
    return (await this.conversations()).host;
  }

  async conversation(): Promise<Conversation> {
    return (await this.conversations()).conversation();
  }

  async chat(): Promise<Chat> {
    return (await this.conversations()).chat();
  }

  show(conversation: Conversation): void {
    if (!this.#loaded) throw new Error("A conversation can be shown only once the host is loaded.");
    this.#loaded.show(conversation);
  }

  async find(id: string): Promise<Conversation> {
    return (await this.conversations()).find(id);
  }

  async take(id: string): Promise<Chat> {
    return (await this.conversations()).take(id);
  }

  async deleteChat(id: string, options?: { force: boolean }): Promise<void> {
    await (await this.conversations()).delete(id, options);
    this.tasks?.forget(id);
    await (await this.view.tabs()).close(id);
  }

  command<Args extends unknown[]>(id: `fusion.${string}`, run: (...args: Args) => unknown): void {
    const guarded = async (...args: Args): Promise<unknown> => {
      try {
        const [first] = args;
        if (first instanceof vscode.Uri && first.scheme === "webview-panel")
          await (await this.view.tabs()).focusActive();
        return await run(...args);
      } catch (error) {
        return this.report(error);
      }
    };
    this.context.subscriptions.push(vscode.commands.registerCommand(id, guarded));
  }

  report(error: unknown): void {
    if (error instanceof vscode.CancellationError) return;
    this.log.info(messageOf(error));
    const actions = error instanceof ActionableError ? [error.action] : [];
    void vscode.window.showErrorMessage(withoutMarkup(messageOf(error)), ...actions).then((action) => {
      if (action) void vscode.commands.executeCommand(action.command, ...(action.arguments ?? []));
    });
  }

  async close(): Promise<void> {
    const conversations = await this.#loading;
    this.tasks?.close();
    await conversations?.close();
  }

  async #load(): Promise<Conversations> {
    const { loadConversations, openBoard } = await import("./load.ts");
    this.#loaded = await loadConversations(this, {
      shown: (conversation) => this.#currentChanged.fire(conversation),
      activity: () => this.#activity.fire(),
    });
    this.tasks = openBoard(this, this.#loaded, () => this.#activity.fire());
    return this.#loaded;
  }
}
