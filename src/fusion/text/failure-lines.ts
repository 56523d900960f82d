import { anyPattern, head } from "./strings.ts";

const LONGEST_LINE = 300;
const anyOf = (...patterns: RegExp[]): RegExp => anyPattern(patterns);

/** What pnpm, turbo and lerna, docker compose, concurrently and CI logs put before each line of a program's. */
const PREFIX = anyOf(
  /^(?:(?:\.|[\w@][\w@./-]*) [a-z][\w:.-]*|[\w@.-]*[/:][a-z][\w/:.-]*):(?: |$)/,
  /^[a-z][\w.-]* +\|(?: |$)/,
  /^\[(?!(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|trace|debug|info|warn|warning|error)\])[\w@/:.-]+\](?: |$)/,
  /^\d{4}-\d\d-\d\dT[\d:.]+Z(?: |$)/,
);
/** ESLint names a file once, above such rows. */
const ROW = /^ +\d+:\d+ +(?:error|warning) /;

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
  /^\S.* > .* FAILED$|<<< (?:FAILURE|ERROR)!/,
  /^\s*Failed (?:\w+\.\w|.* \[[^\]]*\d m?s\]$)/,
  /^\[ {2}FAILED {2}\]|^\(fail\) /,
  /^ +\d+:\d+ +error /,
);
/** The name of a test that passes may quote a verdict. */
const PASS = /^\s*(?:[✓✔√]|ok |# Subtest:|\(pass\) )/;
/** These runners print a test's messages before its verdict; Go does with -v. */
const LATE_VERDICT = /--- FAIL|\[ {2}FAILED {2}\]|\(fail\) /;
/** A test that starts, passes or is skipped, whatever its name says. */
const UNEVENTFUL = anyOf(
  /^\s*(?:[✓✔√▶○↓﹣]|ok\b|PASS(?:ED)?\b|pass(?:ed)?\b|# Subtest:|=== (?:RUN|PAUSE|CONT)|--- (?:PASS|SKIP))/,
  /(?:::\S.*|\.\.\.) (?:ok|ignored|PASSED|SKIPPED|XFAIL)\b/,
  /^\S.* > .* (?:STARTED|PASSED|SKIPPED)$|^\s*(?:Passed|Skipped) \S|^\[ +(?:RUN|OK|SKIPPED) +\]|^\((?:pass|skip|todo)\) /,
  /^ +\d+:\d+ +warning /,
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

interface Line {
  text: string;
  /** Only a guess, since a program's own line may begin like one. */
  prefix: string;
  body: string;
}

function parsed(whole: string): Line {
  const text = head(whole, LONGEST_LINE);
  const [prefix = ""] = PREFIX.exec(text) ?? [];
  return { text, prefix: prefix.trimEnd(), body: text.slice(prefix.length).trimEnd() };
}

const says = (pattern: RegExp, { text, prefix, body }: Line): boolean =>
  pattern.test(body) || (prefix !== "" && pattern.test(text));

/** For each row, the place of the line that names its file. */
function headingsOf(lines: Line[]): Map<number, number> {
  const latest = new Map<string, number>();
  const headings = new Map<number, number>();
  for (const [place, { prefix, body }] of lines.entries()) {
    const heading = latest.get(prefix);
    if (/^\S/.test(body)) latest.set(prefix, place);
    else if (heading !== undefined && ROW.test(body)) headings.set(place, heading);
  }
  return headings;
}

/**
 * The lines that tell what failed, numbered from `firstNumber`, in about `room` characters. Verdicts come first.
 * `next` is the line that will be shown after them.
 */
export function failureLines(whole: string[], firstNumber: number, room: number, next: string): string[] {
  const lines = whole.map(parsed);
  const headings = headingsOf([...lines, parsed(next)]);
  const isVerdict = lines.map((line) => says(VERDICT, line) && !says(PASS, line));
  const isUneventful = lines.map((line, place) => !isVerdict[place] && says(UNEVENTFUL, line));
  const numbered = (place: number): string => `${firstNumber + place}: ${lines[place]?.text}`;
  const chosen = new Map<number, string>();
  let used = 0;
  const take = (places: Iterable<number>, share = 1): void => {
    for (const place of places) {
      if (used >= room * share) return;
      for (const each of [headings.get(place) ?? place, place]) {
        if (chosen.has(each)) continue;
        chosen.set(each, numbered(each));
        used += numbered(each).length + 1;
      }
    }
  };
  const neighbours = (place: number, step: 1 | -1, most: number): number[] => {
    const { prefix, text } = lines[place] as Line;
    // Programs that run side by side mix their lines.
    const own = prefix && !VERDICT.test(text.slice(0, prefix.length)) ? prefix : "";
    const places: number[] = [];
    for (let at = place + step; Math.abs(at - place) <= most; at += step) {
      const line = lines[at];
      if (own && line?.prefix && line.prefix !== own) continue;
      if (line === undefined || isVerdict[at] || isUneventful[at]) break;
      if ((own ? line.body : line.text).trim() && !says(RUNTIME_FRAME, line)) places.push(at);
    }
    return places;
  };
  function* explained(places: number[], most: number): Generator<number> {
    for (const place of places) {
      const line = lines[place] as Line;
      const before = says(LATE_VERDICT, line) ? neighbours(place, -1, most) : [];
      const details = says(ROW, line) ? [] : [...before, ...neighbours(place, 1, most)];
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
    fewAlike(lines, (line, place) => says(hint, line) && !isUneventful[place] && !chosen.has(place)),
  );
  take(hinted);
  if (sure === 0) take(explained(hinted, DETAIL_LINES.hint));
  const shown = [...inOrder([...chosen].slice(0, sure)), ...inOrder([...chosen].slice(sure))];
  const nextHeading = headings.get(lines.length);
  return nextHeading === undefined ? shown : [...shown, numbered(nextHeading)];
}

/** The places of the lines that pass the test, but only the first few of those that differ just in their numbers. */
function fewAlike(lines: Line[], test: (line: Line, place: number) => boolean): number[] {
  const passing = [...lines.entries()].filter(([place, line]) => test(line, place));
  const alike = Map.groupBy(passing, ([, line]) => line.text.replace(/\d+/g, ""));
  return [...alike.values()].flatMap((group) => group.slice(0, MOST_ALIKE).map(([place]) => place));
}
