import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import ignore from "ignore";

const DEEPEST_INCLUDE = 10;
const CONFIG_LINE =
  /^[ \t]*(?:\[(?<header>.*?)\][ \t]*)?(?:(?<key>[a-z][\w-]*)[ \t]*(?:=(?<value>(?:"(?:\\.|[^"\\\n])*"|\\.|[^"\\#;\n])*))?)?/gim;

/** What git's configuration says about ignoring files. */
export interface IgnoreSettings {
  /** The user's own ignore file, and the repository's `info/exclude`. Neither need exist. */
  usersFile: string;
  excludeFile: string;
  ignoreCase: boolean;
}

/** The top of the repository that holds `dir`. */
export function repositoryOf(dir: string): string | undefined {
  if (existsSync(join(dir, ".git"))) return dir;
  return dirname(dir) === dir ? undefined : repositoryOf(dirname(dir));
}

/** In a linked worktree or a submodule, `.git` is a file that names the folder. */
export function gitFolderOf(top: string): string {
  return resolve(top, /^gitdir: (.+)/.exec(readGitFile(join(top, ".git")))?.[1] ?? ".git");
}

/** What the worktrees of a repository share: its configuration, hooks and objects. */
export function sharedFolderOf(gitFolder: string): string {
  return resolve(gitFolder, readGitFile(join(gitFolder, "commondir")).trim());
}

/**
 * Read without git, which may not be installed. `top` need not be a repository. `files` are those that count, whether
 * or not they exist. With `everyInclude`, includes are followed whatever their condition.
 */
export function configOf(top: string, everyInclude = false): { entries: [string, string][]; files: string[] } {
  const { GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM = "/etc/gitconfig" } = process.env;
  const gitFolder = gitFolderOf(top);
  const users = GIT_CONFIG_GLOBAL
    ? [GIT_CONFIG_GLOBAL]
    : [join(usersFolder(), "config"), join(homedir(), ".gitconfig")];
  const own = [join(sharedFolderOf(gitFolder), "config"), join(gitFolder, "config.worktree")];
  const seen = new Set<string>();
  const follows = (section: string): boolean =>
    everyInclude ? /^include/i.test(section) : isIncluded(section, gitFolder);
  const entries = [GIT_CONFIG_SYSTEM, ...users, ...own].flatMap((file) => [...entriesOf(file, follows, seen)]);
  return { entries, files: [...seen] };
}

function usersFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
}

export function ignoreSettingsOf(top: string): IgnoreSettings {
  const gitFolder = gitFolderOf(top);
  const config = new Map(configOf(top).entries);
  const ignoreCase = config.get("core.ignorecase") ?? String(process.platform !== "linux" && !existsSync(gitFolder));
  return {
    usersFile: resolve(top, withHome(config.get("core.excludesfile") ?? join(usersFolder(), "ignore"))),
    excludeFile: join(sharedFolderOf(gitFolder), "info", "exclude"),
    ignoreCase: /^(true|yes|on|1)$/i.test(ignoreCase),
  };
}

/** Empty unless it is a readable, regular file: reading a pipe would never end. */
export function readGitFile(file: string): string {
  try {
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? new TextDecoder().decode(readFileSync(file)) : "";
  } catch {
    return "";
  }
}

function* entriesOf(
  file: string,
  follows: (section: string) => boolean,
  seen: Set<string>,
  depth = 0,
): Generator<[string, string]> {
  if (seen.has(file) || depth > DEEPEST_INCLUDE) return;
  seen.add(file);
  let section = "";
  for (const { groups: { header, key, value = "true" } = {} } of readGitFile(file).matchAll(CONFIG_LINE)) {
    section = header?.trim() ?? section;
    if (!key) continue;
    const text = value.trim().replace(/\\(.)|"/g, "$1");
    if (key.toLowerCase() === "path" && follows(section)) {
      yield* entriesOf(resolve(dirname(file), withHome(text)), follows, seen, depth + 1);
    } else yield [`${section}.${key}`.toLowerCase(), text];
  }
}

/** An include may depend on the repository's place, its branch or its remotes. */
function isIncluded(section: string, gitFolder: string): boolean {
  const [, condition, pattern] =
    /^includeif\s+"(gitdir|gitdir\/i|onbranch|hasconfig:remote\.\*\.url):(.+)"$/i.exec(section) ?? [];
  if (!pattern) return section.toLowerCase() === "include";
  const slashed = (path: string): string => path.replaceAll(sep, "/").replace(/\/+/g, "/").replace(/^\//, "");
  const isPlace = condition?.startsWith("gitdir");
  const matcher = ignore({ ignorecase: condition === "gitdir/i", allowRelativePaths: true });
  matcher.add(`${isPlace ? "**" : ""}/${slashed(withHome(pattern)).replace(/\/$/, "/**")}`);
  const subjects = isPlace ? [gitFolder] : condition === "onbranch" ? branchesOf(gitFolder) : remotesOf(gitFolder);
  return subjects.some((subject) => matcher.ignores(slashed(subject)));
}

/** None if HEAD is detached. */
function branchesOf(gitFolder: string): string[] {
  return /^ref: refs\/heads\/(.+)/.exec(readGitFile(join(gitFolder, "HEAD")))?.slice(1) ?? [];
}

function remotesOf(gitFolder: string): string[] {
  const entries = [...entriesOf(join(sharedFolderOf(gitFolder), "config"), () => false, new Set())];
  return entries.flatMap(([key, url]) => (/^remote\b.*\.url$/.test(key) && url) || []);
}

export function withHome(path: string): string {
  return path.replace(/^~(?=\/)/, homedir);
}
