import { isAbsolute, sep } from "node:path";
import { Minimatch } from "minimatch";
import { spellingsOf } from "./glob-spellings.ts";

const OPTIONS = { dot: true, nocomment: true, nonegate: true };
const NEGATION = /^!(?!\()/;
/** A comma outside any brackets, or blanks between two words with a `*`. */
const SEPARATOR = /\s*,(?![^{]*\}|[^[]*\]|[^(]*\))\s*|(?<=\*\S*[^\s,])\s+(?=\S*\*)(?![^{]*\})/;

export interface FileGlob {
  /** Takes a path from the searched folder. */
  matches(path: string): boolean;
  /** A much quicker test, which passes all that `matches` does. */
  mayMatch?: (path: string) => boolean;
  /** A glob for the file's name alone that all matches fit, if there is one that ripgrep reads alike. */
  name?: string;
}

/**
 * Takes a glob or a list of them. A glob matches at any depth, unless it starts with `./` or `/`, and `!` takes files
 * out. It may name the way from the project to the searched folder, which is `prefix`, but the folders above the
 * project never count.
 */
export function fileGlob(globs: string, root: string, prefix: string): FileGlob {
  const listed = globs.trim().split(SEPARATOR).filter(Boolean);
  const readings = (some: string[]): FileGlob[] =>
    [...new Set(some)]
      .flatMap((glob) => spellingsOf(slashed(glob).replace(/\/$/, "/**")))
      .flatMap((glob) => anchorings(glob, root, prefix).map(([start, pattern]) => oneGlob(start, pattern)));
  const excepted = listed.filter((glob) => NEGATION.test(glob));
  const takenOut = readings(excepted.map((glob) => glob.slice(1)));
  // A file's name may hold a comma.
  const wanted = readings(excepted.length > 0 ? listed.filter((glob) => !excepted.includes(glob)) : [globs, ...listed]);
  const name = wanted[0]?.name;
  const fitsAny = (some: FileGlob[], path: string): boolean => some.some((glob) => glob.matches(path));
  return {
    matches: (path) => (wanted.length === 0 || fitsAny(wanted, path)) && !fitsAny(takenOut, path),
    ...(wanted.length > 0 &&
      wanted.every(({ mayMatch }) => mayMatch) && { mayMatch: (path) => wanted.some((glob) => glob.mayMatch?.(path)) }),
    ...(name && wanted.every((glob) => glob.name === name) && { name }),
  };
}

/** What to put before a path from the searched folder, and the pattern that it must then fit. */
function anchorings(glob: string, root: string, prefix: string): [start: string, pattern: string][] {
  if (glob.startsWith("./")) return [["", glob.slice(2)]];
  if (!isAbsolute(glob)) return [[prefix, glob.replace(/^(?!\*\*\/)/, "**/")]];
  // As in `.gitignore`, `/src` may also start at the project or at the searched folder.
  const starts = new Set([slashed(root).replace(/\/?$/, "/"), `/${prefix}`, "/"]);
  return [...starts].map((start) => [start, glob]);
}

function oneGlob(start: string, pattern: string): FileGlob {
  const matcher = new Minimatch(pattern, OPTIONS);
  const name = pattern.slice(pattern.lastIndexOf("/") + 1);
  const isSimple = /^([\w.-]|\*(?!\*)|\{[\w.-]+(,[\w.-]+)+\})+$/.test(name);
  const hasChoices = /[{([\\]/.test(pattern.slice(0, -name.length));
  const folders = hasChoices ? [] : pattern.split("/").slice(0, -1);
  const needed = folders.findLast((step) => /^\w[\w.-]*$/.test(step) && !start.includes(step));
  return {
    ...(needed && { mayMatch: (path) => path.includes(needed) }),
    matches: (path) => matcher.match(start + path),
    ...(isSimple && { name }),
  };
}

/** Leaves out the files and folders that any of these globs matches, from the searched folder on. */
export function allBut(globs: string[]): FileGlob {
  const matchers = globs.map((glob) => new Minimatch(`${glob.replace(/\/$/, "")}{,/**}`, OPTIONS));
  return { matches: (path) => !matchers.some((matcher) => matcher.match(path)) };
}

function slashed(path: string): string {
  return path.replaceAll(sep, "/");
}
