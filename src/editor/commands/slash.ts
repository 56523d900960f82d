import * as vscode from "vscode";
import type { CommandSpec } from "../../fusion/model/command-list.ts";
import { isEditedPlan } from "../../fusion/model/plan-mode.ts";
import type { Role } from "../../fusion/model/roles.ts";
import type { Chat } from "../../fusion/pair/chat.ts";
import { settingOf, submit } from "../../fusion/pair/commands.ts";
import { ROLE_LABELS } from "../../fusion/text/status.ts";
import type { Editor } from "../context.ts";
import { ViewSession } from "../view/session.ts";
import { draftsOf } from "../view/window-drafts.ts";
import { chooseModel } from "./choose.ts";

async function pickRole({ title, description }: CommandSpec): Promise<Role | undefined> {
  const items = (["sidekick", "lead"] as const).map((role) => ({ label: ROLE_LABELS[role], role }));
  return (await vscode.window.showQuickPick(items, { title, placeHolder: description }))?.role;
}

async function askArgument(spec: CommandSpec, chat: Chat, role: Role): Promise<string | undefined> {
  const { title, description, argument } = spec;
  if (!argument || argument.optional) return "";
  const key = settingOf(spec, role);
  const value = key ? chat.settings[key] : null;
  const current = typeof value === "boolean" ? (value ? "on" : "off") : String(value ?? "");
  if (!argument.choices) {
    const options = { title, prompt: description, placeHolder: argument.hint, value: current, ignoreFocusOut: !key };
    return (await vscode.window.showInputBox(options))?.trim() || undefined;
  }
  const items = argument.choices.map((label) => ({ label, description: label === current ? "current" : undefined }));
  return (await vscode.window.showQuickPick(items, { title, placeHolder: description }))?.label;
}

/** Takes the edited plan from the chat's draft, as `/go` in the message box does. */
async function goAhead(editor: Editor, chat: Chat, text: string): Promise<void> {
  const { items } = await (await draftsOf(editor)).open(chat);
  const attachments = items.filter(isEditedPlan);
  await submit(chat, { text, attachments });
  if (attachments.length > 0)
    await ViewSession.changeDraft(editor, chat, { items: items.filter((item) => !isEditedPlan(item)) });
}

/** Asks for what a slash command needs and submits it. A key binding can pass that text as `given`. */
export async function runSlashCommand(editor: Editor, spec: CommandSpec, given?: unknown): Promise<void> {
  const chat = await editor.chat();
  let rest = typeof given === "string" ? given : undefined;
  if (rest === undefined) {
    const role = spec.takesRole ? await pickRole(spec) : "sidekick";
    if (!role) return;
    if (spec.name === "model") return chooseModel(editor, role);
    const argument = await askArgument(spec, chat, role);
    if (argument === undefined) return;
    rest = spec.takesRole ? `${role} ${argument}` : argument;
  }
  const text = `/${spec.name} ${rest}`;
  // The outcome appears in the chat.
  const submitting = (await editor.placement()).hold(chat, async () =>
    spec.name === "go" ? goAhead(editor, chat, text) : submit(chat, { text }),
  );
  await Promise.all([submitting, editor.view.visible || editor.view.focus()]);
}
