import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { realPath } from "../../system/files/paths.ts";
import { gitFolderOf, readGitFile, repositoryOf, sharedFolderOf } from "../../system/files/repository.ts";
import { submodulesOf } from "../../system/files/tracked-files.ts";
import { hookFolders, isGitFolder } from "./git-places.ts";
import { hasOption, readOptions } from "./options.ts";
import { type Reading, searchOf } from "./readers.ts";

const DIFF = `stat shortstat numstat summary name-only name-status cached staged patch no-patch unified color no-color
  word-diff color-words check quiet exit-code diff-filter= ignore-all-space ignore-space-change no-ext-diff no-textconv
  find-renames no-renames raw relative merge-base`;
const LOG = `${DIFF} oneline graph decorate no-decorate all branches tags remotes format pretty abbrev-commit date= since=
  until= after= before= author= grep= max-count= skip= reverse follow merges no-merges first-parent left-right count`;
const REFS = "list all remotes verbose show-current merged no-merged contains points-at= sort= format= color no-color";
/** Values that git takes only when they are joined to their option. */
const JOINED_VALUE = /^((diff|log|show) -[UM]\d+%?|status -u(no|all|normal))$/;
const DEEPEST_SUBMODULE = 8;

/** Subcommands that only read, with their harmless options as `readOptions` takes them. */
const SUBCOMMANDS = new Map<string, [short: string, long: string]>([
  ["status", ["sbuz", "short branch porcelain untracked-files ignored long"]],
  ["diff", ["#pswbRzMU", DIFF]],
  ["log", ["#pswin:S:G:MU", LOG]],
  ["show", ["#pswMU", LOG]],
  ["rev-list", ["#n:", LOG]],
  ["shortlog", ["sne", "all no-merges since="]],
  ["blame", ["L:wsle", "porcelain line-porcelain date="]],
  ["ls-files", ["cdmosz", "cached deleted modified others stage ignored exclude-standard error-unmatch"]],
  ["ls-tree", ["rdlt", "name-only"]],
  ["rev-parse", ["q", "abbrev-ref short verify quiet show-toplevel show-prefix git-dir is-inside-work-tree"]],
  ["merge-base", ["", "is-ancestor"]],
  ["describe", ["", "tags always long abbrev"]],
  ["check-ignore", ["vq", "verbose"]],
  ["grep", ["EFPe:ivwclLnhHIA:B:C:", "ignore-case line-number count files-with-matches name-only cached"]],
  ["branch", ["arv", REFS]],
  ["tag", ["l", REFS]],
  ["remote", ["v", "verbose"]],
]);

/** Settings by which a command that reads could start a program, fetch, or look at another folder. */
const ACTIVE_SETTING =
  /\[\s*(include\w*|pager|gpg)\b|(?:^|\])\s*(fsmonitor|external|textconv|command|clean|smudge|process|pager|promisor|partialclone|showsignature|orderfile|ignorerevsfile)\b(?!\s*=\s*false\s*$)/im;

/** Git's arguments, without the options before the subcommand that only choose a folder or switch the pager off. */
export function gitCall(args: string[]): { folders: string[]; args: string[] } {
  const folders: string[] = [];
  let at = 0;
  for (; /^(-C|-P|--no-pager|--no-optional-locks)$/.test(args[at] ?? ""); at++) {
    if (args[at] === "-C") folders.push(args[++at] ?? "");
  }
  return { folders, args: args.slice(at) };
}

/** `undefined` when it could change something. Revisions are checked as if they were paths, which does no harm. */
export function gitReading([subcommand = "", ...rest]: string[]): Reading | undefined {
  if (subcommand === "stash" && rest.join() === "list") return {};
  const spec = SUBCOMMANDS.get(subcommand);
  const args =
    spec &&
    readOptions(
      rest.filter((arg) => !JOINED_VALUE.test(`${subcommand} ${arg}`)),
      ...spec,
    );
  // Git reads its options in several passes, which need not agree on what is a value. `%G` starts gpg.
  if (!args || args.options.some(({ value = "" }) => /^-[-a-z]|%G|%\(\*?signature/i.test(value))) return undefined;
  // With an operand, these make a branch or a tag, or change a remote.
  const creates = /^(branch|tag|remote)$/.test(subcommand) && !hasOption(args, "--list", "-l");
  if (creates && args.operands.length > 0) return undefined;
  if (subcommand === "grep") return { search: wholeFolder(searchOf(args, { recurses: true, followsLinks: false })) };
  const paths = args.operands.flatMap((operand) => [operand, operand.slice(operand.lastIndexOf(":") + 1)]);
  return /^(diff|log|show|blame)$/.test(subcommand) ? { opened: paths } : { listed: paths };
}

/** Git matches the operands of a search against paths itself, so they may stand for any file. */
function wholeFolder({ search }: Reading): Reading["search"] {
  return search && { ...search, paths: [".", ...search.paths] };
}

/** Why git, started in `dir`, might do more than read the repository there. The user's own settings are trusted. */
export async function repositoryDoubt(dir: string, isInside: (real: string) => boolean): Promise<string | undefined> {
  const top = repositoryOf(dir);
  if (!top || !isInside(top) || !isGitFolder(gitFolderOf(top))) return "Its repository is not in the workspace.";
  for (let folder = dir; folder !== top; folder = dirname(folder)) {
    if (existsSync(join(folder, "HEAD"))) return "Git could take that folder for a repository of its own.";
  }
  if (/(^|\])\s*worktree\s*=/im.test(settingsOf(top)) && realPath(gitFolderOf(top)) === join(top, ".git"))
    return "This repository's git configuration names another folder.";
  return (await startsPrograms(top, 0))
    ? "This repository's git configuration makes git run other programs."
    : undefined;
}

async function startsPrograms(top: string, depth: number): Promise<boolean> {
  if (depth > DEEPEST_SUBMODULE || ACTIVE_SETTING.test(settingsOf(top))) return true;
  // `git status` brings the index up to date, which calls this hook.
  if (hookFolders(top).some((dir) => existsSync(join(dir, "post-index-change")))) return true;
  for (const name of await submodulesOf(top)) {
    if (existsSync(join(top, name, ".git")) && (await startsPrograms(join(top, name), depth + 1))) return true;
  }
  return false;
}

/** As raw text, so that no unusual way of writing a setting can hide it. */
function settingsOf(top: string): string {
  const gitFolder = gitFolderOf(top);
  return [join(sharedFolderOf(gitFolder), "config"), join(gitFolder, "config.worktree")].map(readGitFile).join("\n");
}
