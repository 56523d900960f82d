import * as vscode from "vscode";
import { oneLine, plural } from "../../fusion/text/strings.ts";
import type { ChatSummary, MovedFolder } from "../../store/chat-store.ts";
import type { WorkElsewhere } from "../../store/presence.ts";
import { listChats } from "../../store/summary.ts";
import { isRun, isRunning } from "../context.ts";
import type { Conversations } from "../conversations.ts";
import { withoutMarkup } from "../text.ts";
import { storageOf, type WindowPlace } from "../windows/home.ts";
import { ago } from "./target.ts";

export type Listed = Pick<ChatSummary, "id" | "title" | "updatedAt" | "problem"> & {
  excerpt?: string;
  unsaved?: boolean;
};

/** A row of the history. */
export interface Item extends vscode.QuickPickItem {
  chat?: Listed;
  folder?: MovedFolder;
  /** Another folder of this workspace, which has a history of its own. */
  root?: string;
}

export const BUTTONS = {
  stop: { iconPath: new vscode.ThemeIcon("debug-stop"), tooltip: "Stop" },
  tab: { iconPath: new vscode.ThemeIcon("split-horizontal"), tooltip: "Open in a Tab" },
  rename: { iconPath: new vscode.ThemeIcon("edit"), tooltip: "Rename" },
  export: { iconPath: new vscode.ThemeIcon("markdown"), tooltip: "Export as Markdown" },
  delete: { iconPath: new vscode.ThemeIcon("trash"), tooltip: "Delete" },
};

function chatItem(conversations: Conversations, chat: Listed, there: WorkElsewhere | undefined): Item {
  const open = conversations.holderOf(chat.id);
  const running = there ? there.running : isRunning(open);
  const waiting = there ? there.waiting : Boolean(open?.feed.state.questions.length);
  const condition = waiting ? "waiting for you" : running && "running";
  const notes = [
    there ? `${condition || "open"} in another window` : condition,
    open && conversations.places.of(open.id) && "shown",
    ago(chat.updatedAt),
    chat.unsaved && !there && "in this window only",
  ];
  const restingIcon = isRun(open) ? "play" : "comment-discussion";
  const icon = chat.problem ? "warning" : waiting ? "bell-dot" : running ? "loading~spin" : restingIcon;
  const detail = chat.problem ?? chat.excerpt;
  const actions = isRun(open) ? [BUTTONS.export] : [BUTTONS.tab, BUTTONS.rename, BUTTONS.export, BUTTONS.delete];
  return {
    chat,
    label: `$(${icon}) ${withoutMarkup(chat.title || "Untitled chat")}`,
    description: notes.filter(Boolean).join(" · "),
    detail: detail ? withoutMarkup(oneLine(detail, 200)) : undefined,
    buttons: [...(running ? [BUTTONS.stop] : []), ...(chat.problem || there?.stored === false ? [] : actions)],
    // The store has matched the text of the whole chat, which the picker's own filter does not see.
    alwaysShow: true,
  };
}

export function chatItems(conversations: Conversations, chats: Listed[]): Item[] {
  const elsewhere = new Map(conversations.elsewhere.map((work) => [work.id, work]));
  return chats.map((chat) => chatItem(conversations, chat, elsewhere.get(chat.id)));
}

function section(label: string, items: Item[]): Item[] {
  return [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items];
}

export function folderItems(folders: MovedFolder[]): Item[] {
  const items = folders.map((folder) => ({
    folder,
    label: `$(folder) Bring over ${plural(folder.chats.length, "chat")}`,
    description: withoutMarkup(folder.root),
  }));
  return section("From folders that were moved", items);
}

/** A chat's paths are relative to its first folder, so the chats of the other folders open in a window of their own. */
export async function otherRootItems(place: WindowPlace & { others: string[] }): Promise<Item[]> {
  const items: Item[] = [];
  for (const root of place.others) {
    const count = (await Promise.all((await storageOf({ ...place, root })).map(listChats))).flat().length;
    const label = `$(folder) Open the folder with ${plural(count, "more chat")}`;
    if (count > 0) items.push({ root, label, description: withoutMarkup(root) });
  }
  return section("In this workspace's other folders", items);
}
