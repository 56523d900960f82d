import type { ReadTexts } from "./check-scripts.ts";

/** Each file costs a read from two snapshots. */
const MOST_FILES = 200;

/** By language, the tests that a source file holds. A block runs to the first line that closes at its own indentation. */
const INLINE_TESTS: [file: RegExp, test: RegExp][] = [
  [/\.rs$/, /^([ \t]*)(#\[.*\n\1){0,8}#\[(cfg\((all\()?test|(\w+::)?(rs)?test)\b[\s\S]*?^\1(\S.*)?[;}]$/gm],
  [/\.rs$/, /^[ \t]*\/\/[/!] ?```[\s\S]*?```/gm],
  [/\.zig$/, /^([ \t]*)test\b.*\{$[\s\S]*?^\1\}/gm],
  [/\.py$/, /^[ \t]*>>> .*(\n(?![ \t]*("""|'''|$)).*)*/gm],
  [/\.[cm]?[jt]sx?$/, /^([ \t]*)if \(import\.meta\.vitest\)[\s\S]*?^\1\}/gm],
];

/** Those of the `changed` source files in which a test changed. `undefined` if they are too many to read. */
export async function changedInlineTests(changed: string[], read: ReadTexts): Promise<string[] | undefined> {
  const sources = changed.filter((path) => INLINE_TESTS.some(([file]) => file.test(path)));
  if (sources.length > MOST_FILES) return undefined;
  const found: string[] = [];
  for (const path of sources) {
    const texts = await read(path);
    if (texts && testsIn(path, texts.before) !== testsIn(path, texts.after)) found.push(path);
  }
  return found;
}

/** Without white space, so that a formatter's run is no change. */
function testsIn(path: string, text: string): string {
  const lines = text.replaceAll("\r\n", "\n");
  const tests = INLINE_TESTS.flatMap(([file, test]) => (file.test(path) ? (lines.match(test) ?? []) : []));
  return tests.join("").replace(/\s+/g, "");
}
