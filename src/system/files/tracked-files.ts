import { existsSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { askGit } from "./git.ts";
import { DEFAULT_RULES } from "./ignore-rules.ts";
import { gitFolderOf, ignoreSettingsOf, repositoryOf } from "./repository.ts";

const REMEMBERED_REPOSITORIES = 256;
const SUBMODULE_MODE = "160000";

interface Listing {
  ignored: string[];
  submodules: string[];
  /** Every `.gitignore` that could match a tracked file, whether or not it exists, and how they stood. */
  ruleFiles: string[];
  ruleStamp: string;
}

const listings = new Map<string, { stamp: string; listing: Promise<Listing> }>();

/**
 * The files below `dir` that git tracks although an ignore rule matches them, those of submodules included. The paths
 * start at `dir`, have `/` between names, and may be gone from the disk. Without git or a repository there are none.
 * Git runs only when its index or a rule has changed.
 */
export async function trackedIgnoredFiles(dir: string): Promise<string[]> {
  const top = repositoryOf(dir);
  if (!top) return [];
  const prefix = top === dir ? "" : `${relative(top, dir).replaceAll(sep, "/")}/`;
  const below = (paths: string[]): string[] =>
    paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  const { ignored, submodules } = await currentListing(top);
  const inner = below(submodules)
    .filter((name) => join(dir, name).startsWith(join(dir, sep)) && existsSync(join(dir, name, ".git")))
    .map(async (name) => (await trackedIgnoredFiles(join(dir, name))).map((path) => `${name}/${path}`));
  return [below(ignored), ...(await Promise.all(inner))].flat();
}

/** The submodules in the index of the repository at `top`, as paths from there. */
export async function submodulesOf(top: string): Promise<string[]> {
  return (await currentListing(top)).submodules;
}

async function currentListing(top: string): Promise<Listing> {
  const index = join(gitFolderOf(top), "index");
  if (!existsSync(index)) return { ignored: [], submodules: [], ruleFiles: [], ruleStamp: "" };
  const { usersFile, excludeFile, ignoreCase } = ignoreSettingsOf(top);
  const stamp = `${ignoreCase} ${stampOf([index, usersFile, excludeFile])}`;
  const known = listings.get(top);
  if (known?.stamp === stamp) {
    const listing = await known.listing;
    if (listing.ruleStamp === stampOf(listing.ruleFiles)) return listing;
  }
  if (listings.size >= REMEMBERED_REPOSITORIES) listings.clear();
  const listing = list(top);
  listings.set(top, { stamp, listing });
  return listing;
}

async function list(top: string): Promise<Listing> {
  const folders = new Set([""]);
  const submodules: string[] = [];
  for (const entry of await listIndex(top, ["--stage"])) {
    const path = entry.slice(entry.indexOf("\t") + 1);
    if (entry.startsWith(SUBMODULE_MODE)) submodules.push(path);
    folders.add(path.slice(0, path.lastIndexOf("/") + 1));
  }
  // A set visits what is added to it meanwhile, so this reaches every ancestor.
  for (const folder of folders) folders.add(folder.replace(/[^/]*\/$/, ""));
  const ruleFiles = [...folders].map((folder) => join(top, folder, ".gitignore"));
  const ruleStamp = stampOf(ruleFiles);
  const defaults = DEFAULT_RULES.map((rule) => `--exclude=${rule}`);
  const ignored = await listIndex(top, ["--cached", "--ignored", "--exclude-standard", ...defaults]);
  return { ignored: [...new Set(ignored)], submodules, ruleFiles, ruleStamp };
}

async function listIndex(top: string, args: string[]): Promise<string[]> {
  return (await askGit(top, ["ls-files", "-z", ...args])) ?? [];
}

function stampOf(files: string[]): string {
  const stampOfOne = (file: string): string => {
    try {
      const stats = statSync(file, { throwIfNoEntry: false });
      return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "";
    } catch {
      return "";
    }
  };
  return files.map(stampOfOne).join();
}
