import assert from "node:assert/strict";
import * as fc from "fast-check";
import { cutCode } from "../../src/webview/markdown/cut-code.ts";
import { lex } from "../../src/webview/markdown/lex.ts";
import { MarkdownStream } from "../../src/webview/markdown/stream.ts";

const RUNS = Number(process.env.FUSION_FUZZ_RUNS ?? 100);
const SEED = Number(process.env.FUSION_FUZZ_SEED ?? 1);

function inlineText(tokens) {
  return tokens
    .map((token) => {
      const inner = token.tokens ? inlineText(token.tokens) : (token.text ?? token.raw);
      if (token.type === "br") return "\n";
      return token.type === "text" ? inner : `<${token.type} ${token.href ?? ""}>${inner}</>`;
    })
    .join("");
}

/** What a reader sees, one fact a line, in a form that does not depend on where the text was cut. */
function facts(tokens, resumes = false, path = "") {
  return tokens
    .filter(({ type }) => type !== "space" && type !== "def")
    .flatMap((token, index) => {
      const resumed = resumes && index === 0;
      const lines = (kind, text) => text.split("\n").flatMap((line) => (line.trim() ? `${path}${kind}: ${line}` : []));
      const row = (cells) => cells.map((cell) => inlineText(cell.tokens)).join("|");
      switch (token.type) {
        case "code":
          return [...(resumed ? [] : [`${path}code ${token.lang}`]), ...lines("code", token.text)];
        case "table":
          return [...(resumed ? [] : [token.header]), ...token.rows].map((cells) => `${path}row: ${row(cells)}`);
        case "blockquote":
          return facts(token.tokens, resumed, `${path}quote/`);
        case "list":
          return token.items.flatMap((item, place) => {
            const inside = `${path}${token.ordered ? token.start + place : "item"}/`;
            const carriesOn = resumed && place === 0;
            return [...(carriesOn ? [] : [inside]), ...facts(item.tokens, carriesOn, inside)];
          });
        case "heading":
          return lines(`h${token.depth}`, inlineText(token.tokens));
        case "hr":
          return [`${path}hr`];
        default:
          return lines("text", inlineText(token.tokens ?? [token]).replace(/^ +| +$/gm, ""));
      }
    });
}

function streamed(text, sizes = [25]) {
  const stream = new MarkdownStream();
  let longest = 0;
  for (let offset = 0, turn = 0; offset < text.length; turn++) {
    const size = sizes[turn % sizes.length];
    stream.append(text.slice(offset, offset + size));
    longest = Math.max(longest, stream.parts().at(-1).source.length);
    offset += size;
  }
  const parts = stream.parts();
  return { parts, longest, facts: parts.flatMap(({ source, resumes }) => facts(lex(source, stream.links), resumes)) };
}

const repeat = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("");
const indent = (text, prefix) => text.replace(/^(?=.)/gm, prefix);

const words = fc
  .array(
    fc.constantFrom("word", "猫😀", "**bold**", "*it*", "`a|b`", "[ref]", "[l](x.ts)", "<b>", "a_b", "#tag", "2."),
    { maxLength: 8 },
  )
  .map((list) => ["so", ...list].join(" "));
