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

/** Read without git, which may not be installed. `top` need not be a repository. */
export function ignoreSettingsOf(top: string): IgnoreSettings {
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM = "/etc/gitconfig" } = process.env;
  const gitFolder = gitFolderOf(top);
  const shared = resolve(gitFolder, readGitFile(join(gitFolder, "commondir")).trim());
  const usersFolder = join(XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  const users = GIT_CONFIG_GLOBAL ? [GIT_CONFIG_GLOBAL] : [join(usersFolder, "config"), join(homedir(), ".gitconfig")];
  const files = [GIT_CONFIG_SYSTEM, ...users, join(shared, "config"), join(gitFolder, "config.worktree")];
  const seen = new Set<string>();
  const config = new Map(files.flatMap((file) => [...entriesOf(file, gitFolder, seen)]));
  const ignoreCase = config.get("core.ignorecase") ?? String(process.platform !== "linux" && !existsSync(gitFolder));
  return {
    usersFile: resolve(top, withHome(config.get("core.excludesfile") ?? join(usersFolder, "ignore"))),
    excludeFile: join(shared, "info", "exclude"),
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

function* entriesOf(file: string, gitFolder: string, seen: Set<string>, depth = 0): Generator<[string, string]> {
  if (seen.has(file) || depth > DEEPEST_INCLUDE) return;
  seen.add(file);
  let section = "";
  for (const { groups: { header, key, value = "true" } = {} } of readGitFile(file).matchAll(CONFIG_LINE)) {
    section = header?.trim() ?? section;
    if (!key) continue;
    const text = value.trim().replace(/\\(.)|"/g, "$1");
    if (key.toLowerCase() === "path" && isIncluded(section, gitFolder)) {
      yield* entriesOf(resolve(dirname(file), withHome(text)), gitFolder, seen, depth + 1);
    } else yield [`${section}.${key}`.toLowerCase(), text];
  }
}

/** Of git's conditions for an include, only the repository's place is understood. */
function isIncluded(section: string, gitFolder: string): boolean {
  const [, anyCase, place] = /^includeif\s+"gitdir(\/i)?:(.+)"$/i.exec(section) ?? [];
  if (!place) return section.toLowerCase() === "include";
  const slashed = (path: string): string => path.replaceAll(sep, "/").replace(/^\//, "");
  const matcher = ignore({ ignorecase: Boolean(anyCase), allowRelativePaths: true });
  return matcher.add(`**/${slashed(withHome(place))}`).ignores(`${slashed(gitFolder)}/`);
}

function withHome(path: string): string {
  return path.replace(/^~(?=\/)/, homedir);
}
