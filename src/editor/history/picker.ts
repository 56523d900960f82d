import * as vscode from "vscode";
import type { Conversation } from "../../fusion/pair/chat.ts";
import { toMarkdown } from "../../fusion/text/export.ts";
import { oneLine, plural } from "../../fusion/text/strings.ts";
import type { ChatSummary, MovedFolder } from "../../store/chat-store.ts";
import { wordsOf } from "../../store/search.ts";
import { isChat } from "../context.ts";
import type { WindowEditor } from "../editor.ts";
import { withoutMarkup } from "../text.ts";
import { bringOver, deleteChat, exportChat, openConversation, renameChat } from "./actions.ts";
import { ago, isRunning } from "./target.ts";

const TYPING_PAUSE_MS = 120;

type Listed = Pick<ChatSummary, "id" | "title" | "updatedAt" | "problem"> & { excerpt?: string; unsaved?: boolean };

interface Item extends vscode.QuickPickItem {
  chat?: Listed;
  folder?: MovedFolder;
}

const RENAME = { iconPath: new vscode.ThemeIcon("edit"), tooltip: "Rename" };
const EXPORT = { iconPath: new vscode.ThemeIcon("markdown"), tooltip: "Export as Markdown" };
const DELETE = { iconPath: new vscode.ThemeIcon("trash"), tooltip: "Delete" };

function conditionOf(open: Conversation | undefined): { icon: string; note?: string } {
  if (open?.feed.state.questions.length) return { icon: "bell-dot", note: "waiting for you" };
  if (isRunning(open)) return { icon: "loading~spin", note: "running" };
  return { icon: open && !isChat(open) ? "play" : "comment-discussion" };
}

function chatItem(editor: WindowEditor, chat: Listed): Item {
  const open = openConversation(editor, chat.id);
  const { icon, note } = conditionOf(open);
  const notes = [
    note,
    open && open === editor.current && "shown",
    ago(chat.updatedAt),
    chat.unsaved && "in this window only",
  ];
  const detail = chat.problem ?? chat.excerpt;
  return {
    chat,
    label: `$(${chat.problem ? "warning" : icon}) ${withoutMarkup(chat.title || "Untitled chat")}`,
    description: notes.filter(Boolean).join(" · "),
    detail: detail ? withoutMarkup(oneLine(detail, 200)) : undefined,
    buttons: chat.problem ? [] : open && !isChat(open) ? [EXPORT] : [RENAME, EXPORT, DELETE],
    // The store has matched the text of the whole chat, which the picker's own filter does not see.
    alwaysShow: true,
  };
}

function folderItems(folders: MovedFolder[]): Item[] {
  const items = folders.map((folder) => ({
    folder,
    label: `$(folder) Bring over ${plural(folder.chats.length, "chat")}`,
    description: withoutMarkup(folder.root),
  }));
  return [{ label: "From folders that were moved", kind: vscode.QuickPickItemKind.Separator }, ...items];
}

/** Runs of documents and chats with an invocation lead, which the store knows nothing of. */
function unsavedChats(editor: WindowEditor, query: string): Listed[] {
  const words = wordsOf(query);
  return editor.open.flatMap((conversation) => {
    const { state } = conversation.feed;
    const last = state.entries.at(-1);
    if (!last || (isChat(conversation) && !(state.ephemeral && state.turns.length > 0))) return [];
    const text = words.length > 0 ? toMarkdown(state) : "";
    if (!words.every((word) => word.test(text))) return [];
    return [{ id: conversation.id, title: state.title, updatedAt: last.at, unsaved: true }];
  });
}

interface Chosen {
  item: Item;
  button?: vscode.QuickInputButton;
  query: string;
}

async function pick(editor: WindowEditor, query: string): Promise<Chosen | undefined> {
  const { store } = await editor.host();
  const picker = vscode.window.createQuickPick<Item>();
  const chosen = Promise.withResolvers<Chosen | undefined>();
  const moved = store.movedFolders().catch(() => []);
  let search = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  /** Enter came while the items were still those of an earlier query. */
  let acceptedEarly: { id?: string } | undefined;

  const fill = async (): Promise<void> => {
    const { signal } = search;
    const text = picker.value.trim();
    const stored = await (text ? store.search(text, signal) : store.list());
    const chats = [...unsavedChats(editor, text), ...stored].sort((a, b) => b.updatedAt - a.updatedAt);
    const folders = text ? [] : await moved;
    if (signal.aborted) return;
    picker.items = [...chats.map((chat) => chatItem(editor, chat)), ...folderItems(folders)];
    picker.placeholder = text || chats.length > 0 ? "Search the text of all chats" : "This folder has no chats yet";
    picker.busy = false;
    const meant = acceptedEarly && (chats.find(({ id }) => id === acceptedEarly?.id) ?? chats[0]);
    if (meant) chosen.resolve({ item: chatItem(editor, meant), query: text });
    acceptedEarly = undefined;
  };
  const refresh = (delayMs: number): void => {
    search.abort();
    search = new AbortController();
    const { signal } = search;
    clearTimeout(timer);
    picker.busy = true;
    timer = setTimeout(() => {
      fill().catch((error) => (signal.aborted ? undefined : chosen.reject(error)));
    }, delayMs);
  };

  Object.assign(picker, { title: "Chat History", value: query, matchOnDetail: true });
  picker.onDidChangeValue(() => refresh(TYPING_PAUSE_MS));
  picker.onDidAccept(() => {
    const [item] = picker.selectedItems;
    if (picker.busy) acceptedEarly = { id: item?.chat?.id };
    else if (item) chosen.resolve({ item, query: picker.value });
  });
  picker.onDidTriggerItemButton(({ item, button }) => chosen.resolve({ item, button, query: picker.value }));
  picker.onDidHide(() => chosen.resolve(undefined));
  refresh(0);
  picker.show();
  return chosen.promise.finally(() => {
    search.abort();
    clearTimeout(timer);
    picker.dispose();
  });
}

/** Comes back to the list after a rename, a deletion or a move. */
export async function showHistory(editor: WindowEditor, query = ""): Promise<void> {
  const chosen = await pick(editor, query);
  if (!chosen) return;
  const { chat, folder } = chosen.item;
  if (folder) await bringOver(editor, folder);
  else if (!chat) return;
  else if (chosen.button === RENAME) await renameChat(editor, chat.id, chat.title);
  else if (chosen.button === DELETE) await deleteChat(editor, chat.id, chat.title);
  else if (chosen.button === EXPORT) return exportChat(editor, chat.id);
  else {
    editor.show(openConversation(editor, chat.id) ?? (await editor.find(chat.id)));
    return editor.view.focus();
  }
  return showHistory(editor, chosen.query);
}
