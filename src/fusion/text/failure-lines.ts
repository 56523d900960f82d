import { head } from "./strings.ts";

const LONGEST_LINE = 300;
const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** How test runners and compilers themselves say that something failed. */
const VERDICT = anyOf(
  /^\s*not ok\b(?!.*# (?:TODO|SKIP))/,
  /^\s*[✗✘✖✕×] /,
  /^\s*● (?!Console)/,
  /^ {2,}\d+\) \S/,
  /^\s*(?:--- )?(?:FAIL|FAILED)\b/,
  /(?:::\S.*|\.\.\.) (?:FAILED|FAIL|ERROR)\b/,
  /^_{3,} .+ _{3,}$|^E {3}/,
  /^thread .* panicked at|^panic: |^error\[\w+\]: /,
  /\berror TS\d+:|^\S+:\d+:\d+: (?:fatal )?error\b|^\S+\.go:\d+:\d+: /,
);
/** A test that starts, passes or is skipped, whatever its name says. */
const UNEVENTFUL = anyOf(
  /^\s*(?:[✓✔√▶○↓﹣]|ok\b|PASS(?:ED)?\b|pass(?:ed)?\b|# Subtest:|=== (?:RUN|PAUSE|CONT)|--- (?:PASS|SKIP))/,
  /(?:::\S.*|\.\.\.) (?:ok|ignored|PASSED|SKIPPED|XFAIL)\b/,
);
/** Passing tests log such lines too, so they get only the room that verdicts leave. The likelier kind comes first. */
const HINTS = [
  /(?:Error|Exception)\b.{0,30}:|^\s*(?:error|fatal)\b|^Traceback/,
  /\bfail(?:ed|ing|ure|ures|s)?\b|error\b|exception\b|\bpanic|\bfatal\b/i,
];
const RUNTIME_FRAME = /^\s*(?:at .*(?:node:|node_modules|\/rustc\/)|\d+: (?:core|std|__rustc)::)/;
/** The lines after a failure say what was expected, and where. */
const DETAIL_LINES = { verdict: 20, hint: 3 };
const MOST_ALIKE = 3;

/** The lines that tell what failed, numbered from `firstNumber`, in about `room` characters. Verdicts come first. */
export function failureLines(whole: string[], firstNumber: number, room: number): string[] {
  const lines = whole.map((line) => head(line, LONGEST_LINE));
  const isVerdict = lines.map((line) => VERDICT.test(line) && !/^\s*(?:[✓✔√]|ok |# Subtest:)/.test(line));
  const isUneventful = (place: number): boolean => !isVerdict[place] && UNEVENTFUL.test(lines[place] ?? "");
  const chosen = new Map<number, string>();
  let used = 0;
  const take = (places: Iterable<number>, share = 1): void => {
    for (const place of places) {
      if (used >= room * share) return;
      if (chosen.has(place)) continue;
      const numbered = `${firstNumber + place}: ${lines[place]}`;
      chosen.set(place, numbered);
      used += numbered.length + 1;
    }
  };
  const neighbours = (place: number, step: 1 | -1, most: number): number[] => {
    const places: number[] = [];
    for (let at = place + step; Math.abs(at - place) <= most; at += step) {
      const line = lines[at];
      if (line === undefined || isVerdict[at] || isUneventful(at)) break;
      if (line.trim() && !RUNTIME_FRAME.test(line)) places.push(at);
    }
    return places;
  };
  function* explained(places: number[], most: number): Generator<number> {
    for (const place of places) {
      // With -v, Go prints a test's messages before its verdict.
      const before = lines[place]?.includes("--- FAIL") ? neighbours(place, -1, most) : [];
      const details = [...before, ...neighbours(place, 1, most)];
      if (details.length > 0) yield* [place, ...details];
    }
  }
  const inOrder = (entries: [number, string][]): string[] => entries.sort(([a], [b]) => a - b).map(([, line]) => line);

  const verdicts = [...lines.keys()].filter((place) => isVerdict[place]);
  take(explained(verdicts, DETAIL_LINES.verdict), 0.5);
  take(verdicts);
  take(explained(verdicts, DETAIL_LINES.verdict));
  const sure = chosen.size;
  const hinted = HINTS.flatMap((hint) =>
    fewAlike(lines, (line, place) => hint.test(line) && !isUneventful(place) && !chosen.has(place)),
  );
  take(hinted);
  if (sure === 0) take(explained(hinted, DETAIL_LINES.hint));
  return [...inOrder([...chosen].slice(0, sure)), ...inOrder([...chosen].slice(sure))];
}

/** The places of the lines that pass the test, but only the first few of those that differ just in their numbers. */
function fewAlike(lines: string[], test: (line: string, place: number) => boolean): number[] {
  const passing = [...lines.entries()].filter(([place, line]) => test(line, place));
  const alike = Map.groupBy(passing, ([, line]) => line.replace(/\d+/g, ""));
  return [...alike.values()].flatMap((group) => group.slice(0, MOST_ALIKE).map(([place]) => place));
}
