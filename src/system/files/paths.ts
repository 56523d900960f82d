import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep, win32 } from "node:path";

const MAX_LINKS = 40;

/**
 * Windows resolves a mapped drive to its `\\server\share`, which VS Code refuses to open, so the drive's letter is put
 * back. `resolver` is Node's pair: the plain one follows only links, and the native one also gives the true spelling.
 */
export function realPathOfExisting(
  path: string,
  resolver: ((path: string) => string) & { native(path: string): string } = realpathSync,
): string {
  const real = resolver.native(path);
  if (!real.startsWith("\\\\")) return real;
  const drive = win32.parse(resolver(path)).root.toUpperCase();
  if (!/^[A-Z]:/.test(drive)) return real;
  const steps = win32.relative(resolver.native(drive), real);
  return steps.split("\\")[0] === ".." || win32.isAbsolute(steps) ? real : win32.join(drive, steps);
}

/** Where a path leads, as the system would follow it: through links, dangling ones too, to a file that need not exist. */
export function realPath(path: string, budget = { links: MAX_LINKS }): string {
  try {
    return realPathOfExisting(path);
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
