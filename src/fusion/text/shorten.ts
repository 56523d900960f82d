import { failureLines } from "./failure-lines.ts";
import { head, tail } from "./strings.ts";

const WHOLE = 10_000;
const SHARES = { head: 0.15, failures: 0.4, tail: 0.35 };

/** Long output as its head, its failures and its tail, with the path at which `outputs` keeps all of it. */
export function shorten(output: string, outputs?: { save(text: string): string }, most = WHOLE): string {
  if (output.length <= most) return output;
  const headLength = Math.floor(most * SHARES.head);
  const start = head(output, output.lastIndexOf("\n", headLength) + 1 || headLength);
  const end = tail(output, Math.ceil(most * SHARES.tail)).replace(/^.*\n(?=.)/, "");
  const middle = output.slice(start.length, -end.length).split("\n");
  const first = start.split("\n").length;
  const failures = failureLines(middle, first, most * SHARES.failures);
  const where = outputs ? ` read or grep ${outputs.save(output)} for them.` : "";
  const note = `Lines ${first}-${first + Math.max(0, middle.length - 2)} are cut.${where}`;
  const among = failures.length > 0 ? ` Among them:\n${failures.join("\n")}\n` : "";
  return `${start.trimEnd()}\n[${note}${among}]\n${end}`;
}
