import { readdir, readFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { Minimatch } from "minimatch";
import { foldersFromRepository } from "../prompts.ts";

interface Rules {
  folder: string;
  patterns: Ignore;
}

const NEVER_ENTERED = new Set([".git", "node_modules"]);

export function slashed(from: string, path: string): string {
  return relative(from, path).replaceAll(sep, "/");
}

async function rulesIn(folder: string): Promise<Rules[]> {
  const text = await readFile(join(folder, ".gitignore"), "utf8").catch(() => "");
  return text ? [{ folder, patterns: ignore({ allowRelativePaths: true }).add(text) }] : [];
}

/** The innermost `.gitignore` that has an opinion decides. */
function isIgnored(rules: Rules[], path: string, isFolder: boolean): boolean {
  const verdicts = rules.map(({ folder, patterns }) => patterns.test(slashed(folder, path) + (isFolder ? "/" : "")));
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

async function* filesBelow(folder: string, outer: Rules[], signal: AbortSignal): AsyncGenerator<string> {
  signal.throwIfAborted();
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const hasRules = entries.some((entry) => entry.name === ".gitignore" && entry.isFile());
  const rules = hasRules ? [...outer, ...(await rulesIn(folder))] : outer;
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (NEVER_ENTERED.has(entry.name) || isIgnored(rules, path, entry.isDirectory())) continue;
    if (entry.isDirectory()) yield* filesBelow(path, rules, signal);
    else if (entry.isFile()) yield path;
  }
}

/**
 * The files below `root` that git would not ignore and that match the glob, in order. Links are not followed, so the
 * search stays inside the folder that was permitted. A root that is itself ignored is searched, since it was asked for.
 */
export async function* walk(root: string, glob: string | undefined, signal: AbortSignal): AsyncGenerator<string> {
  const outer = (await Promise.all(foldersFromRepository(root).slice(0, -1).map(rulesIn))).flat();
  const pattern = glob?.replace(/^\.\//, "").replace(/^(!?)(?!\*\*\/)/, "$1**/");
  const matcher = pattern ? new Minimatch(pattern, { dot: true }) : undefined;
  for await (const path of filesBelow(root, isIgnored(outer, root, true) ? [] : outer, signal)) {
    if (matcher?.match(path.replaceAll(sep, "/")) !== false) yield path;
  }
}
