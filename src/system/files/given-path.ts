import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { withoutLookalikes } from "./lookalikes.ts";

/** A path as models write it: relative, absolute, from `~`, a `file:` URL, or on Windows in Git Bash's form. */
export function resolveGiven(path: string, cwd: string): string {
  const native = sep === "/" ? path : path.replace(/^\/([a-z])(\/|$)/i, "$1:/");
  const whole = path.startsWith("file://")
    ? fileURLToPath(path)
    : resolve(cwd, native.replace(/^~(?=$|[\\/])/, homedir));
  if (isOnOtherHost(whole, cwd)) throw new Error(`${path} is on another machine. Only a mapped drive can reach it.`);
  return asOnDisk(whole);
}

/** Windows signs in to the host of a network path as soon as the path is looked at, before anyone could be asked. */
export function isOnOtherHost(path: string, cwd: string): boolean {
  const hostOf = (each: string): string | undefined =>
    /^\\\\(?:[?.]\\UNC\\)?([^\\?.][^\\]*)/i.exec(each)?.[1]?.toLowerCase();
  return hostOf(path) !== undefined && hostOf(path) !== hostOf(cwd);
}

/** Where a name does not exist and exactly one looks the same, as with a no-break space, that one is meant. */
function asOnDisk(path: string): string {
  if (existsSync(path) || dirname(path) === path) return path;
  const [folder, name] = [asOnDisk(dirname(path)), basename(path)];
  const plain = (text: string): string => withoutLookalikes(text.normalize());
  const wanted = plain(name);
  const [alike = name, ...others] = namesIn(folder).filter((each) => plain(each) === wanted);
  return join(folder, others.length === 0 ? alike : name);
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
