import { type Charset, charsetOf, type Mark, type Page } from "./page.ts";
import { type Change, type Hunk, isRemoval, type Line, textOf, type Weave } from "./weave.ts";

const LEGACY_ENCODINGS = [
  ...[1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 874].map((page) => `windows-${page}`),
  ...["iso-8859-2", "iso-8859-15", "koi8-r", "shift_jis", "euc-jp", "gb18030", "big5", "euc-kr"],
];
/** How many lines are tried to find which encoding a file had. */
const SAMPLE = 50;

function charsetOfLine(text: string): Charset {
  return /[\x80-\xff]/.test(text) ? charsetOf(Buffer.from(text, "latin1")) : "ascii";
}

/** Takes a line to UTF-8, if the encodings that best explain how `was` became `now` agree on it. */
function converterBetween(was: string[], now: string[]): (text: string) => string | undefined {
  const present = new Set(now.map((text) => text.trimEnd()));
  const sample = was.filter((text) => charsetOfLine(text) === "legacy").slice(0, SAMPLE);
  const tried = LEGACY_ENCODINGS.map((encoding) => {
    const decoder = new TextDecoder(encoding);
    // Outside a stream, some versions of Node read Windows-1252 as Latin-1.
    const convert = (text: string): string =>
      Buffer.from(decoder.decode(Buffer.from(text, "latin1"), { stream: true }) + decoder.decode()).toString("latin1");
    return { convert, score: sample.filter((text) => present.has(convert(text).trimEnd())).length };
  });
  const most = Math.max(1, ...tried.map(({ score }) => score));
  const best = tried.filter(({ score }) => score === most);
  return (text) => {
    const [only, ...others] = new Set(best.map(({ convert }) => convert(text)));
    return others.length === 0 ? only : undefined;
  };
}

/** When the user converts the file's encoding, the weave's lines follow. Removed ones that cannot are marked. */
export function recoded(weave: Weave, from: Charset | undefined, { lines: now, charset }: Page): Weave {
  if (charset === from || charset === "ascii") return weave;
  const convert = from === "legacy" ? converterBetween(textOf(weave), now) : undefined;
  const lines = weave.lines.map((line): Line => {
    const own = charsetOfLine(line.text);
    if (own === "ascii") return line;
    const text = own === charset ? line.text : convert?.(line.text);
    return { ...line, text: text ?? line.text, isForeign: (line.gone && text === undefined) || undefined };
  });
  return { ...weave, lines };
}

/** Whether a revert of these hunks would bring back lines in an encoding that the file no longer has. */
export function mixesEncodings(weave: Weave, hunks: readonly Hunk[]): boolean {
  const ids = new Set<number | undefined>(hunks.flatMap((hunk) => hunk.ids));
  return weave.lines.some((line) => line.isForeign && ids.has(line.removed) && isRemoval(weave, line));
}

/** A write's change of the byte order mark goes back with the last of its hunks. `weave` has `ids` as reverted. */
export function markAfterRevert({ changes }: Weave, ids: ReadonlySet<number>, mark: Mark): Mark {
  const marking = [...changes].filter(([, { marks }]) => marks);
  const standing = new Set(marking.filter(([, { decided }]) => decided?.as !== "reverted").map(([, { at }]) => at));
  return marking
    .filter(([id, { at }]) => ids.has(id) && !standing.has(at))
    .reduceRight((now, [, { marks }]) => (marks?.after === now ? marks.before : now), mark);
}

export function markAfterUndo({ changes }: Weave, ids: readonly number[], mark: Mark): Mark {
  return ids
    .map((id) => changes.get(id) as Change)
    .reduce((now, { marks }) => (marks?.before === now ? marks.after : now), mark);
}
