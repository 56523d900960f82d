import * as vscode from "vscode";
import type { Editor } from "../context.ts";
import { withoutMarkup } from "../text.ts";

/** Lists the rules that the user has agreed to in this workspace, and removes those that are ticked. */
export async function managePermissionRules(editor: Editor): Promise<void> {
  const { permissions, chats } = await editor.host();
  const rules: { rule: string; chat?: string }[] = [
    ...(await permissions.rules()).map((rule) => ({ rule })),
    ...permissions.chatRules(),
  ];
  if (rules.length === 0) {
    void vscode.window.showInformationMessage("This workspace has no permission rules. “Always allow” adds them.");
    return;
  }
  const scopeOf = (chat: string): string => `only in ${chats.get(chat)?.feed.state.title ?? "a closed chat"}`;
  const picked = await vscode.window.showQuickPick(
    rules.map(({ rule, chat }) => ({
      label: withoutMarkup(rule),
      description: chat && withoutMarkup(scopeOf(chat)),
      rule,
      chat,
    })),
    { title: "Always allowed in this workspace", placeHolder: "Tick the rules to remove", canPickMany: true },
  );
  if (!picked?.length) return;
  for (const { rule, chat } of picked) await permissions.forget(rule, chat);
  void vscode.window.showInformationMessage(`Removed ${picked.length} permission rule${picked.length > 1 ? "s" : ""}.`);
}
