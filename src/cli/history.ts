import { resolve } from "node:path";
import { foldAll } from "../fusion/model/fold.ts";
import { oneLine, plural } from "../fusion/text/strings.ts";
import { bringOverFolder } from "../host/bring-over.ts";
import type { Host } from "../host/contract.ts";
import type { ChatSummary } from "../store/chat-store.ts";
import { print, printJson, table, warn } from "./output.ts";
import type { Call } from "./verb.ts";
import { explainRefusal } from "./worktree-hints.ts";

/** The id of the stored chat whose id starts with `prefix`, or with none, of the latest. */
export async function findChat(host: Host, prefix: string | undefined): Promise<string> {
  const chats = await host.store.list();
  const [found, other] = prefix === undefined ? chats : chats.filter(({ id }) => prefix && id.startsWith(prefix));
  if (prefix === undefined && !found) throw new Error(`This folder has no stored chat.${await movedHint(host)}`);
  if (!found) throw new Error(`This folder has no chat "${prefix}". \`fusion history\` lists its chats.`);
  if (prefix !== undefined && other) throw new Error(`More than one chat's id starts with "${prefix}".`);
  return found.id;
}

export async function list({ operands, flags, signal, host }: Call): Promise<boolean> {
  const { store } = await host();
  const query = operands.join(" ");
  const chats: (ChatSummary & { excerpt?: string })[] = await (query ? store.search(query, signal) : store.list());
  const rows = chats.map(({ id, updatedAt, title, problem, excerpt, worktree }) => [
    id,
    localTime(updatedAt),
    oneLine([title, worktreeMark(worktree), problem ?? excerpt].filter(Boolean).join(" - "), 200),
  ]);
  if (flags.has("json")) printJson(chats);
  else if (rows.length > 0) print(table(rows));
  else warn(query ? "No chat holds those words." : `This folder has no stored chat.${await movedHint(await host())}`);
  return true;
}

export async function exportChat({ operands: [prefix], host }: Call): Promise<boolean> {
  const opened = await host();
  const { toMarkdown } = await import("../fusion/text/export.ts");
  print(toMarkdown(foldAll(await opened.store.read(await findChat(opened, prefix)))));
  return true;
}

export async function deleteChat({ operands: [prefix = ""], flags, host }: Call): Promise<boolean> {
  const opened = await host();
  const id = await findChat(opened, prefix);
  await opened.deleteChat(id, { force: flags.has("force") }).catch((error) => explainRefusal(error, id));
  return true;
}

export async function adopt({ operands: [path = ""], host }: Call): Promise<boolean> {
  const opened = await host();
  const folder = (await opened.store.movedFolders()).find(({ root }) => root === resolve(path));
  if (!folder)
    throw new Error(`${resolve(path)} is not a folder that has gone and left chats.${await movedHint(opened)}`);
  print(`Brought over ${plural((await bringOverFolder(opened, folder)).length, "chat")}.`);
  return true;
}

async function movedHint(host: Host): Promise<string> {
  const roots = (await host.store.movedFolders()).map(({ root }) => `\n  ${root}`);
  return roots.length > 0 ? ` \`fusion adopt\` brings over the chats of a folder that has gone:${roots.join("")}` : "";
}

function worktreeMark(worktree: ChatSummary["worktree"]): string {
  return !worktree || worktree.removed ? "" : worktree.unapplied ? "worktree, not applied" : "worktree";
}

function localTime(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}
