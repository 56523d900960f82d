import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import type { Word } from "../../fusion/shell/script.ts";
import { namesIn } from "../../store/disk.ts";
import { isVersionControl } from "../../system/files/ignore-rules.ts";
import { realPath, under } from "../../system/files/paths.ts";
import { statOf } from "../on-disk.ts";
import type { Reading, Search } from "./readers.ts";

const MOST_MATCHES = 5000;
const MOST_SEARCHED = 300_000;
const LARGEST_SECRET = 1_000_000;
export const HOLDS_SECRETS = "may hold secrets.";
/** The keys in installed packages are their test data. */
const INSTALLED = /^(node_modules|site-packages|\.venv)$/;

/** The policy's word on resolved paths. */
export interface Bounds {
  isInside(real: string): boolean;
  /** Inside, or a skill's. */
  isReadable(real: string): boolean;
  isSecret(real: string): boolean;
  /** True if an edit tool could change this path unasked. Its links need not be resolved. */
  isEditable(path: string): Promise<boolean>;
  nameOf(real: string): string;
}

/** The arguments that the shell makes of a word in `dir`, or `undefined` if they cannot be known. */
export function expand({ value, glob, home }: Word, dir: string): string[] | undefined {
  if (value === undefined) return undefined;
  const text = home ? homedir() + value.slice(1) : value;
  if (!glob) return [text];
  let paths = [""];
  for (const step of text.split(/(?<=\/)/)) {
    const [, name = "", slash = ""] = /^(.*?)(\/?)$/s.exec(step) ?? [];
    const pattern = /[*?]/.test(name) ? wildcard(name) : undefined;
    const matchesIn = (parent: string): string[] =>
      [".", "..", ...namesIn(under(dir, parent))].filter(
        (each) => (!each.startsWith(".") || name.startsWith(".")) && pattern?.test(each),
      );
    paths = paths.flatMap((parent) => (pattern ? matchesIn(parent) : [name]).map((each) => parent + each + slash));
    if (paths.length > MOST_MATCHES) return undefined;
  }
  const found = paths.filter((path) => existsSync(under(dir, path)) || statOf(under(dir, path)));
  // The program would take a file named `--pre=x` for an option.
  if (found.some((path) => path.startsWith("-"))) return undefined;
  return found.length > 0 ? found.sort() : [text];
}

/** Each piece between stars takes its first match and keeps it, so that many stars cost no more than one. */
function wildcard(name: string): RegExp {
  const [first, ...others] = name
    .split(/\*+/)
    .map((piece) => piece.replace(/[\\^$.+()[\]{}|]/g, "\\$&").replaceAll("?", "."));
  const last = others.length > 0 ? `.*${others.pop()}` : "";
  return new RegExp(`^${first}${others.map((piece, at) => `(?=(.*?${piece}))\\${at + 1}`).join("")}${last}$`, "su");
}

/** Why what a command reads from `dir` is not the workspace's ordinary files alone. */
export async function readingDoubt(reading: Reading, dir: string, bounds: Bounds): Promise<string | undefined> {
  const { listed = [], opened = [], search } = reading;
  const printed = new Set([...opened, ...(search?.paths ?? [])]);
  for (const path of new Set([...printed, ...listed])) {
    if (path === "/dev/null") continue;
    const real = realPath(under(dir, path));
    if (!bounds.isReadable(real)) return `${real} is outside the workspace.`;
    if (printed.has(path) && (bounds.isSecret(real) || bounds.isSecret(join(dir, path))))
      return secretDoubt(real, bounds);
  }
  return search && searchDoubt(search, dir, bounds);
}

function secretDoubt(real: string, bounds: Bounds): string {
  return `${bounds.nameOf(real)} ${HOLDS_SECRETS}`;
}

async function searchDoubt(search: Search, dir: string, bounds: Bounds): Promise<string | undefined> {
  const includes = search.includes.map(wildcard);
  const starts = search.paths.map((path) => realPath(under(dir, path)));
  const folders = new Set(starts.filter((path) => statOf(path)?.isDirectory()));
  let seen = 0;
  // A set visits what is added to it meanwhile, and each folder once, however links loop.
  for (const folder of folders) {
    const entries = await readdir(folder, { withFileTypes: true });
    seen += entries.length;
    if (seen > MOST_SEARCHED) return `It searches more than ${MOST_SEARCHED} files, which are too many to check.`;
    for (const entry of entries) {
      const isLink = entry.isSymbolicLink();
      if (isLink && !search.followsLinks) continue;
      const path = join(folder, entry.name);
      const real = isLink ? realPath(path) : path;
      const isFolder = isLink ? statOf(real)?.isDirectory() : entry.isDirectory();
      if ((isLink || isFolder) && !bounds.isReadable(real)) return `${real} is outside the workspace.`;
      if (isFolder) {
        if (search.followsLinks || !(INSTALLED.test(entry.name) || isVersionControl(entry.name))) folders.add(real);
      } else if (includes.length === 0 || includes.some((name) => name.test(basename(path)))) {
        const isSecret = bounds.isSecret(real) || (isLink && bounds.isSecret(path));
        if (isSecret && (await couldMatch(search.patterns, real))) return secretDoubt(real, bounds);
      }
    }
  }
  return undefined;
}

/** Most projects have a `.env`, and most searches through them could not print a line of it. */
async function couldMatch(patterns: string[] | undefined, file: string): Promise<boolean> {
  const stats = statOf(file);
  if (!patterns || !stats?.isFile() || stats.size > LARGEST_SECRET) return true;
  const text = (await readFile(file, "utf8")).replaceAll("\0", "").toLowerCase();
  return patterns.flatMap(requiredWords).some((word) => text.includes(word.toLowerCase()));
}

/** Every line that the pattern matches holds one of these. Where that cannot be told, it is the empty word. */
function requiredWords(pattern: string): string[] {
  if (/[[{\n]|\)\\?[?*]|\(\?|\\(?![bswd])[a-z\d]/i.test(pattern)) return [""];
  return pattern.split("|").map((branch) => {
    const words = branch.replace(/\\?.\\?[*?+]|\\./g, " ").match(/\w+/g) ?? [];
    return words.reduce((longest, word) => (word.length > longest.length ? word : longest), "");
  });
}
