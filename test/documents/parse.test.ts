import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { findFences } from "../../src/documents/fences.ts";
import { MAX_DOCUMENT_BYTES, parse } from "../../src/documents/parse.ts";
import { fill } from "../../src/documents/template.ts";

const FUZZ = { seed: Number(process.env.FUSION_SEED ?? 1), numRuns: Number(process.env.FUSION_FUZZ_RUNS ?? 300) };

/** Each step as `tag agent/session: text`, with references in brackets. */
function stepsOf(source: string): string[] {
  const { steps, problems } = parse(source);
  assert.deepEqual(
    problems.filter(({ severity }) => severity === "error"),
    [],
  );
  const values = new Map(steps.map(({ as = "" }) => [as, `[${as}]`]));
  return steps.map(
    ({ tag, agent = "", session = "", body }) => `${tag} ${agent}/${session}: ${fill(body, values).trim()}`,
  );
}

const problemsOf = (source: string) => parse(source).problems.map(({ line, message }) => `${line + 1}: ${message}`);

const REVIEW = `<Agent name="devin">
  <Session name="review">
    <Prompt as="first">Read the diff.</Prompt>
    <Prompt>
      You said {first}.
        - nested
      Now what?
    </Prompt>
  </Session>
</Agent>
`;

describe("reading a document", () => {
  const expected = [
    "Prompt devin/review: Read the diff.",
    "Prompt devin/review: You said [first].\n  - nested\nNow what?",
  ];
  const forms = {
    "as it is": REVIEW,
    "with a BOM": `\uFEFF${REVIEW}`,
    "with CRLF": REVIEW.replaceAll("\n", "\r\n"),
    "with single quotes": REVIEW.replaceAll('"', "'"),
    "without quotes": REVIEW.replaceAll('"', ""),
    "indented as code": `\n${REVIEW}`.replaceAll("\n", "\n        "),
    "with blank lines between the tags": REVIEW.replaceAll(">\n", ">\n\n"),
    "with attributes on their own lines": REVIEW.replaceAll(" name=", "\n   name = "),
    "with no-break spaces, as pasted from a web page": REVIEW.replace(/ (name|as)=/g, "\u00a0$1="),
    "under front matter": `---\ntitle: x\n---\n${REVIEW}`,
  };
  for (const [form, source] of Object.entries(forms)) {
    it(`finds the same steps ${form}`, () => assert.deepEqual(stepsOf(source), expected));
  }

  it("lets the innermost agent and session win, and only for their body", () => {
    const source = `<Agent name="a"><Session name="s"><Agent name="b"><Prompt>1</Prompt></Agent><Prompt session="t" agent="c">2</Prompt><Prompt>3</Prompt></Session></Agent> <Prompt>4</Prompt>`;
    assert.deepEqual(stepsOf(source), ["Prompt b/s: 1", "Prompt c/t: 2", "Prompt a/s: 3", "Prompt /: 4"]);
  });

  it("reads text, timeout and throwOnError", () => {
    const source = `<Prompt as="é" text='Is a > b, "really" &amp; truly?' timeout="1.5m" throwOnError/>\n<Prompt text="{é} \\{é}" throwOnError={false}/>`;
    assert.deepEqual(stepsOf(source), ['Prompt /: Is a > b, "really" & truly?', "Prompt /: [é] {é}"]);
    assert.deepEqual(
      parse(source).steps.map((step) => [step.timeout, step.throwOnError]),
      [
        [90_000, true],
        [undefined, false],
      ],
    );
  });

  const prose = {
    "a fence": "```md\n<Prompt>no</Prompt> {x}\n```",
    "a tilde fence": "~~~\n```\n<Prompt>no\n~~~",
    "a fence in a longer fence": "````\n```\n<Prompt>\n```\n<Agent>\n````",
    "an indented fence": "      ```\n      </Prompt>\n      ```",
    "a fence in a list in a quote": "> - ```\n>   <Prompt>\n>   ```\n\nafter",
    "a fence longer than any window": `\`\`\`\n${"<Prompt>\n".repeat(450)}\`\`\``,
    "a diff of a fence": "```diff\n- ```\n+ <Prompt>\n```",
    "code spans": "Use `<Prompt>` or ``a ` </Session>`` for `{x}`.",
    "a code span that wraps": "Use `a\n{x}` or `b\nc`.",
    "a comment": "<!-- <Prompt>later</Prompt>\n\n{x} -->",
    "type arguments": "Array<string>, Promise<Session> and Map<string, Agent>",
    comparisons: "a < b, c > d and e <Planet",
    "braces of other kinds": "{ a: 1 }, { x }, {} and /users/{id}",
    "other tags": '<details open><span title="x">a</span><br/></details> <Loop max="3"></Loop> fusion run <prompt>',
    "an escaped tag": "\\<Prompt>",
  };
  for (const [name, text] of Object.entries(prose)) {
    it(`leaves ${name} as text, in prose and in a prompt`, () => {
      const source = `<Prompt as="x">\n${text}\n</Prompt>\n\n${text}\n`;
      const [step] = stepsOf(source);
      assert.equal(step.replace(/^ +/gm, ""), `Prompt /: ${text.trim()}`.replace(/^ +/gm, ""));
      const { pieces, steps } = parse(source);
      assert.equal(steps.length, 1);
      assert.deepEqual(pieces.at(-1), { type: "text", text: `\n\n${text}\n` });
      assert.equal(parse(text).scripted, false);
    });
  }

  it("does not let stray backticks join two prompts", () => {
    assert.deepEqual(stepsOf("<Prompt>a ` b</Prompt>\n<Prompt>c ` d</Prompt>"), ["Prompt /: a ` b", "Prompt /: c ` d"]);
  });

  it("finds a name between a code span that wraps and the next one", () => {
    const source = '<Prompt as="a">x</Prompt><Prompt>Run `npm\ntest` on {a} with `ci`.</Prompt>';
    assert.equal(stepsOf(source)[1], "Prompt /: Run `npm\ntest` on [a] with `ci`.");
  });

  it("does not let a prompt that mentions a comment swallow the next", () => {
    const source = "<Prompt>What is <!-- for?</Prompt>\n<Prompt>And --> ?</Prompt>";
    assert.deepEqual(stepsOf(source), ["Prompt /: What is <!-- for?", "Prompt /: And --> ?"]);
  });

  it("finds a tag that follows a word with no space", () => {
    assert.deepEqual(stepsOf('请回答<Prompt>你好</Prompt>。Answer<Prompt text="x"/>'), [
      "Prompt /: 你好",
      "Prompt /: x",
    ]);
  });

  it("gives an agent the XML that a prompt holds", () => {
    assert.deepEqual(stepsOf("<Prompt>Answer in <plan></plan>.</Prompt>"), ["Prompt /: Answer in <plan></plan>."]);
  });

  it("takes prose that only mentions a tag for ordinary Markdown", () => {
    assert.equal(parse("The <Session> element holds state.").scripted, false);
    assert.equal(parse("Intro\n<Prompt>unclosed").scripted, true);
  });

  const mistakes: [string, RegExp][] = [
    ["\n<Prompt>open", /^2: <Prompt> is not closed\.$/],
    ['<Session name="s">\n<Prompt>open\n</Session>', /^2: <Prompt> is not closed\.$/],
    ["<Prompt>open\n<Prompt>b</Prompt>", /^1: <Prompt> is not closed before the <Prompt> on line 2/],
    ["\n\n</Agent>", /^3: <\/Agent> closes nothing/],
    ['<Prompt sesion="a">x</Prompt>', /no attribute "sesion"\. Did you mean "session"\?/],
    ["<Prompt throwonerror>x</Prompt>", /Did you mean "throwOnError"\?/],
    ['<Agent name="a" command="sh"></Agent>', /no attribute "command"\. It takes name\./],
    ['<Prompt constructor="a">x</Prompt>', /no attribute "constructor"/],
    ["<Agent></Agent>", /"name" of <Agent> is required/],
    ['<Prompt agent="a" agent="b">x</Prompt>', /has "agent" twice/],
    ["<Session name=“review”></Session>", /straight quotes/],
    ['<Prompt as="a>x</Prompt>', /has no closing ">"/],
    ['<Prompt as="a>x</Prompt>\n<Prompt as="b">y</Prompt>', /^1: The quote after as= is not closed/],
    ['<Prompt timeout="30">x</Prompt>', /"timeout" of <Prompt> must be a time/],
    ['<Prompt timeout="0s">x</Prompt>', /must be a time/],
    ['<Prompt throwOnError="no">x</Prompt>', /must be "true" or "false"/],
    ['<Prompt as="two words">x</Prompt>', /must be one word/],
    ["<Prompt> </Prompt>", /<Prompt> is empty/],
    ['<Prompt text="a">b</Prompt>', /both a body and "text"/],
    ["<Promt>x</Promt>", /no tag <Promt>\. Did you mean <Prompt>\?/],
    ["<prompt>x</prompt>", /no tag <prompt>\. Did you mean <Prompt>\?/],
    ['{a}\n<Prompt as="a">x</Prompt>{a}', /^1: \{a\} is used before it is set/],
    ['<Prompt as="first">x</Prompt> {frist}', /shown nowhere: no \{first\}/],
  ];
  for (const [source, message] of mistakes) {
    it(`names the one mistake in ${JSON.stringify(source)}`, () => {
      const problems = problemsOf(source);
      assert.equal(problems.length, 1, problems.join("\n"));
      assert.match(problems[0], message);
    });
  }

  it("marks a misspelt tag or name where it stands", () => {
    const marked = (source: string) => parse(source).problems.map(({ line, column }) => [line, column]);
    assert.deepEqual(marked("Intro\n<Promt>x</Promt>"), [[1, 0]]);
    assert.deepEqual(marked('<Prompt as="first">x</Prompt>\n{first} {frist} {id}'), [[1, 8]]);
    assert.deepEqual([parse("<Promt>x</Promt>").scripted, parse("<prompt>x</prompt>").scripted], [true, false]);
  });

  it("refuses a document over the limit", () => {
    assert.deepEqual(problemsOf("é".repeat(MAX_DOCUMENT_BYTES / 2 + 1)), ["1: A document may be at most 2 MB."]);
  });

  it("gets through the largest documents of shapes that make parsers quadratic", () => {
    for (const unit of ['<Agent name="a">', '<Prompt a="', "</Plan>", "<!--", "` `` ", "- > ", " ", "{a", "\n "]) {
      const source = `\`\`\`\n\`\`\`\n${unit.repeat((MAX_DOCUMENT_BYTES - 100) / unit.length)}`;
      assert.equal(parse(source).steps.length, 0);
    }
  });
});

