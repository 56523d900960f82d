import { fromMarkdown, type Options } from "mdast-util-from-markdown";

export interface Fence {
  /** Lines count from zero, and include both delimiters. */
  firstLine: number;
  lastLine: number;
}

type MarkdownNode = ReturnType<typeof fromMarkdown>["children"][number];

/** The Markdown parser is quadratic in nesting and in the number of lists, so it sees a bounded window at a time. */
const WINDOW_LINES = 20;
const WINDOW_COLUMNS = 120;
/** Lists and quotes that open on one line, past the fourth. */
const DEEP_NESTING = /^((?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])){4})(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t]))+/;

/** Only fences, lists and quotes matter. Indented and HTML blocks would swallow the fences inside a tag's body. */
const IGNORED = ["codeIndented", "htmlFlow", "htmlText", "definition", "attention", "labelEnd", "codeText"];
const OPTIONS: Options = { extensions: [{ disable: { null: IGNORED } }] };

function fencesAmong(nodes: MarkdownNode[]): Fence[] {
  return nodes.flatMap((node) => {
    if ("children" in node) return fencesAmong(node.children);
    if (node.type !== "code" || !node.position) return [];
    return [{ firstLine: node.position.start.line - 1, lastLine: node.position.end.line - 1 }];
  });
}

/** The fenced code blocks, in order, however far they are indented. */
export function findFences(lines: string[]): Fence[] {
  const fences: Fence[] = [];
  // Windows overlap by a line, and a fence that reaches that line is opened again at the top of the next window.
  for (let start = 0; start < lines.length; start += WINDOW_LINES) {
    const last = fences.at(-1);
    if (last?.firstLine === start) fences.pop();
    const carried = last && last.firstLine < start && last.lastLine >= start ? last : undefined;
    const opener = carried ? lines.slice(carried.firstLine, carried.firstLine + 1) : [];
    const window = [...opener, ...lines.slice(start, start + WINDOW_LINES + 1)];
    const text = window.map((line) => line.slice(0, WINDOW_COLUMNS).replace(DEEP_NESTING, "$1")).join("\n");
    if (!/```|~~~/.test(text)) continue;
    const shift = start - opener.length;
    for (const { firstLine, lastLine } of fencesAmong(fromMarkdown(text, OPTIONS).children)) {
      if (carried && firstLine === 0) carried.lastLine = lastLine + shift;
      else fences.push({ firstLine: firstLine + shift, lastLine: lastLine + shift });
    }
  }
  return fences;
}
