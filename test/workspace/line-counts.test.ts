import assert from "node:assert/strict";
import { diffArrays } from "diff";
import * as fc from "fast-check";
import { perform } from "../../src/store/work.ts";
import { countLineChanges } from "../../src/workspace/line-counts.ts";
import { Project } from "./project.ts";

const text = (lines: unknown[]) => lines.map((line) => `${line}\n`).join("");
const count = (a: unknown[], b: unknown[]) => perform(countLineChanges(Buffer.from(text(a)), Buffer.from(text(b))));
const numbers = (length: number) => Array.from({ length }, (_, index) => index);

describe("line counts", () => {
  it("are those of the shortest diff", async () => {
    const lines = fc.array(fc.nat(5), { maxLength: 30, size: "max" });
    const property = fc.asyncProperty(lines, lines, async (a, b) => {
      const parts = diffArrays(a, b);
      const total = (side: string) => parts.reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
      assert.deepEqual(await count(a, b), { added: total("added"), removed: total("removed") });
    });
    await fc.assert(property, { seed: 3, numRuns: 500 });
  });

  it("are true for lines that only changed places, or else unknown", async () => {
    const project = new Project({ some: text(numbers(1000).reverse()), many: text(numbers(50_000).reverse()) });
    const { files } = await project.turn({ some: text(numbers(1000)), many: text(numbers(50_000)) });
    assert.deepEqual(
      files.map(({ path, added, removed }) => [path, added, removed]),
      [
        ["many", undefined, undefined],
        ["some", 999, 999],
      ],
    );
  });

  it("take little memory for megabytes of repeated lines, and so does their diff", async () => {
    const project = new Project({ a: "a\nb\n".repeat(750_000) });
    const peak = process.resourceUsage().maxRSS;
    const { before, after } = await project.turn({ a: "a\na\nb\n".repeat(500_000) });
    await project.files.patch(before, after, ["a"], 16_000);
    assert.ok(process.resourceUsage().maxRSS - peak < 200 * 1024);
  });
});
