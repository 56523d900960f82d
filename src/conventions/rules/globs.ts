import ignore from "ignore";
import { braceExpand } from "minimatch";
import { memoize } from "../memoize.ts";

/** What the braces of all of a rule's globs may stand for. */
const MOST_ALTERNATIVES = 2000;
const GROUP = /([@+?*!])\(([^()]*)\)|\(([^()|]*\|[^()]*)\)/g;
const ALL_BUT = /!\([^()]*\)/g;

type Matcher = (path: string) => boolean;

/** Groups such as `@(ts|tsx)` become braces, and braces lose their spaces. A group that may repeat is taken once. */
function withPlainBraces(glob: string): string {
  return glob
    .replace(
      GROUP,
      (_, sign = "@", signed, bare) => `{${(signed ?? bare).replaceAll("|", ",")}${"?*".includes(sign) ? "," : ""}}`,
    )
    .replace(/\{([^{}]*)\}/g, (_, inner: string) => {
      const choices = inner.split(",").map((choice) => choice.trim());
      return choices.length > 1 ? `{${choices.join()}}` : choices.join();
    });
}

function anyOf(globs: string[], braceExpandMax: number): Matcher {
  const patterns = globs
    .map((glob) => glob.replace(/\\(?=[\w*])/g, "/").replace(/^\.\//, "/"))
    // Parentheses and braces are in folders' names too.
    .flatMap((glob) => [...new Set([glob, withPlainBraces(glob)])])
    .flatMap((glob) => braceExpand(glob, { braceExpandMax }))
    // `app/[id]` is more often a folder's name than a choice of letters.
    .flatMap((glob) => [glob, glob.replace(/(?<!\\)[[\]]/g, "\\$&")]);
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
