import * as vscode from "vscode";
import { toMarkdown } from "../../fusion/text/export.ts";
import { wordsOf } from "../../store/search.ts";
import { isChat, isRun } from "../context.ts";
import type { Conversations } from "../conversations.ts";
import type { WindowEditor } from "../editor.ts";
import { offerToStop } from "../unseen-work.ts";
import { placeOf } from "../windows/place.ts";
import { gatherStranded } from "../windows/stranded.ts";
import { bringOver, deleteChat, exportChat, renameChat } from "./actions.ts";
import { BUTTONS, chatItems, folderItems, type Item, type Listed, otherRootItems } from "./items.ts";

const TYPING_PAUSE_MS = 120;

/** Runs of documents and chats with an invocation lead, which the store knows nothing of. */
function unsavedChats({ open, elsewhere }: Conversations, query: string): Listed[] {
  const words = wordsOf(query);
  const here = open.flatMap((conversation) => {
    const { state } = conversation.feed;
    const last = state.entries.at(-1);
    const isUnsaved = isRun(conversation) || (isChat(conversation) && state.ephemeral && state.turns.length > 0);
    if (!last || !isUnsaved) return [];
    const text = words.length > 0 ? toMarkdown(state) : "";
    if (!words.every((word) => word.test(text))) return [];
    return [{ id: conversation.id, title: state.title, updatedAt: last.at, unsaved: true }];
  });
  const there = elsewhere.filter(({ stored, title }) => !stored && words.every((word) => word.test(title)));
  return [...here, ...there.map(({ id, title }) => ({ id, title, updatedAt: Date.now(), unsaved: true }))];
}

interface Chosen {
  item: Item;
  button?: vscode.QuickInputButton;
  query: string;
}

async function pick(editor: WindowEditor, query: string): Promise<Chosen | undefined> {
  const conversations = await editor.conversations();
  const { host } = conversations;
  const { store } = host;
  const place = placeOf(editor.context);
  const picker = vscode.window.createQuickPick<Item>();
  const chosen = Promise.withResolvers<Chosen | undefined>();
  const stranded = gatherStranded(host, place);
  const folders = stranded
    .then(async () => [...folderItems(await store.movedFolders()), ...(await otherRootItems(place))])
    .catch(() => []);
  let search = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  /** Enter came while the items were still those of an earlier query. */
  let acceptedEarly: { id?: string } | undefined;

  const fill = async (): Promise<void> => {
    const { signal } = search;
    const text = picker.value.trim();
    const waiting = await stranded;
    const stored = text ? await store.search(text, signal) : [...(await store.list()), ...waiting];
    const chats = [...unsavedChats(conversations, text), ...stored].sort((a, b) => b.updatedAt - a.updatedAt);
    const more = text ? [] : await folders;
    if (signal.aborted) return;
    const items = chatItems(conversations, chats);
    picker.items = [...items, ...more];
    picker.placeholder = text || chats.length > 0 ? "Search the text of all chats" : "This folder has no chats yet";
    picker.busy = false;
    const meant = acceptedEarly && (items.find(({ chat }) => chat?.id === acceptedEarly?.id) ?? items[0]);
    if (meant) chosen.resolve({ item: meant, query: text });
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

/** Comes back to the list after a stop, a rename, a deletion or a move. */
export async function showHistory(editor: WindowEditor, query = ""): Promise<void> {
  const chosen = await pick(editor, query);
  if (!chosen) return;
  const conversations = await editor.conversations();
  const { chat, folder, root } = chosen.item;
  if (root) return vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(root), { forceNewWindow: true });
  if (folder) await bringOver(editor, folder);
  else if (!chat) return;
  else if (chat.problem) throw new Error(chat.problem);
  else if (chosen.button === BUTTONS.stop) await conversations.stop(chat.id);
  else if (chosen.button === BUTTONS.rename) await renameChat(editor, chat.id, chat.title);
  else if (chosen.button === BUTTONS.delete) await deleteChat(editor, chat.id, chat.title);
  else if (chosen.button === BUTTONS.export) return exportChat(editor, chat.id);
  else if (chosen.button === BUTTONS.tab)
    return vscode.commands.executeCommand("fusion.openInTab", { conversationId: chat.id });
  else {
    const unseen = conversations.running.find(({ id, canShow }) => id === chat.id && !canShow);
    if (unseen) return offerToStop(editor, conversations, unseen);
    editor.show(conversations.holderOf(chat.id) ?? (await editor.find(chat.id)));
    return editor.view.focus();
  }
  return showHistory(editor, chosen.query);
}
