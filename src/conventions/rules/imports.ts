import { Lexer, walkTokens } from "marked";
import { memoize } from "../memoize.ts";

const IMPORT = /(?<=^|[\s(*])@((?:\\ |[^\s`])+)/g;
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

/** What follows each `@` that starts a word outside code and comments. */
export const importsIn = memoize((markdown): readonly string[] => {
  if (markdown.search(IMPORT) === -1) return [];
  const names = passagesOf(markdown)
    .flatMap((passage) => [
      ...passage.replace(/<!--.*?(-->|$)|(?<!`)(`+)(?!`).*?(?<!`)\2(?!`)/gs, " ").matchAll(IMPORT),
    ])
    .map(([, name = ""]) => name.replaceAll("\\ ", " ").replace(/#.*/, "").replace(CLOSING_PUNCTUATION, ""));
  return [...new Set(names)].filter(Boolean);
});
