import { lstatSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { readBytes } from "../files/disk.ts";
import { IgnoreRules, VERSION_CONTROL } from "../files/ignore-rules.ts";
import { realPathOfExisting } from "../files/paths.ts";
import { repositoryOf } from "../files/repository.ts";
import { decodeText, isBinary } from "../files/text-file.ts";
import { trackedIgnoredFiles } from "../files/tracked-files.ts";
import { FoundPaths } from "./found-paths.ts";
import type { FileGlob } from "./glob.ts";
import { inBatches, type Ripgrep } from "./ripgrep.ts";

export interface Selection {
  glob?: FileGlob | undefined;
  /** Ripgrep's arguments for a pattern that the files must hold. */
  holding?: string[];
}

/**
 * The files below `folder` that git would list, in git's order, as paths from it with `/` between names. Links are not
 * followed, so a search stays where it was permitted. A folder that is itself ignored is searched, since it was named.
 *
 * Ripgrep skips what it takes for ignored, which makes it fast, but `IgnoreRules` has the last word on each result.
 */
export async function filesIn(ripgrep: Ripgrep, folder: string, selection: Selection = {}): Promise<Iterable<string>> {
  const { glob, holding } = selection;
  const root = realPathOfExisting(folder);
  const rules = IgnoreRules.ofRoot(root);
  const start = `./${relative(rules.top.dir, root).replaceAll(sep, "/")}/`.replace("//", "/");
  const mode = ["--null", ...(holding ? ["--files-with-matches", ...holding] : ["--files"])];
  const skipped = VERSION_CONTROL.map((name) => `--iglob=!${name}`);
  const walk = [...mode, ...ignoring(rules, ripgrep), ...narrowing(rules, selection), ...skipped, start];

  const found = new FoundPaths(glob?.mayMatch);
  async function addTracked(): Promise<Set<string>> {
    const wanted = (await trackedIgnoredFiles(root)).filter((path) => glob?.matches(path) ?? true);
    const present = wanted.filter((path) => isOwnFile(root, path));
    if (!holding) found.add(present);
    for (const batch of inBatches(holding ? present : [])) {
      await found.read(ripgrep.run([...mode, ...batch.map((path) => `./${path}`)], root), "./");
    }
    return new Set(present);
  }

  const [, tracked] = await Promise.all([found.read(ripgrep.run(walk, rules.top.dir), start), addTracked()]);
  const isIgnored = judgeBy(rules, root);
  return (function* (): Generator<string> {
    let last: string | undefined;
    for (const path of found) {
      if (path === last || glob?.matches(path) === false) continue;
      // Ripgrep skips a binary file only when it comes across it by itself.
      const isLeftOut = tracked.has(path) ? holding && holdsBinary(join(root, path)) : isIgnored(path);
      if (!isLeftOut) yield path;
      last = path;
    }
  })();
}

/** Ripgrep's nearest reading of the rules, when it runs in the folder at their top. Later files outrank earlier ones. */
function ignoring({ top, hasBraces }: IgnoreRules, { defaultRulesFile }: Ripgrep): string[] {
  if (hasBraces) return ["--hidden", "--no-ignore", `--ignore-file=${defaultRulesFile}`];
  return [
    "--hidden",
    "--no-ignore-dot",
    "--no-ignore-global",
    "--no-ignore-messages",
    `--ignore-file=${defaultRulesFile}`,
    `--ignore-file=${top.usersFile}`,
    ...(top.ignoreCase ? ["--ignore-file-case-insensitive"] : []),
    ...(repositoryOf(top.dir) === top.dir ? [] : ["--no-require-git", "--no-ignore-parent"]),
  ];
}

/**
 * `--glob` is quicker than a type, since what it matches skips ripgrep's ignore rules. That suits only a listing, and
 * only of names that the rules are unlikely to match.
 */
function narrowing(rules: IgnoreRules, { glob, holding }: Selection): string[] {
  const name = glob?.name;
  if (!name) return [];
  const isQuick = !holding && /^[\w*.-]+\.\w+$/.test(name) && !rules.ignores(name, true);
  return isQuick ? [`--glob=${name}`] : [`--type-add=wanted:${name}`, "--type=wanted"];
}

/** Says whether a file, or a folder on the way to it from `root`, is ignored. */
function judgeBy(rules: IgnoreRules, root: string): (path: string) => boolean {
  const known = new Map<string, IgnoreRules | undefined>([["", rules]]);
  const split = (path: string): [string, string] => {
    const slash = path.lastIndexOf("/");
    return [path.slice(0, Math.max(0, slash)), path.slice(slash + 1)];
  };
  function rulesIn(folder: string): IgnoreRules | undefined {
    if (!known.has(folder)) {
      const [parent, name] = split(folder);
      const outer = rulesIn(parent);
      known.set(folder, outer?.ignores(name, true) ? undefined : outer?.enter(join(root, folder), name));
    }
    return known.get(folder);
  }
  return (path) => {
    const [folder, name] = split(path);
    return rulesIn(folder)?.ignores(name, false) ?? true;
  };
}

/** Git's index can name a link, or a path through one, which ripgrep would follow. */
function isOwnFile(root: string, path: string): boolean {
  const file = join(root, sep) + path.replaceAll("/", sep);
  try {
    return lstatSync(file).isFile() && realPathOfExisting(file) === file;
  } catch {
    return false;
  }
}

function holdsBinary(file: string): boolean {
  try {
    return isBinary(decodeText(readBytes(file) ?? Buffer.alloc(0)));
  } catch {
    return false;
  }
}
