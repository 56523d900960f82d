export const MOST_MENTIONS = 100;

/** An `@` that starts a word, and the next few words of its line, since a name may hold spaces. */
const MENTION = /(?<![\p{L}\p{N}_@/.-])@(?=([^\s]{1,300}(?: [^\s@]{1,100}){0,5}))/gu;
/** A line number, a possessive or punctuation, as in `a.js:12`, `a.js's` or `(a.js),`. */
const AFTER_THE_NAME = /(?::\d+(?:[-:]\d+)?|['’]s)?(?:(?![/_])[\p{P}`>])*$/u;

/** For each mention in the text, the names that it may stand for, the longest first. */
export function mentionsIn(text: string): string[][] {
  const mentions = new Map<string, string[]>();
  for (const [, following = ""] of text.matchAll(MENTION)) {
    if (mentions.size === MOST_MENTIONS) break;
    const words = following.replaceAll("\\", "/").replace(/^\.\//, "").split(" ");
    const readings = words.flatMap((_, dropped) => {
      const name = words.slice(0, words.length - dropped).join(" ");
      return [name, name.replace(AFTER_THE_NAME, "")];
    });
    mentions.set(following, [...new Set(readings)].filter(Boolean));
  }
  return [...mentions.values()];
}
