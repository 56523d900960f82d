import assert from "node:assert/strict";
import * as fc from "fast-check";
import { applyEdits } from "../../../src/system/files/edits.ts";
import { decodeText, encodeText } from "../../../src/system/files/text-file.ts";

const edited = (text: string, ...edits: [string, string][]) =>
  applyEdits(
    decodeText(Buffer.from(text)),
    edits.map(([oldText, newText]) => ({ oldText, newText })),
  ).text;

describe("an edit", () => {
  it("that matches loosely changes nothing else on its line, nor in an exact edit beside it", () => {
    const text = 'warn("面积（m²）"); // it’s 3  \nlet ﬁ = "½"; // old\n';
    assert.equal(
      edited(text, ["it's 3", "it's 4"], ["old", "new"]),
      'warn("面积（m²）"); // it\'s 4  \nlet ﬁ = "½"; // new\n',
    );
  });

  it("matches across trailing blanks and any line ending", () => {
    assert.equal(edited("x \r\na \t\r\nb  \r\nc", ["a\nb", "d\ne"]), "x \r\nd\r\ne  \r\nc");
    assert.equal(edited("a\rb\r", ["a\nb", "a\n\nb"]), "a\r\rb\r");
    assert.equal(edited("a\rb\rc\r", ["a\nb", "a\nx\nb"]), "a\rx\rb\rc\r");
    assert.equal(edited("a\r\nb\nc\r\nd\r\n", ["a\nb\nc", "a\nb\nx\nc"]), "a\r\nb\nx\r\nc\r\nd\r\n");
  });

  it("prefers the one exact match to loose ones", () => {
    assert.equal(edited("it’s it's", ["it's", "x"]), "it’s x");
  });

  it("is refused when it is empty, absent, ambiguous, overlapping or half a character", () => {
    assert.throws(() => edited("a", ["", "b"]), /empty/);
    assert.throws(() => edited("a", ["b", "c"]), /not found/);
    assert.throws(() => edited("a\nb\na\n", ["a", "c"]), /at lines 1, 3/);
    assert.throws(() => edited("abc", ["ab", "x"], ["bc", "y"]), /overlap/);
    assert.throws(() => edited("😀", ["\ud83d", "x"]), /half of a character/);
  });

  it("leaves every byte outside the match as it is, in any script, line ending and encoding", () => {
    const awkward = fc.constantFrom(..."’“—\u00a0 \t²（ﬁ😀", "\n", "\r\n", "\r", " \r\n", "e\u0301", "\u2028");
    const text = fc.string({
      unit: fc.oneof(awkward, fc.string({ unit: "grapheme", minLength: 1, maxLength: 1 })),
      maxLength: 30,
    });
    const inner = fc.array(
      fc.constantFrom(
        ["’", "'"],
        ["—", "-"],
        ["\u00a0", " "],
        ["x \r\n", "x\n"],
        ["x\n", "x\n"],
        ["猫", "猫"],
        ["²", "²"],
      ),
    );
    const encoding = fc.constantFrom("utf8", "utf16le", "utf16be");
    const property = fc.property(
      text,
      inner,
      text,
      encoding,
      fc.boolean(),
      (before, parts, after, encoding, marked) => {
        const [stored, typed] = [0, 1].map((side) => `<START>${parts.map((part) => part[side]).join("")}<END>`);
        const bytes = (middle: string) =>
          encodeText({ text: `.${before}${middle}${after}`, encoding, bom: marked || encoding !== "utf8" });
        const result = applyEdits(decodeText(bytes(stored)), [{ oldText: typed, newText: "$& new" }]);
        assert.deepEqual(encodeText(result), bytes("$& new"));
      },
    );
    void fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});
