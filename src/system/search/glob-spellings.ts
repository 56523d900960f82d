const GROUP = /([@+?*!])\(([^()]*)\)|\(([^()|]*\|[^()]*)\)/g;
const BRACKET = /(?<!\\)[[\]]/g;

/** Groups such as `@(ts|tsx)` become braces, and braces lose their spaces. A group that may repeat is taken once. */
function withPlainBraces(glob: string): string {
  return glob
    .replace(GROUP, (group, sign = "@", signed, bare) =>
      sign === "!" ? group : `{${(signed ?? bare).replaceAll("|", ",")}${"?*".includes(sign) ? "," : ""}}`,
    )
    .replace(/\{([^{}]*)\}/g, (_, inner: string) => {
      const choices = inner.split(",").map((choice) => choice.trim());
      return choices.length > 1 ? `{${choices.join()}}` : choices.join();
    });
}

/**
 * The glob, and what else it may mean. Parentheses and braces are in folders' names too, and `app/[id]` is more often
 * a folder's name than a choice of letters.
 */
export function spellingsOf(glob: string): string[] {
  const literal = (part: string): string => part.replace(BRACKET, "\\$&");
  const spellings = [glob, withPlainBraces(glob)].flatMap((each) => [
    each,
    literal(each),
    each.replace(/^.*\//, literal),
  ]);
  return [...new Set(spellings)];
}
