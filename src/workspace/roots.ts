import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

const MAX_LINKS = 40;

/** Where a path leads, as the system would follow it: through links, dangling ones too, to a file that need not exist. */
export function realPath(path: string, budget = { links: MAX_LINKS }): string {
  try {
    return realpathSync.native(path);
  } catch {
    if (dirname(path) === path) return path;
  }
  const here = join(realPath(dirname(path), budget), basename(path));
  try {
    const target = readlinkSync(here);
    return budget.links-- > 0 ? realPath(under(dirname(here), target), budget) : here;
  } catch {
    return here;
  }
}

/** Like `resolve`, but leaves `..` alone, since after a link it leads to the parent of the link's target. */
export function under(dir: string, path: string): string {
  return isAbsolute(path) ? path : dir + sep + path;
}

/** The path from `dir` with `/` separators, empty for `dir` itself, or `undefined` if it lies outside. */
export function within(dir: string, path: string): string | undefined {
  const steps = relative(dir, path).replaceAll(sep, "/");
  return steps === ".." || steps.startsWith("../") || isAbsolute(steps) ? undefined : steps;
}

/** The workspace's folders, and the names that files in them go by. */
export class Roots {
  readonly working: string;
  /** With links resolved. */
  readonly all: string[];

  constructor(roots: readonly [string, ...string[]]) {
    this.working = realPath(resolve(roots[0]));
    this.all = [...new Set(roots.map((root) => realPath(resolve(root))))];
  }

  /** The name of a path whose links are already resolved. */
  nameOf(real: string): string {
    return within(this.working, real) ?? real.replaceAll(sep, "/");
  }

  /** The innermost root that holds this resolved path, and the steps from there. */
  locate(real: string): { root: string; steps: string[] } | undefined {
    const [root] = this.all.filter((dir) => within(dir, real) !== undefined).sort((a, b) => b.length - a.length);
    return root === undefined ? undefined : { root, steps: relative(root, real).split(sep).filter(Boolean) };
  }

  absolute(name: string): string {
    return resolve(this.working, name);
  }
}
