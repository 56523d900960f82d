import { failureLines } from "./failure-lines.ts";
import { fromFusion, head, quoteMarks, tail } from "./strings.ts";

/** Output up to this long is worth its place in a model's context. */
export const LONGEST_OUTPUT = 10_000;
const SHARES = { head: 0.15, failures: 0.4, tail: 0.35 };

interface Cut {
  start: string;
  /** The numbers of the lines that are left out, such as `12-900`. */
  range: string;
  /** Those of them that tell what failed. */
  failures: string[];
  end: string;
}

function cut(output: string, most: number): Cut {
  const headLength = Math.floor(most * SHARES.head);
  const start = head(output, output.lastIndexOf("\n", headLength) + 1 || headLength);
  const end = tail(output, Math.ceil(most * SHARES.tail)).replace(/^.*\n(?=.)/, "");
  const middle = output.slice(start.length, -end.length).split("\n");
  const first = start.split("\n").length;
  const range = `${first}-${first + Math.max(0, middle.length - 2)}`;
  const failures = failureLines(middle, first, most * SHARES.failures, end.split("\n", 1).join());
  return { start: start.trimEnd(), range, failures, end };
}

/**
 * Output as a model gets it: only the host's own lines have the host's mark. Long output becomes its head, its failures
 * and its tail, with the path at which `outputs` keeps all of it.
 */
export function shorten(output: string, outputs?: { save(text: string): string }, most = LONGEST_OUTPUT): string {
  if (output.length <= most) return quoteMarks(output);
  const { start, range, failures, end } = cut(output, most);
  const where = outputs ? ` read or grep ${outputs.save(output)} for them.` : "";
  const note = `Lines ${range} are cut.${where}`;
  const middle =
    failures.length > 0
      ? [fromFusion(`${note} Among them:`), ...failures.map(quoteMarks), fromFusion("The output ends:")]
      : [fromFusion(note)];
  return [quoteMarks(start), ...middle, quoteMarks(end)].join("\n");
}

/** The same cut for output that will be quoted, where no line can be the host's. */
export function abridge(output: string, most: number): string {
  if (output.length <= most) return output;
  const { start, failures, end } = cut(output, most);
  return [start, failures.join("\n"), end].filter(Boolean).join("\n…\n");
}
