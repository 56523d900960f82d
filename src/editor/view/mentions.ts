import { readFile } from "node:fs/promises";
import { join } from "node:path";
import ignore from "ignore";
import * as vscode from "vscode";
import type { DraftItem } from "../../webview/intents.ts";
import { mentionOf } from "./attachments.ts";
import { rank } from "./rank.ts";

const MOST_FILES = 200_000;
const FRESH_MS = 10_000;
const OFFERED = 30;
const PROBLEMS: DraftItem = { type: "problems", label: "Problems" };

let index: { at: number; items: Promise<DraftItem[]> } | undefined;

/** What Quick Open leaves out. Patterns with braces cannot be nested in another pair. */
function excludedPattern(root: vscode.Uri): string {
  const patterns = ["files", "search"]
    .flatMap((section) => Object.entries(vscode.workspace.getConfiguration(section, root).get<object>("exclude") ?? {}))
    .filter(([pattern, excluded]) => excluded === true && !pattern.includes("{"))
    .map(([pattern]) => pattern);
  return `{${patterns.join(",")}}`;
}

async function listRoot(root: vscode.WorkspaceFolder): Promise<DraftItem[]> {
  const [uris, rules] = await Promise.all([
    vscode.workspace.findFiles(new vscode.RelativePattern(root, "**"), excludedPattern(root.uri), MOST_FILES),
    readFile(join(root.uri.fsPath, ".gitignore"), "utf8").catch(() => ""),
  ]);
  const ignored = ignore({ allowRelativePaths: true }).add(rules);
  const prefix = vscode.workspace.workspaceFolders?.length === 1 ? "" : `${root.name}/`;
  const skipped = root.uri.path.replace(/\/$/, "").length + 1;
  const files = uris.map(({ path }) => path.slice(skipped)).filter((path) => !ignored.ignores(path));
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

function workspaceItems(): Promise<DraftItem[]> {
  if (!index || Date.now() - index.at > FRESH_MS) {
    const lists = Promise.all((vscode.workspace.workspaceFolders ?? []).map(listRoot));
    index = { at: Date.now(), items: lists.then((items) => items.flat()) };
  }
  return index.items;
}

function openFiles(): DraftItem[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs.toSorted((a, b) => Number(b.isActive) - Number(a.isActive)))
    .flatMap(({ input }) => (input instanceof vscode.TabInputText && input.uri.scheme === "file" ? [input.uri] : []))
    .map((uri) => mentionOf(uri, "file"));
}

/** What `@query` can mean. With no query yet, the open files come first. */
export async function searchMentions(query: string): Promise<DraftItem[]> {
  const found = rank(query, await workspaceItems(), OFFERED);
  const problems = "problems".startsWith(query.toLowerCase()) ? [PROBLEMS] : [];
  const all = [...(query ? [] : openFiles()), ...problems, ...found];
  return [...new Map(all.map((item) => [item.label, item])).values()].slice(0, OFFERED);
}

/** The workspace's files whose path ends in `name`. */
export async function filesNamed(name: string): Promise<string[]> {
  const ending = `/${name.replaceAll("\\", "/")}`;
  return (await workspaceItems()).flatMap((item) =>
    item.type === "file" && `/${item.label}`.endsWith(ending) ? [item.path] : [],
  );
}
