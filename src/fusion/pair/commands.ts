import { COMMANDS, type CommandName, type CommandSpec } from "../model/command-list.ts";
import { isEditedPlan } from "../model/plan-mode.ts";
import type { Role } from "../model/roles.ts";
import type { SettingKey } from "../model/settings.ts";
import { describeCommands, synopsisOf } from "../text/help.ts";
import { describeStatus } from "../text/status.ts";
import type { Chat, DocumentCall, Message } from "./chat.ts";
import { settingValue } from "./command-values.ts";
import { mayCallCommand } from "./slash-commands.ts";

const actions: Partial<Record<CommandName, (chat: Chat, role: Role, argument: Message) => Promise<void> | void>> = {
  on: (chat) => change(chat, "enabled", true),
  off: (chat) => change(chat, "enabled", false),
  status: (chat) => chat.notify("info", describeStatus(chat.feed.state, chat.settings)),
  context: (chat, _role, { text }) => {
    chat.followDefaults();
    return chat.setUp.command(text);
  },
  stop: (chat) => chat.stop(),
  reset: (chat) => chat.reset(),
  compact: (chat, role) => chat.compact(role),
  assign: (chat, _role, task) => withRequest(chat, task, (resolved) => assign(chat, resolved)),
  plan: (chat, _role, request) => plan(chat, request),
  go: (chat, _role, words) => go(chat, words),
  help: async (chat) => chat.notify("info", describeCommands(await chat.slash.list())),
};

/** The command that `text` calls, if it is one of Fusion's own. */
export function commandIn(text: string): { spec: (typeof COMMANDS)[number]; rest: string } | undefined {
  const [, name = "", rest = ""] = /^\/(\w+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  const spec = COMMANDS.find((command) => command.name === name.toLowerCase());
  return spec && { spec, rest };
}

/**
 * Takes what the user typed: runs a slash command, or sends a message. Rejects with the reason if it is refused.
 * A document that it calls is returned, for the host to run.
 */
export async function submit(chat: Chat, message: Message): Promise<DocumentCall | undefined> {
  const command = commandIn(message.text);
  if (command) return void (await runOwn(chat, message, command.spec, command.rest));
  const resolved = mayCallCommand(message.text) ? await resolve(chat, message) : message;
  if (!("document" in resolved)) return void chat.send(resolved);
  if (chat.worktree)
    throw new Error("A document runs in your own folder, so it cannot be called from a chat in a worktree.");
  return resolved;
}

function resolve(chat: Chat, message: Message): Promise<Message | DocumentCall> {
  chat.followDefaults();
  return chat.slash.resolve(message);
}

/** The request after `/plan` or `/assign` may itself call a skill or a command file. */
async function withRequest(chat: Chat, request: Message, take: (resolved: Message) => void): Promise<void> {
  const resolved = mayCallCommand(request.text) && !commandIn(request.text) ? await resolve(chat, request) : request;
  if ("document" in resolved) throw new Error(`${request.text} runs a document, so it must stand alone.`);
  take(resolved);
}

function assign(chat: Chat, { text, attachments, toLead }: Message): void {
  if (toLead) throw new Error(`Only the lead can take ${text.split(/\s/, 1)[0]}. Send it without /assign.`);
  chat.assign(text, attachments);
}

async function runOwn(chat: Chat, message: Message, spec: (typeof COMMANDS)[number], rest: string): Promise<void> {
  const named = spec.takesRole ? /^(lead|sidekick)(?:\s+|$)/i.exec(rest) : null;
  const role = named?.[1]?.toLowerCase() === "lead" ? "lead" : "sidekick";
  const argument = rest.slice(named?.[0].length ?? 0);
  const key = settingOf(spec, role);
  if (key && !argument) return chat.notify("info", `fusion.${key} is ${show(chat.settings[key])}. ${usageOf(spec)}`);
  if (!spec.argument?.optional && Boolean(argument) !== Boolean(spec.argument)) throw new Error(usageOf(spec));
  return key
    ? change(chat, key, settingValue(spec, key, argument))
    : actions[spec.name]?.(chat, role, { ...message, text: argument });
}

export function settingOf(spec: CommandSpec, role: Role): SettingKey | undefined {
  return spec.setting?.replace("ROLE", role) as SettingKey | undefined;
}

function usageOf(spec: CommandSpec): string {
  return `Usage: ${synopsisOf(spec)}`;
}

async function plan(chat: Chat, request: Message): Promise<void> {
  const word = request.text.toLowerCase();
  if (word === "off") {
    await chat.planMode.leave();
    return chat.notify("info", "Plan mode is off.");
  }
  if ((word !== "" && word !== "on") || request.attachments?.length)
    return withRequest(chat, request, (resolved) => chat.planMode.enter(resolved));
  chat.planMode.enter();
  chat.notify("info", "Plan mode is on: no file changes until you go ahead. Say what to plan.");
}

function go(chat: Chat, { text, attachments = [] }: Message): Promise<void> {
  const edited = attachments.findLast(isEditedPlan)?.text;
  return chat.planMode.goAhead({ text, edited, attachments: attachments.filter((each) => !isEditedPlan(each)) });
}

function show(value: unknown): string {
  return typeof value === "boolean" ? (value ? "on" : "off") : String(value ?? "not set");
}

async function change(chat: Chat, key: SettingKey, value: unknown): Promise<void> {
  await chat.change(key, value);
  chat.notify("info", `fusion.${key} is now ${show(chat.settings[key])}.`);
}
