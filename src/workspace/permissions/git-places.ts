import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { realPath, within } from "../../system/files/paths.ts";
import { configOf, gitFolderOf, sharedFolderOf, withHome } from "../../system/files/repository.ts";

const HOOKS = [
  "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit",
  "pre-rebase post-checkout post-merge pre-push reference-transaction pre-auto-gc post-rewrite post-index-change",
].flatMap((group) => group.split(" "));

/** Settings whose value is a command line. */
const COMMAND_KEY =
  /^(alias|pager)\b|\.(fsmonitor|\w*command|cmd|editor|pager|askpass|helper|program|external|textconv|clean|smudge|process|driver|difffilter|gitproxy|uploadpack|receivepack)$/;

/** Git takes such a folder for a repository, whatever its name. */
export function isGitFolder(dir: string): boolean {
  return (
    existsSync(join(dir, "HEAD")) && ["objects", "refs"].every((name) => existsSync(join(sharedFolderOf(dir), name)))
  );
}

/** Every folder in which the repository at `top` may look for hooks. */
export function hookFolders(top: string): string[] {
  const named = configOf(top, true).entries.filter(([key]) => key === "core.hookspath");
  return [join(sharedFolderOf(gitFolderOf(top)), "hooks"), ...named.map(([, path]) => resolve(top, withHome(path)))];
}

/** What git runs or obeys in the repository at `top`: its data, settings and hooks, and the scripts that settings name. */
export function gitPlaces(top: string): string[] {
  const { entries, files } = configOf(top, true);
  const gitFolder = gitFolderOf(top);
  // Where hooks lie among the project's other files, only their own names count.
  const hooks = hookFolders(top).flatMap((dir) =>
    within(realPath(dir), top) === undefined ? [dir] : HOOKS.map((name) => join(dir, name)),
  );
  const scripts = entries.filter(([key]) => COMMAND_KEY.test(key)).flatMap(([, line]) => scriptsIn(line, top));
  return [gitFolder, sharedFolderOf(gitFolder), ...files, ...hooks, ...scripts];
}

/** The words that are surely paths, or look like a script and exist. `origin/main` and `src` are neither. */
function scriptsIn(commandLine: string, top: string): string[] {
  return commandLine.split(/[\s!;&|()"'=]+/).flatMap((word, index) => {
    const path = resolve(top, withHome(word));
    const isProgram = word.includes("/") && (index === 0 || /^(\.{1,2}|~)?\/./.test(word));
    return isProgram || (/\w[./]\w/.test(word) && existsSync(path)) ? [path] : [];
  });
}
