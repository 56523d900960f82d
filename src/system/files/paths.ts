import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";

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
