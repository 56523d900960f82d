import type { MarkedToken, Token } from "marked";
import { lexInline } from "./lex.ts";

/** A block longer than this is cut between two lines. */
const BLOCK_LENGTH = 2000;
/** A line longer than this is cut too. */
const LINE_LENGTH = 4000;
/** A cut stays this far from the end, where more text may still change what a line means. */
export const UNSURE_LENGTH = 200;

/** An empty heading: it fills a reopened list item or quote, and is not drawn. */
const NOTHING = "#\n";

/** Where to cut `source`, which is one unfinished block, or `undefined` while it is short enough. */
export function cutPoint(source: string, block: MarkedToken): number | undefined {
  if (source.length <= BLOCK_LENGTH) return undefined;
  const sure = source.slice(0, Math.max(source.trimEnd().length, source.length - BLOCK_LENGTH / 2) - UNSURE_LENGTH);
  const earliest = reopening(block).length + UNSURE_LENGTH;
  const items = block.type === "list" ? [...sure.matchAll(/^(?:[-*+]|\d+[.)]) /gm)] : [];
  const lastLine = sure.lastIndexOf("\n") + 1;
  // A list item drops the empty lines at its end, so they go to the next part.
  const afterText = sure.indexOf("\n", sure.slice(0, lastLine).trimEnd().length) + 1;
  const lineStart = [items.at(-1)?.index ?? 0, afterText, lastLine].find((start) => start > earliest);
  if (lineStart || source.length <= earliest + LINE_LENGTH) return lineStart;
  const hard = source.length - 2 * UNSURE_LENGTH;
  const word = block.type === "code" ? 0 : lastWordOutsideMarkup(source, hard);
  return word > earliest ? word : hard - (source.slice(0, hard).isWellFormed() ? 0 : 1);
}

function lastWordOutsideMarkup(source: string, before: number): number {
  let offset = 0;
  let found = 0;
  for (const { type, raw } of lexInline(source)) {
    const spaces = type === "text" ? [...raw.slice(0, Math.max(0, before - offset)).matchAll(/ (?=\p{L})/gu)] : [];
    const space = spaces.at(-1);
    if (space) found = offset + space.index + 1;
    offset += raw.length;
  }
  return found;
}

/** The Markdown that opens `block` again, with all that is open inside it, so that further lines continue it. */
export function reopening(block: MarkedToken): string {
  const firstLines = (count: number): string => `${block.raw.split("\n", count).join("\n")}\n`;
  switch (block.type) {
    case "code":
      return isOpenFence(block.raw) ? firstLines(1) : "";
    case "table":
      return firstLines(2);
    case "blockquote":
      return reopeningInside(block.tokens).replace(/^(?=.)/gm, "> ");
    case "list": {
      const item = block.items.at(-1);
      const number = String(Number(block.start) + block.items.length - 1);
      const marker = /^ *\S+(?: {1,4}(?! ))?/.exec(item?.raw ?? "")?.[0].replace(/\d+/, number) ?? "-";
      const bullet = marker.endsWith(" ") ? marker : `${marker} `;
      return bullet + reopeningInside(item?.tokens ?? []).replace(/\n(?=.)/g, `\n${" ".repeat(bullet.length)}`);
    }
    default:
      return "";
  }
}

function reopeningInside(children: Token[]): string {
  const last = children.findLast(({ type }) => type !== "space");
  const inner = last ? reopening(last as MarkedToken) : "";
  return inner && inner.length < BLOCK_LENGTH ? inner : NOTHING;
}

function isOpenFence(raw: string): boolean {
  const fence = /^ {0,3}(`{3,}|~{3,})/.exec(raw)?.[1];
  return fence !== undefined && !new RegExp(`\\n {0,3}${fence}+\\s*$`).test(raw);
}
