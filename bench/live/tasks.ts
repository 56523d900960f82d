import { execFile } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { cleanEnv, projectRoot } from "../../test/support/process.ts";
import { readFiles, tempDir } from "../../test/support/temp.ts";

/** Each task takes something away from a real library, jsdiff, and asks for it back. */
export interface Task {
  name: string;
  request: string;
  removed?: string;
  replaced: [path: string, from: RegExp, to: string][];
  /** The hidden tests: expressions over `diff` that must give what the intact library gives. */
  checks: string[];
}

const LIBRARY = join(projectRoot, "node_modules", "diff", "libesm");

export const INTACT: Record<string, string> = Object.fromEntries(
  Object.entries(readFiles(LIBRARY))
    .filter(([path]) => path.endsWith(".js"))
    .map(([path, text]) => [`lib/${path}`, text]),
);

const SCAFFOLD = {
  "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
  "test/patch.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { applyPatch, createPatch } from "../lib/index.js";

test("a patch applies", () => assert.equal(applyPatch("a\\n", createPatch("f", "a\\n", "b\\n")), "b\\n"));
`,
};

const patch = (before: string, after: string): string =>
  `diff.structuredPatch("old", "new", ${JSON.stringify(before)}, ${JSON.stringify(after)}, "h1", "h2")`;
const apply = (source: string, patchCode: string, options = {}): string =>
  `diff.applyPatch(${JSON.stringify(source)}, ${patchCode}, ${JSON.stringify(options)})`;

export const TASKS: Task[] = [
  {
    name: "ignore-case",
    request: "diffChars('A', 'a', {ignoreCase: true}) reports a change, and so does diffWords. Fix that.",
    replaced: [["lib/diff/base.js", /options\.ignoreCase/, "options.ignorecase"]],
    checks: [
      'diff.diffChars("AbC", "abd", {ignoreCase: true})',
      'diff.diffWords("One Two", "one three", {ignoreCase: true})',
      'diff.diffChars("A", "a")',
    ],
  },
  {
    name: "fuzz-factor",
    request:
      "applyPatch with fuzzFactor 1 refuses a hunk in which one outer context line differs. Find out why and fix it.",
    replaced: [["lib/patch/apply.js", /maxErrors <= fuzzFactor/, "maxErrors < Math.max(1, fuzzFactor)"]],
    checks: [0, 1, 2].flatMap((fuzzFactor) =>
      ["X\n2\n3\n4\n5\n6\n7\n", "X\n2\n3\n4\n5\n6\nY\n"].map((source) =>
        apply(source, patch("1\n2\n3\n4\n5\n6\n7\n", "1\n2\n3\nfour\n5\n6\n7\n"), { fuzzFactor }),
      ),
    ),
  },
  {
    name: "reverse-patch",
    request:
      "Add reversePatch(patch) to the library's exports, with tests. It takes a structured patch and returns one that " +
      "undoes it, with the file names and headers swapped, leaving its argument as it was. Given an array of patches, " +
      "it returns their reverses in the opposite order.",
    removed: "lib/patch/reverse.js",
    replaced: [
      ["lib/index.js", /import \{ reversePatch \}.*\n/, ""],
      ["lib/index.js", /reversePatch, /, ""],
    ],
    checks: [
      apply("a\nB\nc\nd\n", `diff.reversePatch(${patch("a\nb\nc\n", "a\nB\nc\nd\n")})`),
      apply("a\nb", `diff.reversePatch(${patch("a\n", "a\nb")})`),
      `[diff.reversePatch(${patch("a\n", "b\n")})].map(p => [p.oldFileName, p.newFileName, p.oldHeader, p.newHeader])`,
      apply("c\n", `diff.reversePatch([${patch("a\n", "b\n")}, ${patch("b\n", "c\n")}])[0]`),
      `(p => (diff.reversePatch(p), p))(${patch("a\n", "b\n")})`,
    ],
  },
  {
    name: "line-endings",
    request:
      "Make applyPatch convert a patch's line endings when the source has only CRLF and the patch only LF, or the other " +
      "way round, so that the result keeps the source's endings. A last line with no newline gains no carriage return. " +
      "The option autoConvertLineEndings: false switches this off. Add tests.",
    removed: "lib/patch/line-endings.js",
    replaced: [
      ["lib/patch/apply.js", /import .*line-endings\.js.*\n/, ""],
      ["lib/patch/apply.js", / {4}if \(options\.autoConvertLineEndings.*?\n {4}\}\n/s, ""],
    ],
    checks: [
      apply("a\r\nb\r\n", patch("a\nb\n", "a\nc\n")),
      apply("a\nb\n", patch("a\r\nb\r\n", "a\r\nc\r\n")),
      apply("a\r\nb", patch("a\nb", "a\nc")),
      apply("a\r\nb\r\n", patch("a\nb\n", "a\nc\n"), { autoConvertLineEndings: false }),
      apply("a\r\nb\nc\n", patch("a\nb\nc\n", "A\nb\nc\n")),
    ],
  },
];

/** A new folder that holds the library as the task finds it. */
export function setUp({ name, removed, replaced }: Task): string {
  const files = Object.fromEntries(Object.entries(INTACT).filter(([path]) => path !== removed));
  for (const [path, from, to] of replaced) {
    if (!from.test(files[path] ?? "")) throw new Error(`The task ${name} no longer fits ${path}.`);
    files[path] = files[path]?.replace(from, to) ?? "";
  }
  return tempDir({ ...files, ...SCAFFOLD });
}

async function evaluate(library: string, checks: string[]): Promise<string> {
  const program = `import * as diff from ${JSON.stringify(pathToFileURL(join(library, "index.js")))};
console.log(JSON.stringify([${checks.join(", ")}]));`;
  const options = { env: cleanEnv(), timeout: 30_000 };
  return (await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", program], options)).stdout;
}

export async function isSolved({ checks }: Task, root: string): Promise<boolean> {
  const [expected, actual] = await Promise.all([
    evaluate(LIBRARY, checks),
    evaluate(join(root, "lib"), checks).catch(String),
  ]);
  return actual === expected;
}
