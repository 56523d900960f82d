import { existsSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import * as vscode from "vscode";
import { filesIn } from "../../system/search/folder.ts";
import { allBut } from "../../system/search/glob.ts";
import { Ripgrep } from "../../system/search/ripgrep.ts";
import type { DraftItem } from "../../webview/intents.ts";
import { type Folder, foldersOf, labelOf, pathFor, type Where } from "./folders.ts";
import { MENTION_WORDS } from "./mention-words.ts";
import { rank } from "./rank.ts";

const MOST_FILES = 200_000;
const FILES_BETWEEN_PAUSES = 1000;
const FRESH_MS = 10_000;
const OFFERED = 30;

let index: { at: number; root: string; items: Promise<DraftItem[]> } | undefined;

/** What Quick Open leaves out. */
function excludedPatterns(root: vscode.Uri): string[] {
  return ["files", "search"]
    .flatMap((section) => Object.entries(vscode.workspace.getConfiguration(section, root).get<object>("exclude") ?? {}))
    .flatMap(([pattern, excluded]) => (excluded === true ? [pattern] : []));
}

async function filesOf(home: string, root: vscode.Uri): Promise<string[]> {
  // A window keeps a folder that has been deleted.
  if (!existsSync(root.fsPath)) return [];
  const files: string[] = [];
  for (const path of await filesIn(new Ripgrep(home), root.fsPath, { glob: allBut(excludedPatterns(root)) })) {
    if (files.push(path) % FILES_BETWEEN_PAUSES === 0) await setImmediate();
    if (files.length === MOST_FILES) break;
  }
  return files;
}

async function listRoot(home: string, root: Folder, isOnly: boolean): Promise<DraftItem[]> {
  const files = await filesOf(home, root.uri);
  const prefix = isOnly ? "" : `${root.name}/`;
  const folders = new Set(files.map((path) => path.slice(0, path.lastIndexOf("/") + 1)));
  // A set visits what is added to it meanwhile, so this reaches every ancestor.
  for (const folder of folders) folders.add(folder.replace(/[^/]*\/$/, ""));
  folders.delete("");
  return [...files, ...folders].map((path) => ({
    type: path.endsWith("/") ? "folder" : "file",
    label: prefix + path,
    path: join(root.uri.fsPath, path),
  }));
}

function workspaceItems(where: Where): Promise<DraftItem[]> {
  const [root] = where.roots;
  if (index?.root !== root || Date.now() - index.at > FRESH_MS) {
    const lists = Promise.all(foldersOf(where).map((folder, _, all) => listRoot(where.home, folder, all.length === 1)));
    index = { at: Date.now(), root, items: lists.then((items) => items.flat()) };
  }
  return index.items;
}

function openFiles(where: Where): DraftItem[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs.toSorted((a, b) => Number(b.isActive) - Number(a.isActive)))
    .flatMap(({ input }) => (input instanceof vscode.TabInputText && input.uri.scheme === "file" ? [input.uri] : []))
    .map(({ fsPath }) => pathFor(where, fsPath))
    .map((path) => ({ type: "file", label: labelOf(where, path), path }));
}

/** What `@query` can mean. With no query yet, the open files come first. */
export async function searchMentions(where: Where, query: string): Promise<DraftItem[]> {
  const found = rank(query, await workspaceItems(where), OFFERED);
  const words = MENTION_WORDS.filter(({ type }) => type.startsWith(query.toLowerCase()));
  const all = [...(query ? [] : openFiles(where)), ...words, ...found];
  return [...new Map(all.map((item) => [item.type + item.label, item])).values()].slice(0, OFFERED);
}

/** The file or folder that `@name` means when it is written in full. The name of the first workspace folder may be left out. */
export async function mentionNamed(where: Where, name: string): Promise<DraftItem | undefined> {
  const [first, second] = foldersOf(where);
  const labels = (second ? [name, `${first?.name}/${name}`] : [name]).flatMap((label) => [label, `${label}/`]);
  return (await workspaceItems(where)).find(({ label }) => labels.includes(label));
}

/** The workspace's files whose path ends in `name`. */
export async function filesNamed(where: Where, name: string): Promise<string[]> {
  const ending = `/${name.replaceAll("\\", "/")}`;
  return (await workspaceItems(where)).flatMap((item) =>
    item.type === "file" && `/${item.label}`.endsWith(ending) ? [item.path] : [],
  );
}
