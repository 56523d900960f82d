import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { namesIn, unlessMissing, writePrivateFile } from "../../store/disk.ts";
import { digest } from "../../system/digest.ts";
import { realPath, within } from "../../system/files/paths.ts";

/**
 * The editor's storage is `ID/EXTENSION` for a workspace's first window and `ID-1/EXTENSION` to `ID-9/EXTENSION` for
 * further ones, and the ID changes when a folder is added. So a folder's history has one home, whichever is given.
 */
export interface WindowPlace {
  /** The first folder of the workspace. */
  root: string;
  /** The workspace storage that the editor gave this window. */
  storageDir: string;
  globalDir: string;
}

const FURTHER_WINDOW = /(?<=.)-[1-9]$/;
const SUFFIXES = ["", ..."123456789"].map((number) => number && `-${number}`);

function allWorkspacesDir({ storageDir }: WindowPlace): string {
  return dirname(dirname(storageDir));
}

/** The same storage as each window of its workspace is given it, the first window's first. */
function ofEachWindow(place: WindowPlace, storageDir: string): string[] {
  const [id = "", ...rest] = relative(allWorkspacesDir(place), storageDir).split(sep);
  return SUFFIXES.map((suffix) => join(allWorkspacesDir(place), id.replace(FURTHER_WINDOW, "") + suffix, ...rest));
}

function homesDir({ globalDir }: WindowPlace): string {
  return join(globalDir, "homes", "v1");
}

/** Homes are noted by relative path, so that the editor's data can be moved as a whole. */
function readHome(place: WindowPlace, name: string): string | undefined {
  const noted = unlessMissing(() => readFileSync(join(homesDir(place), name), "utf8"));
  return noted ? join(allWorkspacesDir(place), noted) : undefined;
}

function allHomes(place: WindowPlace): (string | undefined)[] {
  return namesIn(homesDir(place)).map((name) => readHome(place, name));
}

/** The storage in which this very folder has saved chats, as part of any workspace of this editor. */
export async function storageOf(place: WindowPlace): Promise<string[]> {
  const { knownFolders } = await import("../../store/moved-folders.ts");
  const root = realPath(place.root);
  return knownFolders(place.globalDir)
    .filter((known) => !known.replaced && realPath(known.root) === root)
    .map(({ stateDir }) => stateDir)
    .filter((stateDir) => within(allWorkspacesDir(place), stateDir));
}

/** The state folder of every window whose first folder is `root`, if one has been chosen. */
function knownHome(place: WindowPlace): string | undefined {
  return readHome(place, digest(realPath(place.root)));
}

export async function homeOf(place: WindowPlace): Promise<string> {
  const known = knownHome(place);
  if (known) return known;
  const name = digest(realPath(place.root));
  const [own = place.storageDir] = ofEachWindow(place, place.storageDir);
  const used = (await storageOf(place)).flatMap((dir) => ofEachWindow(place, dir).slice(0, 1));
  const taken = allHomes(place);
  // A workspace's own storage is taken when another of its folders used to be the first.
  const home = [...used, own].find((dir) => !taken.includes(dir)) ?? join(own, "folders", name);
  // Another window may have chosen meanwhile.
  const chosen = knownHome(place);
  if (chosen) return chosen;
  try {
    writePrivateFile(join(homesDir(place), name), relative(allWorkspacesDir(place), home));
  } catch {
    // The next window chooses by the same rule, and saving a chat will name the trouble with the disk.
  }
  return home;
}

/** Storage other than its home that holds something of this folder. */
export async function strayStorage(place: WindowPlace, home: string): Promise<string[]> {
  const candidates = new Set([home, ...(await storageOf(place))].flatMap((dir) => ofEachWindow(place, dir)));
  const strays = [...candidates].filter((dir) => dir !== home && existsSync(dir));
  const homes = strays.length > 0 ? allHomes(place) : [];
  return strays.filter((dir) => !homes.includes(dir));
}