describe("fuzzing the document parser", () => {
  const fragments = fc.constantFrom(
    ...["<Prompt>", "</Prompt>", '<Prompt as="a">', '<Agent name="x">', "</Agent>", "<Session ", "name=", "</Session>"],
    ...["<Plan/>", "<Session.Launch", "/>", ">", '"', "'", "`", "```", "~~~", "<!--", "-->", "{a}", "\\", "- ", "> "],
    ...["\n", "\n", "\n\n", " ", "    ", "word", "猫😀"],
  );
  const documents = fc.array(fragments, { maxLength: 60, size: "max" }).map((parts) => parts.join(""));

  it("never throws, points inside the text, and reads CRLF as LF", () => {
    const property = fc.property(documents, (source) => {
      const document = parse(source);
      const lines = source.split("\n");
      for (const { line, column } of document.problems) assert.equal("<{".includes(lines[line][column]), true);
      assert.deepEqual(parse(`\uFEFF${source.replaceAll("\n", "\r\n")}`), document);
    });
    return fc.assert(property, FUZZ);
  });

  it("passes text without tags through unchanged", () => {
    const property = fc.property(documents, (source) => {
      const text = source.replace(/Prompt|Agent|Session|Plan/g, "div");
      assert.deepEqual(parse(text).pieces, text ? [{ type: "text", text }] : []);
    });
    return fc.assert(property, FUZZ);
  });

  it("finds the fences that the Markdown library finds in the whole text", () => {
    const line = fc.constantFrom("```", "````", "~~~", "```js", "a ``` b", "", "text", "text", "text", "text", "text");
    const property = fc.property(fc.array(line, { minLength: 190, maxLength: 320 }), (lines) => {
      const whole = fromMarkdown(lines.join("\n")).children.filter(({ type }) => type === "code");
      const expected = whole.map(({ position }) => ({
        firstLine: position.start.line - 1,
        lastLine: position.end.line - 1,
      }));
      assert.deepEqual(findFences(lines), expected);
    });
    return fc.assert(property, { ...FUZZ, numRuns: FUZZ.numRuns / 5 });
  });
});
