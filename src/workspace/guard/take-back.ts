import { readdirSync } from "node:fs";
import { cp, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { makePrivateDir } from "../../store/disk.ts";
import { realPath } from "../../system/files/paths.ts";
import { statOrNothing } from "../on-disk.ts";

// No mount can keep a name from being created, or a link from being removed, so these are undone afterwards.

export const MOST_LISTED = 2000;

export interface Moved {
  path: string;
  movedTo: string;
}

/** Moves those of the paths that exist into `asideDir`, unless something in them `isWanted`. */
export async function setAside(
  paths: string[],
  asideDir: string,
  isWanted: (path: string) => boolean,
): Promise<Moved[]> {
  const moved: Moved[] = [];
  for (const path of paths) {
    if (!statOrNothing(path) || isBehindLink(path) || [path, ...pathsBelow(path)].some(isWanted)) continue;
    const movedTo = await placeFor(path, asideDir);
    await cp(path, movedTo, { recursive: true, verbatimSymlinks: true, filter: isCopyable });
    await rm(path, { recursive: true, force: true });
    moved.push({ path, movedTo });
  }
  return moved;
}

/** Stores an earlier version of a file in `asideDir`. */
export async function keepAside(path: string, bytes: Buffer, asideDir: string): Promise<Moved> {
  const movedTo = await placeFor(path, asideDir);
  await writeFile(movedTo, bytes);
  return { path, movedTo };
}

async function placeFor(path: string, asideDir: string): Promise<string> {
  makePrivateDir(asideDir);
  return join(await mkdtemp(`${asideDir}/`), basename(path));
}

/** Puts a link back if it is gone and its folder is not. */
export async function relink(path: string, target: string): Promise<void> {
  if (statOrNothing(path) || isBehindLink(path) || !statOrNothing(dirname(path))) return;
  await symlink(target, path);
}

/** What a folder holds at any depth, never through a link. It stops after `MOST_LISTED`. */
export function pathsBelow(path: string): string[] {
  const found = [path];
  for (const dir of found) {
    if (found.length > MOST_LISTED) break;
    try {
      if (statOrNothing(dir)?.isDirectory()) for (const name of readdirSync(dir)) found.push(join(dir, name));
    } catch {}
  }
  return found.slice(1);
}

function isBehindLink(path: string): boolean {
  return realPath(dirname(path)) !== dirname(path);
}

function isCopyable(path: string): boolean {
  const stats = statOrNothing(path);
  return stats !== undefined && !stats.isFIFO() && !stats.isSocket();
}
