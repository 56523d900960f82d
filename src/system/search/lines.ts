import { inBatches, type Ripgrep } from "./ripgrep.ts";

const LONGEST_LINE = 300;
const BYTES_BEFORE_A_MATCH = 100;
const MOST_BYTES_A_CHARACTER = 3;
const NEWLINE = 10;
const NUMBERS = /^(\d+)(?::(\d+):|-)/;

export interface Query {
  /** A regular expression, as JavaScript or ripgrep would take it. */
  pattern: string;
  literal?: boolean | undefined;
  ignoreCase?: boolean | undefined;
  /** Lines to show before and after each match. */
  context?: number | undefined;
}

export interface Line {
  /** As it was given. Empty for a text. */
  path: string;
  number: number;
  /** False for a line of context. */
  matches: boolean;
  /** Of a long line, the part around its first match, with `…` where it was cut. */
  text: string;
}

export function patternArguments({ pattern, literal, ignoreCase }: Query): string[] {
  return [
    // With an encoding named, bytes that are not UTF-8 match `.`, as they do once read. A byte order mark overrides it.
    "--encoding=utf-8",
    "--crlf",
    "--no-mmap",
    ...(ignoreCase ? ["--ignore-case"] : []),
    ...(literal
      ? ["--fixed-strings", `--regexp=${pattern}`]
      : ["--engine=auto", `--regexp=${fromJavaScript(pattern)}`]),
  ];
}

/** Rewrites the few forms of JavaScript that ripgrep's two engines refuse or read otherwise. */
function fromJavaScript(pattern: string): string {
  return pattern.replace(
    /\\u(?:([\da-fA-F]{4})|\{([\da-fA-F]+)\})|\\([<>])|\[\^\]|\\./g,
    (form, short, long, angle) => {
      if (short || long) return `\\x{${short ?? long}}`;
      return angle ?? (form === "[^]" ? "." : form);
    },
  );
}

function lineArguments(query: Query, mostMatches: number): string[] {
  const context = Math.max(0, Math.floor(query.context ?? 0));
  const format = ["--text", "--null", "--with-filename", "--line-number", "--column", "--no-context-separator"];
  // One thread keeps the files in the order given.
  return [...patternArguments(query), ...format, "--threads=1", `--context=${context}`, `--max-count=${mostMatches}`];
}

/** The lines of these files below `folder`, in order. No file gives more than `mostMatches`. */
export async function* linesInFiles(
  ripgrep: Ripgrep,
  folder: string,
  paths: Iterable<string>,
  query: Query,
  mostMatches: number,
): AsyncGenerator<Line> {
  for (const batch of inBatches(paths, mostMatches)) {
    yield* parse(ripgrep.run([...lineArguments(query, mostMatches), ...batch.map((path) => `./${path}`)], folder));
  }
}

export function linesInText(ripgrep: Ripgrep, text: string, query: Query, mostMatches: number): AsyncGenerator<Line> {
  return parse(ripgrep.run([...lineArguments(query, mostMatches), "-"], undefined, text));
}

/** A line is `path NUL number:column:text` or `path NUL number-text`. A path may hold a newline too. */
async function* parse(output: AsyncIterable<Buffer>): AsyncGenerator<Line> {
  let unfinished: Buffer[] = [];
  for await (const chunk of output) {
    unfinished.push(chunk);
    if (!chunk.includes(NEWLINE)) continue;
    const bytes = Buffer.concat(unfinished);
    let from = 0;
    for (;;) {
      const pathEnd = bytes.indexOf(0, from);
      const end = pathEnd < 0 ? -1 : bytes.indexOf(NEWLINE, pathEnd);
      if (end < 0) break;
      yield lineOf(bytes.toString("utf8", from, pathEnd), bytes.subarray(pathEnd + 1, end));
      from = end + 1;
    }
    unfinished = [bytes.subarray(from)];
  }
}

function lineOf(path: string, record: Buffer): Line {
  const [numbers = "", number, column] = NUMBERS.exec(record.toString("latin1", 0, 48)) ?? [];
  return {
    path: path.startsWith("./") ? path.slice(2) : "",
    number: Number(number),
    matches: column !== undefined,
    text: excerpt(record.subarray(numbers.length), Number(column ?? 1) - 1).replaceAll("\0", "\uFFFD"),
  };
}

function excerpt(line: Buffer, match: number): string {
  const read = (from: number): string =>
    line.toString("utf8", from, from + (LONGEST_LINE + 2) * MOST_BYTES_A_CHARACTER).replace(/\r$/, "");
  const whole = read(0);
  if (whole.length <= LONGEST_LINE) return whole;
  const from = Math.max(0, match - BYTES_BEFORE_A_MATCH);
  // Either cut may fall within a character.
  const part = from > 0 ? `…${read(from).replace(/^\uFFFD+/, "")}` : whole;
  return part.length > LONGEST_LINE ? `${part.slice(0, LONGEST_LINE).replace(/[\uD800-\uDBFF]$/, "")}…` : part;
}
