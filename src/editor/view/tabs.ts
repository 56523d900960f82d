import * as vscode from "vscode";
import { z } from "zod";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { oneLine } from "../../fusion/text/strings.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { STAGE_WORDS, type Stage } from "../../webview/task.ts";
import type { Editor } from "../context.ts";
import { loadPage, type Page } from "./load-page.ts";
import { TAB_TYPE } from "./page.ts";
import { TabList } from "./tab-list.ts";
import { draftsOf } from "./window-drafts.ts";

const TITLE_LENGTH = 30;
const MOST_COLUMNS = 3;

const ICONS: Record<Stage, string> = {
  working: "tab-working",
  waiting: "tab-waiting",
  ready: "tab-done",
  done: "tab-done",
  failed: "tab-failed",
  interrupted: "tab-failed",
};

/** What a page has the editor keep for it across a reload. */
const stateSchema = z.object({ chat: z.string(), isNew: z.boolean() });

interface Tab {
  panel: vscode.WebviewPanel;
  page: Page;
  stage?: Stage | "unknown";
}

/** Beside what the user is looking at, while there is room. */
function freeColumn(): vscode.ViewColumn {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const staysHere = activeTabGroup.tabs.length === 0 || all.length >= MOST_COLUMNS;
  return staysHere ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
}

/** The editor tabs that show a chat. A chat has at most one. */
export class ChatTabs {
  readonly #editor: Editor;
  readonly #visibilityChanged: () => void;
  readonly #tabs = new Map<string, Tab>();
  readonly #list: TabList;

  constructor(editor: Editor, visibilityChanged: () => void) {
    this.#editor = editor;
    this.#visibilityChanged = visibilityChanged;
    this.#list = new TabList(editor.context.workspaceState);
    editor.context.subscriptions.push(editor.onActivity(() => this.#keepUp()));
  }

  isVisible(id: string): boolean {
    return this.#tabs.get(id)?.panel.visible ?? false;
  }

  reveal(id: string): Page | undefined {
    const tab = this.#tabs.get(id);
    tab?.panel.reveal();
    return tab?.page;
  }

  /** Gives the conversation a tab, unless it has one, and makes that the place that was last focused. */
  async open(conversation: Conversation): Promise<void> {
    const placement = await this.#editor.placement();
    const { id } = conversation;
    if (!this.#tabs.has(id)) {
      const dormant = this.#list.tabOf(id);
      const column = dormant?.group.viewColumn ?? freeColumn();
      const panel = vscode.window.createWebviewPanel(TAB_TYPE, "Fusion", column, { retainContextWhenHidden: true });
      if (dormant) void vscode.window.tabGroups.close(dormant, true);
      placement.pin(conversation);
      this.#adopt(
        id,
        panel,
        loadPage(this.#editor, panel, async () => ({ tab: id })),
      );
    }
    placement.focus({ tab: id });
  }

  /** Also closes a tab that has not been in sight since the window was loaded. */
  async close(id: string): Promise<void> {
    const dormant = this.#tabs.has(id) ? undefined : this.#list.tabOf(id);
    this.#tabs.get(id)?.panel.dispose();
    if (dormant) await vscode.window.tabGroups.close(dormant, true);
  }

  /** Fills a tab that the editor has brought back. One whose chat is gone closes. */
  restore(panel: vscode.WebviewPanel, state: unknown): void {
    const saved = stateSchema.safeParse(state).data;
    if (!saved) return void panel.dispose();
    let isClosed = false;
    panel.onDidDispose(() => (isClosed = true));
    const place = async (): Promise<{ tab: string } | undefined> => {
      const [placement, conversation] = await Promise.all([this.#editor.placement(), this.#reopen(saved)]);
      const { id } = conversation;
      if (isClosed || this.reveal(id)) return void panel.dispose();
      placement.pin(conversation);
      this.#adopt(id, panel, page);
      if (id !== saved.chat) this.#list.remove(saved.chat);
      if (panel.active) placement.focus({ tab: id });
      return { tab: id };
    };
    const giveUp = (error: unknown): undefined => {
      this.#editor.log.info(`A chat's tab was not reopened. ${messageOf(error)}`);
      panel.dispose();
    };
    const page = loadPage(this.#editor, panel, () => place().catch(giveUp), saved.chat);
  }

  /** A chat without messages is stored nowhere, so a new one takes its place and its draft. */
  async #reopen({ chat, isNew }: z.output<typeof stateSchema>): Promise<Conversation> {
    try {
      return await this.#editor.find(chat);
    } catch (error) {
      if (!isNew) throw error;
      const [host, drafts] = await Promise.all([this.#editor.host(), draftsOf(this.#editor)]);
      const successor = host.newChat();
      drafts.inherit(successor, chat);
      return successor;
    }
  }

  #adopt(id: string, panel: vscode.WebviewPanel, page: Page): void {
    const placement = this.#editor.placement();
    let wasActive = panel.active;
    this.#tabs.set(id, { panel, page, stage: "unknown" });
    panel.onDidChangeViewState(() => {
      if (panel.active && !wasActive) void placement.then((each) => each.focus({ tab: id }));
      wasActive = panel.active;
      this.#visibilityChanged();
    });
    panel.onDidDispose(() => {
      this.#tabs.delete(id);
      this.#list.remove(id);
      void placement.then((each) => each.unpin(id));
      this.#visibilityChanged();
    });
    this.#keepUp();
    this.#visibilityChanged();
  }

  /** For the buttons in a tab's title bar, which the editor shows only for the active tab. */
  focusActive(): Promise<void> {
    const [id] = [...this.#tabs].find(([, { panel }]) => panel.active) ?? [];
    return this.#editor.placement().then((placement) => (id ? placement.focus({ tab: id }) : undefined));
  }

  #keepUp(): void {
    for (const [id, tab] of this.#tabs) {
      const conversation = this.#editor.places?.tabs.get(id);
      if (conversation) this.#label(tab, conversation);
      else tab.panel.dispose();
    }
  }

  #label(tab: Tab, conversation: Conversation): void {
    const stage = this.#editor.tasks?.stageOf(conversation);
    const name = oneLine(conversation.feed.state.title, TITLE_LENGTH) || "New chat";
    const title = stage ? `${name} · ${STAGE_WORDS[stage]}` : name;
    if (title !== tab.panel.title || tab.stage === "unknown") this.#list.note(conversation.id, title);
    tab.panel.title = title;
    if (stage === tab.stage) return;
    tab.stage = stage;
    const icon = `media/icons/${stage ? ICONS[stage] : "tab"}.svg`;
    tab.panel.iconPath = vscode.Uri.joinPath(this.#editor.context.extensionUri, icon);
  }
}
