import { existsSync, lstatSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { within } from "../files/paths.ts";
import type { Layout } from "./confinement.ts";

interface Mount {
  path: string;
  kind: "writable" | "readOnly" | "hidden" | "temporary" | "alias";
}

export interface OwnFiles {
  /** Stands in for `/tmp` and `/var/tmp`. */
  tmp: string;
  /** Stands in for every hidden file. */
  mask: string;
}

const TEMPORARY = ["/tmp", "/var/tmp"];
/** Services keep their sockets here. */
const RUNTIME = "/run";

/** Bubblewrap's arguments for a layout. Nothing is mounted on a path that does not exist, which would create it. */
export function mountArguments(layout: Layout, own: OwnFiles): string[] {
  const mounts = mountsOf(layout);
  const args = ["--ro-bind", "/", "/", "--dev-bind", "/dev", "/dev"];
  const emptied: string[] = [];
  for (const { path, kind } of mounts) {
    if (kind === "temporary") args.push("--bind", own.tmp, path);
    else if (kind === "alias") args.push(...alias(path, own));
    else if (kind === "readOnly") args.push("--ro-bind-try", path, path);
    else if (kind === "writable") args.push(...writable(path, mounts));
    else if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) args.push("--ro-bind", own.mask, path);
    else {
      args.push("--tmpfs", path);
      emptied.push(path);
    }
  }
  return [...args, ...emptied.flatMap((path) => ["--remount-ro", path])];
}

/**
 * A mount point cannot be renamed, so the folders above a protected path get a mount each. Mounting `dir` again buries
 * those: they still hold, and moving a file between the folders remains a rename within one file system.
 */
function writable(dir: string, mounts: Mount[]): string[] {
  const pinned = new Set<string>();
  for (const { path } of mounts) {
    for (let above = dirname(path); within(dir, above); above = dirname(above)) pinned.add(above);
  }
  const bind = ["--bind", dir, dir];
  const pins = [...pinned].sort().flatMap((path) => ["--ro-bind-try", path, path]);
  return pins.length > 0 ? [...bind, ...pins, ...bind] : bind;
}

/** A link directly in the temporary folder is still there from the last command. */
function alias(path: string, own: OwnFiles): string[] {
  const isThere =
    TEMPORARY.includes(dirname(path)) && lstatSync(join(own.tmp, basename(path)), { throwIfNoEntry: false });
  return isThere ? [] : existing([path]).flatMap((target) => ["--symlink", target, path]);
}

/** Outermost first, without those that would change nothing. */
function mountsOf({ writable, readOnly, hidden, aliases = [] }: Layout): Mount[] {
  const of = (kind: Mount["kind"], paths: string[]): Mount[] => paths.map((path) => ({ path, kind }));
  const wanted = [
    ...of("temporary", existing(TEMPORARY)),
    ...of("writable", writable),
    ...of("readOnly", readOnly),
    ...of("alias", aliases),
    ...of("hidden", existing([RUNTIME, ...hidden, ...socketsOfHost()])),
  ].sort((a, b) => a.path.length - b.path.length);
  const kinds = new Map<string, Mount["kind"]>([["/", "readOnly"]]);
  for (const { path, kind } of wanted) {
    let above = path;
    while (!kinds.has(above)) above = dirname(above);
    const around = kinds.get(above);
    if (around === kind || (around === "temporary" && kind === "hidden")) continue;
    if (kind === "alias" && around !== "temporary" && around !== "hidden") continue;
    // Commands write in the temporary folder, where they could swap a plain folder on the way for a link.
    if (around === "temporary") kinds.set(join(above, path.slice(above.length).split("/")[1] ?? ""), "hidden");
    kinds.set(path, kind);
  }
  return [...kinds].slice(1).map(([path, kind]) => ({ path, kind }));
}

/** A read-only mount does not keep a program from connecting to a socket in it. */
function socketsOfHost(): string[] {
  const listening = /^\S+ \S+ \S+ \S+ \S+ 01 +\d+ (\/.*)$/gm;
  return [...readFileSync("/proc/net/unix", "utf8").matchAll(listening)].map(([, path = ""]) => path);
}

/** The programs on the PATH that would go with `/tmp` and `/run`, where version managers and Nix keep some. */
export function displacedPrograms(path = ""): string[] {
  const isDisplaced = (dir: string): boolean => [...TEMPORARY, RUNTIME].some((top) => dirname(dir).startsWith(top));
  const folders = path.split(delimiter).filter((dir) => isAbsolute(dir) && isDisplaced(dir) && existsSync(dir));
  return folders.map((dir) => (basename(dir) === "bin" && isDisplaced(dirname(dir)) ? dirname(dir) : dir));
}

/** Those of the paths that exist, with links resolved. */
export function existing(paths: string[]): string[] {
  return [...new Set(paths)].flatMap((path) => {
    try {
      return existsSync(path) ? [realpathSync.native(path)] : [];
    } catch {
      return [];
    }
  });
}
