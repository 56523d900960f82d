import { LONGEST_OUTPUT } from "../../fusion/text/shorten.ts";
import { fromFusion, head, oneLine, quoteMarks } from "../../fusion/text/strings.ts";
import type { Outputs } from "../context/outputs.ts";

const SHARES = { start: 0.7, headings: 0.2 };

/** The headings from line `from` on, with their line numbers. The lowest levels are left out until they fit. */
function outlineOf(lines: string[], from: number, room: number): string {
  let isCode = false;
  const headings = lines.flatMap((line, index) => {
    if (line.startsWith("```")) isCode = !isCode;
    const level = /^(#{1,6}) /.exec(line)?.[1]?.length;
    return level && !isCode && index + 1 >= from ? { level, text: `${index + 1}: ${oneLine(line, 100)}\n` } : [];
  });
  const outlines = [6, 5, 4, 3, 2, 1]
    .map((lowest) => headings.flatMap(({ level, text }) => (level <= lowest ? text : [])).join(""))
    .filter(Boolean);
  const outline = outlines.find((each) => each.length <= room) ?? outlines.at(-1) ?? "";
  return outline.length <= room ? outline.trimEnd() : `${outline.slice(0, outline.lastIndexOf("\n", room) + 1)}…`;
}

/** Unlike a command's output, a page is read from its top. A long one gives its start, and where the rest is. */
export function firstPart(page: string, outputs: Outputs, room: number): string {
  const most = Math.min(LONGEST_OUTPUT, Math.floor((page.length * room) / Math.max(1, Buffer.byteLength(page))));
  if (page.length <= most) return quoteMarks(page);
  const length = Math.floor(most * SHARES.start);
  const start = head(page, page.lastIndexOf("\n", length) + 1 || length);
  const lines = page.split("\n");
  const next = start.split("\n").length;
  const outline = outlineOf(lines, next, Math.floor(most * SHARES.headings));
  const note = `Lines ${next}-${lines.length} are cut. read or grep ${outputs.save(page)} for them.`;
  const rest = outline ? [fromFusion(`${note} Their headings, by line:`), quoteMarks(outline)] : [fromFusion(note)];
  return [quoteMarks(start.trimEnd()), ...rest].join("\n");
}
