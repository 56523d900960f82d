import { isAbsolute, sep } from "node:path";
import { Minimatch } from "minimatch";

const OPTIONS = { dot: true, nocomment: true, nonegate: true };

export interface FileGlob {
  /** Takes a path from the searched folder. */
  matches(path: string): boolean;
  /** A much quicker test, which passes all that `matches` does. */
  mayMatch?: (path: string) => boolean;
  /** A glob for the file's name alone that all matches fit, if there is one that ripgrep reads alike. */
  name?: string;
}

/**
 * A glob matches at any depth, unless it starts with `./` or is absolute, and `!` turns it round. It may name the way
 * from the project to the searched folder, which is `prefix`, but the folders above the project never count.
 */
export function fileGlob(glob: string, root: string, prefix: string): FileGlob {
  const negated = /^!(?!\()/.test(glob);
  const wanted = slashed(negated ? glob.slice(1) : glob).replace(/\/$/, "/**");
  const [start, pattern] = isAbsolute(wanted)
    ? [slashed(root).replace(/\/?$/, "/"), wanted]
    : wanted.startsWith("./")
      ? ["", wanted.slice(2)]
      : [prefix, wanted.replace(/^(?!\*\*\/)/, "**/")];
  const matcher = new Minimatch(pattern, OPTIONS);
  const name = wanted.slice(wanted.lastIndexOf("/") + 1);
  const isSimple = !negated && /^([\w.-]|\*(?!\*)|\{[\w.-]+(,[\w.-]+)+\})+$/.test(name);
  const hasChoices = /[{([\\]/.test(pattern.slice(0, -name.length));
  const folders = negated || hasChoices ? [] : pattern.split("/").slice(0, -1);
  const needed = folders.findLast((step) => /^\w[\w.-]*$/.test(step) && !start.includes(step));
  return {
    ...(needed && { mayMatch: (path) => path.includes(needed) }),
    matches: (path) => matcher.match(start + path) !== negated,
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
