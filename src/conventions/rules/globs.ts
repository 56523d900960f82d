import ignore from "ignore";
import { braceExpand } from "minimatch";
import { spellingsOf } from "../../system/search/glob-spellings.ts";
import { memoize } from "../memoize.ts";

/** What the braces of all of a rule's globs may stand for. */
const MOST_ALTERNATIVES = 2000;
const ALL_BUT = /!\([^()]*\)/g;

type Matcher = (path: string) => boolean;

function anyOf(globs: string[], braceExpandMax: number): Matcher {
  const patterns = globs
    .map((glob) => glob.replace(/\\(?=[\w*])/g, "/").replace(/^\.\//, "/"))
    .flatMap(spellingsOf)
    .flatMap((glob) => braceExpand(glob, { braceExpandMax }));
  const compiled = ignore({ allowRelativePaths: true }).add([...new Set(patterns)]);
  return (path) => compiled.ignores(path);
}

/**
 * Takes a glob a line. As in `.gitignore`, with braces and groups: `*.ts` fits at any depth, a folder covers all in it,
 * and `!` takes files out.
 */
export const matcherOf = memoize((lines): Matcher => {
  const globs = lines.split("\n");
  const most = Math.ceil(MOST_ALTERNATIVES / globs.length);
  const compiled = (some: string[]): Matcher => {
    const plain = anyOf(
      some.filter((glob) => !glob.includes("!(")),
      most,
    );
    const negating = some
      .filter((glob) => glob.includes("!("))
      .map((glob): Matcher => {
        const [all, but] = [anyOf([glob.replace(ALL_BUT, "*")], most), anyOf([glob.replaceAll("!(", "@(")], most)];
        return (path) => all(path) && !but(path);
      });
    return (path) => plain(path) || negating.some((fits) => fits(path));
  };
  const excepted = globs.filter((glob) => /^!(?!\([^()]*\))/.test(glob));
  const wanted = globs.filter((glob) => !excepted.includes(glob));
  const [fitting, takenOut] = [compiled(wanted), compiled(excepted.map((glob) => glob.slice(1)))];
  return (path) => (wanted.length === 0 || fitting(path)) && !takenOut(path);
});
