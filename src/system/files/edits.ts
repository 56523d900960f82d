import { checkIsWhole } from "./placeholders.ts";
import {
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
/** Each character on the left is often typed as the one on the right. */
const LOOKALIKES: [RegExp, string][] = [
  [/[\u2018-\u201b]/g, "'"],
  [/[\u201c-\u201f]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, "-"],
  [/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, " "],
];

/** Every line ends in LF. With `loosely`, lookalikes are plain and lines have no trailing blanks. */
function evenOut(original: string, lineBreak: RegExp, loosely: boolean): EvenedText {
  const plain = loosely ? LOOKALIKES.reduce((text, [from, to]) => text.replace(from, to), original) : original;
  const ending = loosely ? new RegExp(`(?:(?<![ \\t])[ \\t]+)?(?:${lineBreak.source})`, "g") : lineBreak;
  const shifts: { after: number; by: number }[] = [];
  let by = 0;
  const text = plain.replace(ending, (found: string, at: number) => {
    if (found.length > 1) shifts.push({ after: at - by, by: by + found.length - 1 });
    by += found.length - 1;
    return "\n";
  });
  return { text, origin: (place) => place + (shifts.findLast(({ after }) => after < place)?.by ?? 0) };
}

function spansOf(wanted: string, { text, origin }: EvenedText): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(wanted); at !== -1 && spans.length < 10; at = text.indexOf(wanted, at + 1)) {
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

/** A line that the edit only repeats stays as it is stored, although it may have been typed with lookalikes. */
function keepingRepeatedLines(stored: string, { oldText, newText }: Edit): string {
  const [typed, originals] = [linesOf(oldText), linesOf(stored)];
  if (typed.length !== originals.length) return newText;
  const places = Map.groupBy([...typed.keys()].reverse(), (place) => typed[place]);
  return linesOf(newText)
    .map((line) => originals[places.get(line)?.pop() ?? -1] ?? line)
    .join("");
}

/** Replaces each `oldText`, which must occur once. It may match loosely, but no character outside the match changes. */
export function applyEdits(file: TextFile, edits: Edit[]): TextFile {
  const { text, encoding } = file;
  const lineBreak = lineBreakIn(text);
  const exact = evenOut(text, lineBreak, false);
  let loose: EvenedText | undefined;
  const find = (oldText: string): Span[] => {
    const spans = spansOf(evenOut(oldText, lineBreak, false).text, exact);
    if (spans.length > 0 || encoding === "legacy") return spans;
    loose ??= evenOut(text, lineBreak, true);
    const wanted = evenOut(oldText, lineBreak, true).text;
    return wanted.trim() ? spansOf(wanted, loose) : [];
  };
  const located = edits.map((given, index) => {
    const edit = { oldText: withoutByteOrderMark(given.oldText), newText: withoutByteOrderMark(given.newText) };
    const name = edits.length > 1 ? `The oldText of edit ${index + 1}` : "oldText";
    if (edit.oldText === "") throw new Error(`${name} is empty.`);
    if (!edit.oldText.isWellFormed()) throw new Error(`${name} holds half of a character.`);
    const [span, ...others] = find(edit.oldText);
    if (encoding === "legacy") checkLegacyEdit(text, span ?? { start: 0, end: 0 }, edit);
    if (!span) throw new Error(`${name} was not found. It must match the file's text, spaces included.`);
    if (others.length > 0) {
      const lines = new Set([span, ...others].map(({ start }) => linesOf(text.slice(0, start + 1)).length));
      throw new Error(`${name} occurs more than once, at lines ${[...lines].join(", ")}. Add what surrounds it.`);
    }
    checkIsWhole(edit.oldText, edit.newText);
    const stored = text.slice(span.start, span.end).replace(lineBreak, "\n");
    return { ...span, newText: keepingRepeatedLines(stored, edit) };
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
  return { ...file, text: result };
}
