import { head, tail } from "./strings.ts";

const WHOLE = 10_000;
const HEAD = 1500;
const FAILURES = 4000;
const TAIL = 3500;
const LONGEST_LINE = 300;
const FAILURE = /\bnot ok\b|[✗✘✖×]|\bfail(?:ed|ing|ure|ures|s)?\b|error\b|exception\b|\bpanic|\bfatal\b|\btraceback\b/i;
const PASS = /^\s*(?:[✓✔√]|ok\b|pass(?:ed)?\b)/i;
/** The lines after a failure say what was expected, and where. */
const LINES_AFTER = 3;

/** The lines that report failures, numbered; what follows each of them is added while there is room. */
function failuresIn(lines: string[], firstNumber: number): string[] {
  const failures = lines.flatMap((line, place) => (FAILURE.test(line) && !PASS.test(line) ? [place] : []));
  const chosen = new Map<number, string>();
  let room = FAILURES;
  for (let after = 0; after <= LINES_AFTER; after++) {
    for (const place of failures.map((failure) => failure + after)) {
      const line = lines[place];
      if (!line?.trim() || chosen.has(place) || room < 0) continue;
      const numbered = `${firstNumber + place}: ${head(line, LONGEST_LINE)}`;
      chosen.set(place, numbered);
      room -= numbered.length + 1;
    }
  }
  return [...chosen].sort(([a], [b]) => a - b).map(([, line]) => line);
}

/** Long output as its head, its failures and its tail, with the path at which `outputs` keeps all of it. */
export function shorten(output: string, outputs?: { save(text: string): string }): string {
  if (output.length <= WHOLE) return output;
  const start = head(output, output.lastIndexOf("\n", HEAD) + 1 || HEAD);
  const end = tail(output, TAIL).replace(/^.*\n(?=.)/, "");
  const middle = output.slice(start.length, -end.length).split("\n");
  const first = start.split("\n").length;
  const failures = failuresIn(middle, first);
  const where = outputs ? ` read or grep ${outputs.save(output)} for them.` : "";
  const note = `Lines ${first}-${first + Math.max(0, middle.length - 2)} are cut.${where}`;
  const among = failures.length > 0 ? ` Among them:\n${failures.join("\n")}\n` : "";
  return `${start.trimEnd()}\n[${note}${among}]\n${end}`;
}
