import assert from "node:assert/strict";
import { applyPatch } from "diff";
import * as fc from "fast-check";
import { hunksBetween, rewriteHunk } from "../../../src/fusion/text/hunks.ts";

const OPTIONS = { context: 3, maxEditLength: 1500 };

describe("hunks", () => {
  it("turn the old text into the new one", () => {
    const text = fc.string({ unit: fc.constantFrom("a\n", "b\n", "\n", "a"), maxLength: 20 });
    const property = fc.property(text, text, text, text, (start, was, is, end) => {
      const [before, after] = [start + was + end, start + is + end];
      const patch = { hunks: hunksBetween(before, after, OPTIONS) };
      assert.equal(applyPatch(before, [patch]), after);
    });
    void fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  it("show one changed line among a megabyte of equal ones as just that", () => {
    const half = "x\n".repeat(250_000);
    const lines = [" x", " x", " x", "-a", "+b", " x", " x", " x"];
    assert.deepEqual(hunksBetween(`${half}a\n${half}`, `${half}b\n${half}`, OPTIONS), [
      { oldStart: 249_998, oldLines: 7, newStart: 249_998, newLines: 7, lines },
    ]);
  });

  it("give up where the changes span too many lines", () => {
    const middle = "x\n".repeat(500_000);
    assert.equal(hunksBetween(`a\n${middle}a\n`, `b\n${middle}b\n`, OPTIONS), undefined);
    assert.deepEqual(rewriteHunk("a\nb\nc\n", "a\nd\nc\n").lines, ["-b", "+d"]);
  });
});
