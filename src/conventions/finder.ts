import { existsSync, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { messageOf } from "../fusion/util/errors.ts";
import { isVersionControl } from "../system/files/ignore-rules.ts";
import { realPath, within } from "../system/files/paths.ts";
import { repositoryOf } from "../system/files/repository.ts";
import { SecretFiles } from "../system/files/secret-files.ts";
import { decodeText, isBinary, legible } from "../system/files/text-file.ts";
import { type Header, splitHeader } from "./header.ts";
import { memoize } from "./memoize.ts";
import { isUsers, type Place, usersPlace } from "./places.ts";

const MEGABYTE = 2 ** 20;
/** Files and folders in one place. */
const MOST_ENTRIES = 2000;
/** The bytes that about 10,000 names take. */
const HUGE_FOLDER = 300_000;

const markdownOf = memoize(splitHeader);

/** Tells the user of a file that is left out. */
export type Warn = (text: string) => void;

export interface Found {
  place: Place;
  /** Absolute, with no link resolved. */
  path: string;
  /** The folder that the place's pattern starts from. */
  base: string;
  /** What the pattern's wildcards stand for: `git/commit` for `commands/git/commit.md`, or a skill's folder. */
  name: string;
  /** The path as users and models are shown it: from the working folder, or a user's from `~` if it is there. */
  source: string;
}

/** The root of the folder's repository. One that keeps the home folder's dotfiles is not the project's. */
function topOf(folder: string, home: string): string {
  const top = repositoryOf(folder);
  return top === undefined || realPath(top) === realPath(home) ? folder : top;
}

/** The folder and its parents up to `top`, outermost first. */
function foldersFrom(top: string, folder: string): string[] {
  return folder === top ? [folder] : [...foldersFrom(top, dirname(folder)), folder];
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Finds and reads the files of places, and never walks the workspace. It remembers folders, so make one for each use. */
export class Finder {
  /** The workspace's folders and their parents within a repository, outermost first. */
  readonly folders: string[];
  readonly home: string;
  readonly cwd: string;
  readonly #tops: string[];
  readonly #env: NodeJS.ProcessEnv;
  readonly #warn: Warn;
  readonly #secrets: SecretFiles;
  readonly #listings = new Map<string, Map<string, string[]>>();
  /** The real paths of the files that it has warned of. People link one file into several products' places. */
  readonly #broken = new Set<string>();

  constructor(roots: readonly [string, ...string[]], home: string, env: NodeJS.ProcessEnv, warn: Warn) {
    const chains = roots.map((root) => foldersFrom(topOf(root, home), root));
    this.folders = [...new Set(chains.flat())];
    this.home = home;
    this.cwd = roots[0];
    this.#tops = chains.flatMap((chain) => chain.slice(0, 1)).map((top) => realPath(top));
    this.#env = env;
    this.#warn = warn;
    this.#secrets = new SecretFiles(roots);
  }

  /** A place's files, in the order of their names. A project's place is looked for in each of `folders`. */
  find(place: Place, folders: readonly string[] = this.folders): Found[] {
    const [home, pattern] = isUsers(place) ? usersPlace(place, this.home, this.#env) : [undefined, place.pattern];
    const steps = pattern.split("/");
    return (home ? [home] : folders).flatMap((base) => {
      const found: Found[] = [];
      const entered = new Set<string>();
      let left = MOST_ENTRIES;
      const visit = (path: string, [step, ...rest]: string[], name: string[]): void => {
        if (left-- <= 0) return;
        if (step === undefined) {
          if (statOf(path)?.isDirectory()) return;
          found.push({ place, path, base, name: name.join("/"), source: this.sourceOf(path, place) });
          return;
        }
        if (!step.startsWith("*")) {
          for (const entry of this.#spellings(path, step)) visit(join(path, entry), rest, name);
          return;
        }
        const listing = this.#list(path);
        if (listing.size === 0 || this.#leadsOut(path, place)) return;
        const entries = [...listing.values()]
          .flat()
          .filter((entry) => !/^\.|^node_modules$/.test(entry) && !place.except?.test([...name, entry].join("/")));
        if (step !== "**") {
          for (const entry of entries.filter((each) => each.toLowerCase().endsWith(step.slice(1).toLowerCase())))
            visit(join(path, entry), rest, [...name, entry.slice(0, entry.length - step.length + 1)]);
        } else if (entered.size < entered.add(realPath(path)).size) {
          visit(path, rest, name);
          for (const entry of entries.filter((each) => statOf(join(path, each))?.isDirectory()))
            visit(join(path, entry), [step, ...rest], [...name, entry]);
        }
      };
      visit(base, steps, []);
      if (left < 0) this.#warn(`${place.pattern} has over ${MOST_ENTRIES} files and folders. The rest is left out.`);
      return found;
    });
  }

  /** Whether the file of a place without wildcards opens under the very name that the place gives it. */
  isSpelledExactly({ place, base }: Found): boolean {
    return existsSync(join(base, isUsers(place) ? usersPlace(place, this.home, this.#env)[1] : place.pattern));
  }

  /** The text, with LF line ends. A file that cannot be used gives a warning and `undefined`. */
  read(file: Pick<Found, "path" | "source" | "place">, megabytes = 1): string | undefined {
    try {
      if (this.#leadsOut(file.path, file.place)) return undefined;
      if (!isUsers(file.place) && this.#secrets.holds(file.path))
        return this.broken({ source: file.source }, "it is a secret file, or an agent's ignore file lists it");
      const stats = statOf(file.path);
      if (!stats) throw new Error("it is a link that leads nowhere");
      if (!stats.isFile()) throw new Error("it is not a regular file");
      if (stats.size > megabytes * MEGABYTE) throw new Error(`it is larger than ${megabytes} MB`);
      const decoded = decodeText(readFileSync(file.path));
      if (isBinary(decoded)) throw new Error("it is not text");
      return legible(decoded).replace(/\r\n?/g, "\n");
    } catch (error) {
      return this.broken(file, messageOf(error));
    }
  }

  /** Like `read`, for Markdown that may start with a YAML header. */
  readMarkdown(file: Pick<Found, "path" | "source" | "place">): { header: Header; body: string } | undefined {
    const text = this.read(file);
    try {
      return text === undefined ? undefined : markdownOf(text);
    } catch (error) {
      return this.broken(file, messageOf(error));
    }
  }

  /** Warns that a file is left out. `reason` ends the sentence, as in "it has no description". */
  broken({ source, path }: { source: string; path?: string }, reason: string): undefined {
    const real = path && realPath(path);
    if (real && this.#broken.has(real)) return undefined;
    if (real) this.#broken.add(real);
    this.#warn(`${source} is not loaded: ${reason.replace(/\.$/, "")}.`);
    return undefined;
  }

  sourceOf(path: string, place: Place): string {
    if (!isUsers(place)) return relative(this.cwd, path).replaceAll(sep, "/");
    const inHome = within(this.home, path);
    return inHome === undefined ? path.replaceAll(sep, "/") : `~/${inHome}`;
  }

  /** A cloned repository must not be able to send the user's other files to a model. */
  #leadsOut(path: string, place: Place): boolean {
    if (isUsers(place)) return false;
    const real = realPath(path);
    // Git's own folder is no part of the project, and its settings may hold a password.
    if (this.#tops.some((top) => within(top, real)?.split("/").some(isVersionControl) === false)) return false;
    this.broken({ source: this.sourceOf(path, place), path }, "it leads out of the workspace");
    return true;
  }

  /** How a name is spelled in a folder. In a huge one only the usual ways are tried, since listing it takes long. */
  #spellings(dir: string, name: string): string[] {
    if (this.#listings.has(dir) || (statOf(dir)?.size ?? 0) < HUGE_FOLDER)
      return this.#list(dir).get(name.toLowerCase()) ?? [];
    return [name, name.toLowerCase(), name.toUpperCase()].filter((each) => statOf(join(dir, each))).slice(0, 1);
  }

  /** A folder's names, by their lower case. */
  #list(dir: string): Map<string, string[]> {
    let listing = this.#listings.get(dir);
    if (listing) return listing;
    listing = new Map();
    this.#listings.set(dir, listing);
    try {
      for (const name of readdirSync(dir).sort())
        listing.set(name.toLowerCase(), [...(listing.get(name.toLowerCase()) ?? []), name]);
    } catch {
      // What is missing, closed or no folder holds nothing.
    }
    return listing;
  }
}
