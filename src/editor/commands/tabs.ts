import type { WindowEditor } from "../editor.ts";
import { conversationOf } from "../history/target.ts";

export async function openInTab(editor: WindowEditor, argument: unknown): Promise<void> {
  await (await editor.view.tabs()).open(await conversationOf(editor, argument));
  await editor.view.focus();
}

export async function newChatInTab(editor: WindowEditor): Promise<void> {
  const [tabs, host] = await Promise.all([editor.view.tabs(), editor.host()]);
  await tabs.open(host.newChat());
  await editor.view.focus();
}

export async function moveToSidebar(editor: WindowEditor, argument: unknown): Promise<void> {
  const conversation = await conversationOf(editor, argument);
  const [tabs, conversations] = await Promise.all([editor.view.tabs(), editor.conversations()]);
  conversations.showInSidebar(conversation);
  await tabs.close(conversation.id);
  conversations.focus({});
  await editor.view.focus();
}
