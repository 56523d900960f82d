import * as vscode from "vscode";
import type { Role } from "../../fusion/model/roles.ts";
import { ROLES } from "../../fusion/model/roles.ts";
import type { Chat } from "../../fusion/pair/chat.ts";
import { ROLE_LABELS } from "../../fusion/text/status.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import type { Host } from "../../host/contract.ts";
import { openInTerminal } from "../../host/open-in-terminal.ts";
import type { WindowEditor } from "../editor.ts";

function refusal(host: Host, chat: Chat, role: Role): string | undefined {
  try {
    host.agents.checkTerminal(chat.settings[`${role}.agent`]);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Asks only when both roles' agents have a terminal UI, and refuses when neither has. */
async function pickRole(host: Host, chat: Chat, roles: readonly Role[]): Promise<Role | undefined> {
  const possible = roles.filter((role) => !refusal(host, chat, role));
  if (possible.length === 0) throw new Error([...new Set(roles.map((role) => refusal(host, chat, role)))].join(" "));
  if (possible.length === 1) return possible[0];
  const items = roles.map((role) => ({ label: ROLE_LABELS[role], description: chat.settings[`${role}.agent`], role }));
  return (await vscode.window.showQuickPick(items, { title: "Open whose session in a terminal?" }))?.role;
}

export async function openRoleInTerminal(editor: WindowEditor, asked: unknown): Promise<void> {
  const [chat, conversations] = await Promise.all([editor.chat(), editor.conversations()]);
  const named = ROLES.filter((role) => role === asked);
  const role = await pickRole(conversations.host, chat, named.length > 0 ? named : ROLES);
  if (role) await conversations.hold(chat, () => openInTerminal(conversations.host, chat, role));
}
