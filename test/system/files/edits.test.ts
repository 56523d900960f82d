import assert from "node:assert/strict";
import * as fc from "fast-check";
import { applyEdits } from "../../../src/system/files/edits.ts";
import { withoutLookalikes } from "../../../src/system/files/lookalikes.ts";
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
      'warn("面积（m²）"); // it’s 4  \nlet ﬁ = "½"; // new\n',
    );
  });

  it("matches across trailing blanks and any line ending", () => {
    assert.equal(edited("x \r\na \t\r\nb  \r\nc", ["a\nb", "d\ne"]), "x \r\nd\r\ne  \r\nc");
    assert.equal(edited("a\rb\r", ["a\nb", "a\n\nb"]), "a\r\rb\r");
    assert.equal(edited("a\rb\rc\r", ["a\nb", "a\nx\nb"]), "a\rx\rb\rc\r");
    assert.equal(edited("a\r\nb\nc\r\nd\r\n", ["a\nb\nc", "a\nb\nx\nc"]), "a\r\nb\nx\r\nc\r\nd\r\n");
  });

  const plain = (text: string) => withoutLookalikes(text).replace(/ +\n/g, "\n");
  const retyped = {
    "a last line that gets another after it": ["const a = 'it’s';", "const a = 'it’s';\nconst b = 2;"],
    "a changed line": ['"Click “Save” now"', '"Click “Save” later"'],
    "quotes around a changed word": ['"Click “Save” now"', '"Click “Open” now"'],
    "an apostrophe after a changed word": ["f('the user’s');", "f('the admin’s');"],
    "a line that is indented": ["f('it’s — so');", "if (a) {\n  f('it’s — so');\n}"],
    "lines that change places": ["a ‘b’\nc — d\ne", "e\nc — d\na ‘b’"],
    "trailing blanks": ["one two  \nthree", "1 two  \nnew\nthree"],
    "text without spaces": ["点击“保存”按钮。", "请点击“打开”按钮！"],
    "none in a string's own quote": ["f('it’s', 1);", "g('ok' + 2);"],
    "none in half a pair of quotes": ['f("Click “Save” now");', 'f("Click " + name);'],
    "none in unrelated code": ["// one — “two” here", 'f(a-b, "c");'],
  };
  for (const [name, [before, after]] of Object.entries(retyped)) {
    it(`that is typed without the file's lookalikes keeps ${name}`, () => {
      assert.equal(edited(`${before}\n`, [plain(before), plain(after)]), `${after}\n`);
    });
  }

  it("keeps the file's own characters in all that oldText and newText have in common", () => {
    const forms = ["#’s", "“#”", "‘#’", "#—#", "#\u00a0#", "'#'", '"#"', "#-#", "#'s", "#  \n#", "#\n#", "猫#"];
    const part = fc.record({
      form: fc.constantFrom(...forms),
      fate: fc.constantFrom("stays", "stays", "goes", "comes"),
    });
    const property = fc.property(fc.array(part, { maxLength: 12 }), fc.constantFrom("\n", "\r\n"), (parts, ending) => {
      const textWithout = (left: string) =>
        parts
          .map(({ form, fate }, place) => {
            const text = `a${place} ${form} z${place};`.replaceAll("#", `w${place}`);
            return fate === left ? "" : fate === "comes" ? plain(text) : text;
          })
          .join("");
      const [before, after] = [`<${textWithout("comes")}>`, `<${textWithout("goes")}>\nadded`];
      const file = (middle: string) => `’\n${middle}\n’`.replaceAll("\n", ending);
      assert.equal(edited(file(before), [plain(before), plain(after)]), file(after));
    });
    void fc.assert(property, { seed: 1, numRuns: 2000 });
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
