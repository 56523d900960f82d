import { Lexer, walkTokens } from "marked";
import { memoize } from "../memoize.ts";

/** Dashes and curly quotes, and the scripts and punctuation that are written without spaces. */
const UNSPACED = String.raw`\u2010-\u2027\u3000-\u9fff\uac00-\ud7af\uff00-\uffef`;
const IMPORT = new RegExp(String.raw`(?<=^|[\s(*${UNSPACED}])@((?:\\ |(?!(?<=[${UNSPACED}])@)[^\s\`])+)`, "g");
/** Where the sentence may go on after a name. A name can hold these too. */
const MAY_END = new RegExp(String.raw`(?<=\w)[${UNSPACED}]|[—–…’”、。，：；！？）」』】',;]|--`, "g");
const MOST_READINGS = 10;
const MAY_HOLD_CODE_BLOCK = /```|~~~| {4}|\t|<[a-z!]/i;
const CLOSING_PUNCTUATION = /[.,;:!?)\]*]{1,5}$/;

/** The blocks that are not code. */
function passagesOf(markdown: string): string[] {
  if (!MAY_HOLD_CODE_BLOCK.test(markdown)) return markdown.split("\n\n");
  // Only blocks are lexed, since the inline pass takes `_` and `*` in a path for emphasis.
  const passages: string[] = [];
  void walkTokens(new Lexer().blockTokens(markdown), (token) => {
    if (token.type === "table") passages.push(token.raw);
    else if (["paragraph", "text", "heading"].includes(token.type) && "text" in token) passages.push(token.text);
    else if (token.type === "html" && !/^\s*<(pre|code)\b/i.test(token.raw)) passages.push(token.raw);
  });
  return passages;
}

function readingsOf(word: string): string[] {
  const ends = [...word.matchAll(MAY_END)].slice(0, MOST_READINGS).map(({ index }) => index);
  const readings = [word.length, ...ends.reverse()].map((end) => word.slice(0, end).replace(CLOSING_PUNCTUATION, ""));
  return [...new Set(readings)].filter(Boolean);
}

/** For each `@` that starts a word outside code and comments, the names that it may stand for, the longest first. */
export const importsIn = memoize((markdown): readonly string[][] => {
  if (markdown.search(IMPORT) === -1) return [];
  const names = passagesOf(markdown)
    .flatMap((passage) => [
      ...passage.replace(/<!--.*?(-->|$)|(?<!`)(`+)(?!`).*?(?<!`)\2(?!`)/gs, " ").matchAll(IMPORT),
    ])
    .map(([, name = ""]) => name.replaceAll("\\ ", " ").replace(/#.*/, ""));
  return [...new Set(names)].map(readingsOf);
});
