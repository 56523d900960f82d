import type { MarkedToken, Token } from "marked";
import { lex } from "./lex.ts";
import type { Part } from "./stream.ts";

function leavesOf(tokens: Token[]): MarkedToken[] {
  return (tokens as MarkedToken[]).flatMap((token) => {
    if (token.type === "list") return leavesOf(token.items.flatMap((item) => item.tokens));
    if (token.type === "blockquote") return leavesOf(token.tokens);
    return token.type === "space" ? [] : [token];
  });
}

/** Joins a code block that was cut into several parts. It starts at the end of the part at index `first`. */
export function cutCode(parts: readonly Part[], first: number): string {
  let code = "";
  for (const [offset, { source, isCut }] of parts.slice(first).entries()) {
    const leaves = leavesOf(lex(source));
    const block = leaves.at(offset === 0 ? -1 : 0);
    if (block?.type !== "code") break;
    code += block.text;
    if (!isCut || block !== leaves.at(-1)) break;
    // The lexer drops the line break that ends a block.
    if (source.endsWith("\n") && !block.text.endsWith("\n")) code += "\n";
  }
  return code;
}
