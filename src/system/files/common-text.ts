import { matchesBetween } from "../line-diff.ts";
import { withoutLookalikes } from "./lookalikes.ts";

/** A line break with the blanks before it, a word, a word's ending such as `'s`, or any other character. */
const PIECE = /(?:(?<![ \t])[ \t]+)?\n|(?:(?<=\p{L})'(?=\p{L}))?[[\p{L}\p{N}_]--\p{Ideographic}]+|./gsv;
const WORD = /[\p{L}\p{N}]/u;
/** Fewer signs in a row than this are in both texts by chance. */
const FEWEST_SIGNS = 3;

/** For each place in the new text that repeats the old, the place there. */
type Sources = Map<number, number>;

/** Texts that match loosely have as many pieces. */
function piecesOf(text: string): string[] {
  return [...withoutLookalikes(text).matchAll(PIECE)].map(({ 0: { length }, index }) =>
    text.slice(index, index + length),
  );
}

function linesIn(pieces: string[]): { text: string; places: number[] }[] {
  const lines = [{ text: "", places: [] as number[] }];
  for (const [place, piece] of pieces.entries()) {
    const line = lines.at(-1) as (typeof lines)[number];
    line.places.push(place);
    if (piece.endsWith("\n")) lines.push({ text: "", places: [] });
    else line.text += piece;
  }
  return lines;
}

/** The pieces of whole lines that stay or move. */
function repeatedLines(before: string[], after: string[]): Sources {
  const [old, fresh] = [linesIn(before), linesIn(after)];
  const pairs = matchesBetween(
    fresh.map(({ text }) => text),
    old.map(({ text }) => text),
  );
  const staying = new Set(pairs.values());
  const moving = Map.groupBy(old.filter((_, at) => !staying.has(at)).reverse(), ({ text }) => text);
  const sources: Sources = new Map();
  for (const [at, { text, places }] of fresh.entries()) {
    const source = old[pairs.get(at) ?? -1] ?? moving.get(text)?.pop();
    for (const [column, place] of places.entries()) {
      const from = source?.places[column] ?? -1;
      if (before[from] === after[place]) sources.set(place, from);
    }
  }
  return sources;
}

/** Adds the stretches that the other lines have in common. A lone quote or dash may well be another one. */
function addRepeatedStretches(before: string[], after: string[], sources: Sources): void {
  const used = new Set(sources.values());
  const old = [...before.entries()].filter(([place]) => !used.has(place));
  const fresh = [...after.entries()].filter(([place]) => !sources.has(place));
  const pairs = matchesBetween(
    fresh.map(([, piece]) => piece),
    old.map(([, piece]) => piece),
  );
  const stretches = Map.groupBy(pairs, ([to, from], count) => `${to - count} ${from - count}`);
  for (const stretch of stretches.values()) {
    const isAnchor = ([to, from]: [number, number]): boolean =>
      WORD.test(fresh[to]?.[1] ?? "") || to + from === 0 || (to === fresh.length - 1 && from === old.length - 1);
    if (stretch.length < FEWEST_SIGNS && !stretch.some(isAnchor)) continue;
    for (const [to, from] of stretch) sources.set(fresh[to]?.[0] ?? -1, old[from]?.[0] ?? -1);
  }
}

/** Trailing blanks stay with the text before them, also where new lines follow it. */
function attachLineBreaks(before: string[], after: string[], sources: Sources): void {
  const owners = new Map([...sources].map(([place, from]) => [from, place]));
  for (const [place, piece] of after.entries()) {
    const from = (sources.get(place - 1) ?? Number.NaN) + 1;
    if (!piece.endsWith("\n") || sources.has(place) || before[from] !== piece) continue;
    sources.delete(owners.get(from) ?? -1);
    sources.set(place, from);
  }
}

/** The places of curly quotes whose partner goes. What is typed like one of those is more likely a string's own quote. */
function widowedQuotes(stored: string[], kept: Set<number>): Set<number> {
  const open: Record<string, number[]> = { "”": [], "’": [] };
  const widowed = new Set<number>();
  for (const [place, piece] of stored.entries()) {
    if (piece === "“" || piece === "‘") open[piece === "“" ? "”" : "’"]?.push(place);
    const partner = piece === "”" || piece === "’" ? open[piece]?.pop() : undefined;
    if (partner !== undefined && kept.has(partner) !== kept.has(place)) widowed.add(partner).add(place);
  }
  return widowed;
}

/**
 * `newText`, with the characters of `stored` in all that it has in common with `oldText`, which matches `stored`
 * loosely. The lines of all three end in LF.
 */
export function keepingCommonText(stored: string, oldText: string, newText: string): string {
  const [own, before, after] = [piecesOf(stored), piecesOf(oldText), piecesOf(newText)];
  if (own.length !== before.length) return newText;
  const sources = repeatedLines(before, after);
  addRepeatedStretches(before, after, sources);
  attachLineBreaks(before, after, sources);
  const widowed = widowedQuotes(own, new Set(sources.values()));
  return after
    .map((piece, place) => {
      const from = sources.get(place) ?? -1;
      return widowed.has(from) ? piece : (own[from] ?? piece);
    })
    .join("");
}
