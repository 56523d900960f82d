import { Lexer, type Links, type MarkedOptions, type MarkedToken, type Token, Tokenizer } from "marked";

/** HTML is switched off, so tags are lexed as ordinary text. */
class TextTokenizer extends Tokenizer {
  override html(): undefined {}
  override tag(): undefined {}
}

function lexer(extensions?: MarkedOptions["extensions"]): Lexer {
  return new Lexer({ gfm: true, breaks: true, tokenizer: new TextTokenizer(), extensions });
}

/** `links` holds the link definitions that stand in other parts of the text. */
export function lex(source: string, links: Links = {}): MarkedToken[] {
  const instance = lexer();
  Object.assign(instance.tokens.links, links);
  return instance.lex(source) as MarkedToken[];
}

export function lexInline(source: string): Token[] {
  return lexer().inlineTokens(source);
}

export interface Outline {
  /** The last top-level block, and where it starts. */
  last?: { token: MarkedToken; start: number };
  links: Links;
}

/** Finds the blocks without looking inside their text. */
export function outline(source: string): Outline {
  const tokens: Token[] = [];
  const starts: number[] = [];
  // A token's `raw` is not always its exact source, so offsets are taken from what the lexer has left to read.
  const noteStart = (rest: string, siblings: Token[]): undefined => {
    if (siblings === tokens) starts[tokens.length] = source.length - rest.length;
  };
  const instance = lexer({ renderers: {}, childTokens: {}, block: [noteStart] });
  instance.blockTokens(source, tokens);
  const index = tokens.findLastIndex(({ type }) => type !== "space");
  const token = tokens[index] as MarkedToken | undefined;
  return { last: token && { token, start: starts[index] ?? 0 }, links: instance.tokens.links };
}
