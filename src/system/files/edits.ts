import { keepingCommonText } from "./common-text.ts";
import { withoutLookalikes } from "./lookalikes.ts";
import { nearestText } from "./nearest.ts";
import { checkIsWhole } from "./placeholders.ts";
import {
  legible,
  lineBreakIn,
  linesOf,
  type TextFile,
  usualLineEnding,
  withLineEndingsOf,
  withoutByteOrderMark,
} from "./text-file.ts";

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll?: boolean | undefined;
}

interface Span {
  start: number;
  end: number;
}

/** A text with some differences evened out. `origin` gives, for a place in it, the place in the original. */
interface EvenedText {
  text: string;
  origin(place: number): number;
}

const NOT_ASCII = /\P{ASCII}/u;
const MOST_PLACES = 10;

/** Every line ends in LF. With `loosely`, lookalikes are plain and lines have no trailing blanks. */
function evenOut(original: string, lineBreak: RegExp, loosely: boolean): EvenedText {
  const plain = loosely ? withoutLookalikes(original) : original;
  const ending = loosely ? new RegExp(`(?:(?<![ \\t])[ \\t]+)?(?:${lineBreak.source})`, "g") : lineBreak;
  const shifts: { after: number; by: number }[] = [];
  let by = 0;
  const text = plain.replace(ending, (found: string, at: number) => {
    if (found.length > 1) shifts.push({ after: at - by, by: by + found.length - 1 });
    by += found.length - 1;
    return "\n";
  });
  const origin = (place: number): number => {
    let [low, high] = [0, shifts.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((shifts[middle]?.after ?? place) < place) low = middle + 1;
      else high = middle;
    }
    return place + (shifts[low - 1]?.by ?? 0);
  };
  return { text, origin };
}

/** With `all`, every match that overlaps no earlier one. Without, the first few, since any second one is ambiguous. */
function spansOf(wanted: string, { text, origin }: EvenedText, all: boolean): Span[] {
  const [step, most] = all ? [wanted.length, Number.POSITIVE_INFINITY] : [1, MOST_PLACES];
  const spans: Span[] = [];
  for (let at = text.indexOf(wanted); at !== -1 && spans.length < most; at = text.indexOf(wanted, at + step)) {
    spans.push({ start: origin(at), end: origin(at + wanted.length) });
  }
  return spans;
}

/** In GBK and Shift JIS, the second byte of a character can look like an ASCII letter. */
function checkLegacyEdit(text: string, { start }: Span, { oldText, newText }: Edit): void {
  const splitsCharacter = NOT_ASCII.test(text.charAt(start - 1)) && /^[0-9@-~]/.test(oldText);
  if (!splitsCharacter && !NOT_ASCII.test(oldText + newText)) return;
  throw new Error(
    "This file is not UTF-8, so oldText must match exactly, start at a word, and be ASCII, like newText.",
  );
}

/** Replaces each `oldText`, which must occur once unless `replaceAll`. It may match loosely, but nothing else changes. */
export function applyEdits(file: TextFile, edits: Edit[], { mayQuote = true } = {}): TextFile & { replaced: number } {
  const { text, encoding } = file;
  const lineBreak = lineBreakIn(text);
  const exact = evenOut(text, lineBreak, false);
  let loose: EvenedText | undefined;
  const find = (oldText: string, all = false): Span[] => {
    const spans = spansOf(evenOut(oldText, lineBreak, false).text, exact, all);
    if (spans.length > 0 || encoding === "legacy") return spans;
    loose ??= evenOut(text, lineBreak, true);
    const wanted = evenOut(oldText, lineBreak, true).text;
    return wanted.trim() ? spansOf(wanted, loose, all) : [];
  };
  const located = edits.flatMap((given, index) => {
    const edit = { oldText: withoutByteOrderMark(given.oldText), newText: withoutByteOrderMark(given.newText) };
    const name = edits.length > 1 ? `The oldText of edit ${index + 1}` : "oldText";
    if (edit.oldText === "") throw new Error(`${name} is empty.`);
    if (!edit.oldText.isWellFormed()) throw new Error(`${name} holds half of a character.`);
    const spans = find(edit.oldText, given.replaceAll);
    const untouched = edits.length > 1 ? ", so no edit was made" : "";
    if (encoding === "legacy")
      for (const span of spans[0] ? spans : [{ start: 0, end: 0 }]) checkLegacyEdit(text, span, edit);
    if (spans.length === 0) {
      const advice = (mayQuote && nearestText(legible(file), edit.oldText)) || "Read the file again.";
      throw new Error(`${name} was not found${untouched}. ${advice}`);
    }
    if (spans.length === 1 || given.replaceAll) {
      checkIsWhole(edit.oldText, edit.newText);
      const withLf = (part: string): string => part.replace(lineBreak, "\n");
      return spans.map(({ start, end }) => {
        const [stored, typed] = [withLf(text.slice(start, end)), withLf(edit.oldText)];
        return {
          start,
          end,
          newText: stored === typed ? edit.newText : keepingCommonText(stored, typed, withLf(edit.newText)),
        };
      });
    }
    const lines = [...new Set(spans.map(({ start }) => linesOf(text.slice(0, start + 1)).length))].join(", ");
    const more = spans.length === MOST_PLACES ? ", …" : "";
    throw new Error(
      `${name} occurs more than once, at lines ${lines}${more}${untouched}. Add what surrounds it, or set replaceAll.`,
    );
  });

  const usual = usualLineEnding(text);
  let result = "";
  let done = 0;
  for (const { start, end, newText } of located.sort((a, b) => a.start - b.start)) {
    if (start < done) throw new Error("Two edits overlap. Make them one.");
    result += text.slice(done, start) + withLineEndingsOf(text.slice(start, end), newText, usual);
    done = end;
  }
  result += text.slice(done);
  if (result === text) throw new Error("The edit changes nothing.");
  return { ...file, text: result, replaced: located.length };
}
