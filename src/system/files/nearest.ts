import { linesOf } from "./text-file.ts";

const LEAST_SHARED = 0.5;
const MOST_LINES = 20;
const LINES_BEFORE_DIFFERENCE = 3;
const LONGEST_LINE = 300;
/** Searching a longer text would keep the host busy for too long. */
const LONGEST_TEXT = 4_000_000;

const wordsOf = (text: string): string[] => text.match(/\p{Lu}?\p{Ll}+|\p{Lu}+|\d+|\S/gu) ?? [];
const bareLines = (text: string): string[] => linesOf(text).map((line) => line.replace(/\r?\n$|\r$/, ""));

/** The first of the run of `length` lines that has most words in common with `wanted`, and fewest others. */
function startOfNearest(lines: string[], wanted: string[], length: number): number | undefined {
  const missing = new Map<string, number>();
  for (const word of wanted) missing.set(word, (missing.get(word) ?? 0) + 1);
  let [shared, size] = [0, 0];
  const count = (line: string, step: 1 | -1): void => {
    for (const word of wordsOf(line)) {
      size += step;
      const lacks = missing.get(word);
      if (lacks === undefined) continue;
      missing.set(word, lacks - step);
      if (Math.max(lacks, lacks - step) > 0) shared += step;
    }
  };
  let best = { start: 0, shared: 0, size: 0 };
  for (const [place, line] of lines.entries()) {
    count(line, 1);
    count(lines[place - length] ?? "", -1);
    if (shared > best.shared || (shared === best.shared && size < best.size))
      best = { start: Math.max(0, place - length + 1), shared, size };
  }
  return best.shared > wanted.length * LEAST_SHARED ? best.start : undefined;
}

/** Tells a model which passage is most like the one that it looked for, so that it need not read the file again. */
export function nearestText(text: string, wanted: string): string | undefined {
  if (text.length > LONGEST_TEXT) return undefined;
  const [lines, wantedLines] = [bareLines(text), bareLines(wanted.replace(/^\s*\n/, "").trimEnd())];
  const start = startOfNearest(lines, wordsOf(wanted), wantedLines.length);
  if (start === undefined) return undefined;
  const passage = lines.slice(start, start + wantedLines.length);
  const differs = passage.findIndex((line, place) => !line.includes(wantedLines[place] ?? ""));
  const skipped = passage.length > MOST_LINES ? Math.max(0, differs - LINES_BEFORE_DIFFERENCE) : 0;
  const shown = passage
    .slice(skipped, skipped + MOST_LINES)
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE).toWellFormed()}…` : line));
  const onlyBlanks = passage.join("").replace(/\s/g, "").includes(wanted.replace(/\s/g, ""));
  const how = onlyBlanks ? " differs only in whitespace, and" : "";
  return `The nearest text${how} is at line ${start + skipped + 1}:\n${shown.join("\n")}`;
}
