import { lstatSync, realpathSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { IgnoreRules, VERSION_CONTROL } from "../files/ignore-rules.ts";
import { repositoryOf } from "../files/repository.ts";
import { decodeText, isBinary, readBytes } from "../files/text-file.ts";
import { trackedIgnoredFiles } from "../files/tracked-files.ts";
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
  const root = realpathSync.native(folder);
  const rules = IgnoreRules.ofRoot(root);
  const start = `./${relative(rules.top.dir, root).replaceAll(sep, "/")}/`.replace("//", "/");
  const mode = ["--null", ...(holding ? ["--files-with-matches", ...holding] : ["--files"])];
  const skipped = VERSION_CONTROL.map((name) => `--iglob=!${name}`);
  const walk = [...mode, ...ignoring(rules, ripgrep), ...skipped, ...(glob?.narrowing ?? []), start];

  async function trackedFiles(): Promise<string[]> {
    const wanted = (await trackedIgnoredFiles(root)).filter((path) => glob?.matches(path) ?? true);
    const present = wanted.filter((path) => isOwnFile(root, path));
    if (!holding) return present;
    const found: string[] = [];
    for (const batch of inBatches(present)) {
      found.push(...(await pathsFrom(ripgrep.run([...mode, ...batch.map((path) => `./${path}`)], root), "./")));
    }
    return found;
  }

  const [walked, tracked] = await Promise.all([
    pathsFrom(ripgrep.run(walk, rules.top.dir), start, glob),
    trackedFiles(),
  ]);
  const isTracked = new Set(tracked);
  const isIgnored = judgeBy(rules, root);
  return (function* (): Generator<string> {
    let last: string | undefined;
    for (const path of inOrder(walked.concat(tracked))) {
      if (path === last || glob?.matches(path) === false) continue;
      // Ripgrep skips a binary file only when it comes across it by itself.
      const isLeftOut = isTracked.has(path) ? holding && holdsBinary(join(root, path)) : isIgnored(path);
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

async function pathsFrom(output: AsyncIterable<Buffer>, start: string, glob?: FileGlob): Promise<string[]> {
  const decoder = new StringDecoder();
  const paths: string[] = [];
  let rest = "";
  for await (const chunk of output) {
    const text = rest + decoder.write(chunk);
    let from = 0;
    for (let end = text.indexOf("\0"); end >= 0; end = text.indexOf("\0", from)) {
      const path = text.slice(from + start.length, end);
      if (glob?.mayMatch?.(path) ?? true) paths.push(path);
      from = end + 1;
    }
    rest = text.slice(from);
  }
  return paths;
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
    return lstatSync(file).isFile() && realpathSync.native(file) === file;
  } catch {
    return false;
  }
}

function holdsBinary(file: string): boolean {
  try {
    return isBinary(decodeText(readBytes(file)));
  } catch {
    return false;
  }
}

/** Sorts only as far as is read: a search shows a few hundred paths of perhaps 100,000. */
function* inOrder(paths: string[]): Generator<string> {
  const pending = [paths];
  for (let part = pending.pop(); part; part = pending.pop()) {
    const pivot = part[Math.floor(Math.random() * part.length)] ?? "";
    const [before, after]: [string[], string[]] = [[], []];
    if (part.length > 256) for (const path of part) (path < pivot ? before : after).push(path);
    if (before.length === 0) yield* part.sort();
    else pending.push(after, before);
  }
}