const count = fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 60, max: 200 }));
const leaf = fc.oneof(
  words.map((text) => `${text}\n`),
  words.map((text) => `## ${text}\n`),
  words.map((text) => `${text}\n===\n`),
  fc.constantFrom("***\n", "[ref]: https://example.com/a\n", "#tag\n", "<div>\n"),
  fc.tuple(count, words).map(([lines, text]) => repeat(lines, (index) => `${text} ${index}\n`)),
  fc
    .tuple(count, fc.constantFrom("```", "~~~~"), fc.constantFrom("x = 1", "# no", "- a\n", "`` `"))
    .map(([lines, fence, line]) => `${fence}ts\n${repeat(lines, (index) => `${line} // line ${index}\n`)}${fence}\n`),
  count.map((rows) => `| a | b |\n| - | -: |\n${repeat(rows, (index) => `| row ${index} | **cell** |\n`)}`),
  fc
    .tuple(count, fc.constantFrom("-", "1.", "7)", "- [x]"), words, fc.constantFrom("\n", "\n\n"))
    .map(([items, bullet, text, end]) => repeat(items, () => `${bullet} ${text}${end}`)),
);
const block = fc.oneof(
  { weight: 4, arbitrary: leaf },
  { weight: 1, arbitrary: leaf.map((text) => text.replace(/.*\n/g, "> $&")) },
  { weight: 1, arbitrary: leaf.map((text) => `* outer\n\n${indent(text, "  ")}`) },
);
const chunkSizes = fc.array(fc.oneof(fc.integer({ min: 3, max: 60 }), fc.integer({ min: 500, max: 9000 })), {
  minLength: 1,
});

describe("Markdown that streams", () => {
  it("reads the same as a parse of the whole, however it is cut into chunks", function () {
    this.timeout(0);
    const property = fc.property(fc.array(block, { maxLength: 12 }), chunkSizes, (blocks, sizes) => {
      const text = blocks.join("\n");
      assert.deepEqual(streamed(text, sizes).facts, facts(lex(text)));
    });
    void fc.assert(property, { seed: SEED, numRuns: RUNS });
  });

  it("loses no word and stays bounded on a jumble of markup", function () {
    this.timeout(0);
    const piece = fc.constantFrom(..."\n,\n\n,- ,1. ,> ,#,  ,    ,\t,*,**,`,\\,😀,---,===,\r\n,_, ".split(","), "W");
    const property = fc.property(
      fc.array(piece, { minLength: 500, maxLength: 4000, size: "max" }),
      chunkSizes,
      (pieces, sizes) => {
        const text = pieces.join("");
        const { parts, longest } = streamed(text, sizes);
        const wordsIn = (source) => source.split("W").length - 1;
        assert.ok(wordsIn(parts.map(({ source }) => source).join("")) >= wordsIn(text));
        assert.ok(longest < 10_000);
      },
    );
    void fc.assert(property, { seed: SEED, numRuns: RUNS / 10 });
  });

  const endless = {
    "code fence": `\`\`\`ts\n${repeat(8000, (index) => `const value${index} = ${index};\n`)}`,
    table: `| a | b |\n| - | - |\n${repeat(8000, (index) => `| row ${index} | cell |\n`)}`,
    list: repeat(8000, (index) => `${index + 1}. an item\n`),
    "fence in a list in a quote": `> - steps\n>   \`\`\`sh\n${repeat(8000, (index) => `>   echo ${index}\n`)}`,
    "line of prose": repeat(8000, (index) => `word ${index} **in bold** `),
    "line without spaces": "😀".repeat(50_000),
    "run of empty lines": "\n".repeat(100_000),
    "run of empty lines after a list": `- a\n${"\n".repeat(100_000)}`,
    "run of empty lines in a fence": `\`\`\`\n${"\n".repeat(100_000)}`,
    "run of spaces": " ".repeat(100_000),
  };
  for (const [name, text] of Object.entries(endless)) {
    it(`keeps what it lexes for a chunk short in an endless ${name}`, () => {
      const { longest, parts } = streamed(text, [201]);
      assert.ok(longest < 6000, `${longest} characters`);
      assert.ok(parts.every(({ source }) => source.isWellFormed()));
    });
  }

  it("cuts a long line of prose outside its markup", () => {
    const text = endless["line of prose"];
    const joined = (list) => list.map((fact) => fact.replace("text: ", "")).join(" ");
    assert.equal(joined(streamed(text, [201]).facts), joined(facts(lex(text))));
  });

  it("gives back every character of code that was cut, inside a list too", () => {
    const code = `${repeat(900, (index) => `line ${index}${"\n".repeat(1 + (index % 3))}`)}end`;
    const endlessLine = `${code}\n${"x".repeat(20_000)}\nend`;
    const fenced = (text) => `\`\`\`\n${text}\n\`\`\`\n`;
    for (const [text, expected] of [
      [`${fenced(endlessLine)}\n${fenced("another")}`, endlessLine],
      [`1. Run:\n${indent(fenced(code), "   ")}2. Done`, code],
    ]) {
      for (const size of [7, 25, 5000]) {
        const { parts } = streamed(text, [size]);
        assert.ok(parts.length > 3);
        assert.equal(cutCode(parts, 0), expected);
      }
    }
  });

  it("applies a link definition to text that came long before it", () => {
    const text = `See [the docs][d].\n\n${"Filler.\n\n".repeat(500)}[d]: https://example.com/docs`;
    assert.equal(streamed(text).facts[0], "text: See <link https://example.com/docs>the docs</>.");
  });

  it("treats HTML as text", () => {
    const html = '<script>alert(1)</script> <img src="x" onerror="alert(1)">';
    assert.deepEqual(streamed(html).facts, [`text: ${html}`]);
  });
});
