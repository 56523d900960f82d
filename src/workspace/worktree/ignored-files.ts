import { constants, copyFileSync, existsSync, mkdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import ignore from "ignore";
import { namesIn } from "../../store/disk.ts";
import type { Work } from "../../store/work.ts";
import { isCredential } from "../../system/files/credentials.ts";
import { askGit } from "../../system/files/git.ts";
import { isVersionControl } from "../../system/files/ignore-rules.ts";
import { childName } from "../../system/files/names.ts";
import { realPath, within } from "../../system/files/paths.ts";
import { AGENT_IGNORE_FILES } from "../../system/files/secret-files.ts";
import { decodeText, linesOf } from "../../system/files/text-file.ts";
import { isBuildName, isBuildOutput } from "../guard/build-output.ts";
import { statOrNothing } from "../on-disk.ts";

/** The text of a file that the user wrote, in whatever encoding. `undefined` if there is none. */
export function readUsersFile(path: string): string | undefined {
  return statOrNothing(realPath(path))?.isFile() ? decodeText(readFileSync(path)).text : undefined;
}

/** No snapshot holds a credential file, but without one that git tracks, the copy of `top` would seem to have deleted it. */
export async function trackedCredentials(top: string, ignored: string[]): Promise<string[]> {
  const names = ignored.filter((name) => isCredential(join(top, name)));
  return (names.length > 0 && (await askGit(top, ["--literal-pathspecs", "ls-files", "-z", "--", ...names]))) || [];
}

/** Those among and below `ignored` that the `.worktreeinclude` in `base`, a folder of `top`, names. */
export function* includedAmong(top: string, base: string, ignored: string[]): Work<string[]> {
  const text = readUsersFile(join(top, base, ".worktreeinclude"));
  if (!text) return [];
  const rules = ignore({ allowRelativePaths: true }).add(linesOf(text).map((line) => line.replace(/[\r\n]+$/, "")));
  const found: string[] = [];
  const queue = [...ignored];
  for (const name of queue) {
    const own = within(join(top, base), join(top, name));
    const stats = statOrNothing(join(top, name));
    if (!own || !stats || isVersionControl(basename(name))) continue;
    if (!stats.isDirectory()) {
      if (rules.ignores(own)) found.push(name);
      // A pattern such as `.env` is not meant for the files of dependencies.
    } else if (!isBuildName(basename(name)) || text.includes(basename(name)) || rules.ignores(`${own}/`)) {
      for (const child of namesIn(join(top, name))) queue.push(childName(name, child));
    }
    yield;
  }
  return found;
}

/** The files among and below `names` that lie among or below `ignored`, without build folders. */
export function* ignoredAmong(top: string, names: string[], ignored: string[]): Work<string[]> {
  const all = new Set(ignored);
  const isIgnored = (name: string): boolean => all.has(name) || (name !== dirname(name) && isIgnored(dirname(name)));
  const found: string[] = [];
  const queue = names.filter(isIgnored);
  for (const name of queue) {
    if (!statOrNothing(join(top, name))?.isDirectory()) found.push(name);
    else
      for (const child of namesIn(join(top, name)))
        if (!isBuildOutput(join(top, name, child), true) && !isVersionControl(child))
          queue.push(childName(name, child));
    yield;
  }
  return found;
}

/** Copies those of the named files and links that `to` lacks. Nothing is written through a link, or read without `follow`. */
export function* copyNamed(from: string, to: string, names: string[], follow = false): Work {
  for (const name of names) {
    const [source, target] = [follow ? realPath(join(from, name)) : join(from, name), join(to, name)];
    const stats = statOrNothing(source);
    const isDirect = [source, target].every((path) => realPath(dirname(path)) === dirname(path));
    if (!isDirect || !within(to, target) || statOrNothing(target) || !(stats?.isFile() || stats?.isSymbolicLink()))
      continue;
    mkdirSync(dirname(target), { recursive: true });
    if (stats.isFile()) copyFileSync(source, target, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
    else symlinkSync(readlinkSync(source), target);
    yield;
  }
}

/**
 * Copies the agent ignore files among `ignored`, and every ignore file on the way to those and to the `carried` files,
 * so that what is secret or ignored in `from` is so in `to`. A link to one might lead nowhere from there.
 */
export function* copyIgnoreFiles(from: string, to: string, ignored: string[], carried: string[]): Work {
  const lists = ignored.filter((name) => AGENT_IGNORE_FILES.includes(basename(name)));
  const dirs = new Set([...lists, ...carried].map(dirname));
  for (const dir of dirs) dirs.add(dirname(dir));
  const names = [...dirs].flatMap((dir) => [...AGENT_IGNORE_FILES, ".gitignore"].map((name) => join(dir, name)));
  const present = names.filter((name) => existsSync(join(from, name)));
  yield* copyNamed(from, to, present, true);
}

/** The files among and below `uncovered` that were written in the worktree, are no build output, and exist only there. */
export function* writtenAmong(worktree: string, folder: string, uncovered: string[], since: number): Work<string[]> {
  const found: string[] = [];
  const queue = [...uncovered];
  for (const [place, name] of queue.entries()) {
    const path = join(worktree, name);
    const stats = statOrNothing(path);
    if (!stats || isBuildOutput(path, place >= uncovered.length)) continue;
    if (stats.isDirectory()) for (const child of namesIn(path)) queue.push(childName(name, child));
    else if (stats.isFile() && stats.ctimeMs > since && !hasSameBytes(path, join(folder, name))) found.push(name);
    yield;
  }
  return found;
}

function hasSameBytes(a: string, b: string): boolean {
  try {
    return statOrNothing(a)?.size === statOrNothing(b)?.size && readFileSync(a).equals(readFileSync(b));
  } catch {
    return false;
  }
}
