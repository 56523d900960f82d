import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { flawOf } from "../../../src/builtin/models/answers.ts";
import { ThinkSplitter, withThinkingApart } from "../../../src/builtin/models/think-tags.ts";
import { CliUser } from "../../support/cli.ts";
import { call, scriptedSettings } from "../../support/model/server.ts";
import { closeAll, start, startModel } from "../client.ts";

const AS_TEXT = "<function=write>\n<parameter=path>a.txt</parameter>\n</function>";

describe("an answer that does nothing", () => {
  afterEach(closeAll);

  async function run(script) {
    const model = await startModel(script);
    const user = new CliUser(scriptedSettings(model.url, { format: "chat" }));
    return { model, user, ...(await user.run("run", "Write a.txt")) };
  }

  it("is asked for again, and is neither the answer nor part of later requests", async () => {
    const write = call("write", { path: "a.txt", content: "A" });
    const { model, user, code, stdout } = await run(["", AS_TEXT, write, { thinking: "Hm" }, AS_TEXT, "Done."]);
    assert.deepEqual([code, stdout.trim()], [0, "Done."]);
    assert.equal(readFileSync(join(user.folder, "a.txt"), "utf8"), "A");
    assert.match(model.turns()[1].latest, /neither an answer nor a tool call/);
    assert.match(model.turns()[2].latest, /tool call as text/);
    assert.doesNotMatch(model.turns()[3].text, /<function=|tool call as text/);
  });

  it("fails visibly the third time", async () => {
    const { model, code, stderr } = await run(() => "<think>All thought.</think>");
    assert.deepEqual([code, model.turns().length], [1, 3]);
    assert.match(stderr, /scripted\/strong gave no answer, 3 times in a row/);
  });

  const flaw = (text) => flawOf({ content: [{ type: "text", text }] }, { tools: [{ name: "write" }] });
  const json = '{"name": "write", "arguments": {"path": "a"}}';

  it("is known in each model's notation", () => {
    for (const text of [
      `I will write it.\n${AS_TEXT}`,
      `<tool_call>\n${json}\n</tool_call>`,
      "<tool_call>write\n<arg_key>path</arg_key>",
      `[TOOL_CALLS][${json}]`,
      '<invoke name="write">',
      '<function name="write">',
      "```\n<function=write_file>\n</function>\n```",
      `I will write it:\n\`\`\`xml\n${AS_TEXT}\n\`\`\``,
      "<｜tool▁calls▁begin｜>",
      "```tool_code\nwrite(path='a')\n```",
      json,
      '[write(path="a.txt", content="x")]',
      'I will write it. [write(path="a.txt",\n  content="x"), write(path="b")]',
      "write(path='a.txt', content='x')",
      'Now:\n```python\n[write(path="a")]\n```',
      '{"arguments":{"path":"a"},"name":"write"}',
      '[{"id": "1", "parameters": {"name": "a"}, "name": "write", "type": "function"}]',
      '{"name": "write", "id": "1", "arguments": {}}',
      "<write><path>a</path><content>x</content></write>",
      "So:\n<write>\n<content>\n```\nx\n```\n</content>\n</write>\nIt is written.",
      '<write path="a" content="x"/>',
      "So:\n```xml\n<write>\n<path>a</path>\n</write>\n```",
      `Writing:\n${json}`,
      '{"type": "function", "name": "write", "parameters": {}}',
      `I will write it:\n\`\`\`json\n${json}\n\`\`\``,
      `\`\`\`xml\n${AS_TEXT}\n\`\`\``,
    ])
      assert.equal(flaw(text), "call-as-text", text);
  });

  it("is not one that talks of such notation, or that is other JSON", () => {
    for (const text of [
      "Qwen writes `<function=write>` for a call.",
      "The parser looks for <tool_call> tags.",
      `Like this:\n\`\`\`\n${AS_TEXT}\n\`\`\`\nThat is its format.`,
      '{"name": "fusion", "arguments": 2}',
      '{"arguments": {"name": "write"}, "name": "fusion"}',
      '{"name": "write", "description": "Writes.", "parameters": {}}',
      '[get_weather(city="Oslo")]',
      'Llama writes [write(path="a")] for a call.',
      'I ran `write(path="a")`',
      "[write(2)](https://example.invalid)",
      'write(path="a") is the call that failed (twice)',
      'Call it so:\n```python\nwrite(path="a")\n```',
      "Cline has <write><path>a</path></write> for that.",
      "<writer><name>A</name></writer>",
      "It printed <function main at 0x7f3a2c1d> since the brackets were missing.",
      `1. Like this:\n   \`\`\`\n   ${AS_TEXT}\n   \`\`\`\n2. Parse it.`,
      `Like this:\n~~~\n${AS_TEXT}\n~~~\nThat is its format.`,
      "Qwen writes a call like this:\n```xml\n<function=get_weather>\n</function>\n```",
    ])
      assert.equal(flaw(text), undefined, text);
  });
});

describe("think tags", () => {
  afterEach(closeAll);

  function split(whole, size) {
    const splitter = new ThinkSplitter();
    const chunks = whole.match(new RegExp(`.{1,${size}}`, "gs"));
    return [...chunks.flatMap((chunk) => splitter.push(chunk)), ...splitter.end()];
  }

  for (const format of ["chat", "anthropic"]) {
    it(`hold reasoning, however the chunks fall (${format})`, async () => {
      const reply = { text: "\n<think>Is 1 < 2?</think>\n\nYes <", chunkSize: 3 };
      const { agent, model } = await start([reply, "Two."], { scripted: { format } });
      await agent.prompt("Go");
      assert.deepEqual([agent.thoughts, agent.text], ["Is 1 < 2?", "Yes <"]);
      await agent.prompt("More");
      assert.doesNotMatch(model.turns()[1].text, /think>/);
    });
  }

  it("end reasoning that the chat template began", async () => {
    const model = await startModel([{ text: "Let me see.\n</think>\n\nIt is 4.", chunkSize: 5 }]);
    const { stdout } = await new CliUser(scriptedSettings(model.url, { format: "chat" })).run("run", "2+2?");
    assert.equal(stdout.trim(), "It is 4.");
    assert.deepEqual(withThinkingApart([{ type: "text", text: "Hm.</think>4" }]), [
      { type: "thinking", thinking: "Hm." },
      { type: "text", text: "4" },
    ]);
  });

  it("end reasoning with any closing tag, whatever its last character, at every chunk size", () => {
    const endings = ['The user said "hi"', "**Greet**", "Answer:", "Use `a`", "So ", "Hm. ", "So:\n```\na\n```"];
    const cases = [
      ...endings.flatMap((ending) => ["", " ", "\n\n"].map((gap) => [ending, `</think>${gap}`])),
      ["Hm.", "[/THINK]"],
      ["Hm.\n", "</seed:think>"],
    ];
    for (const [reasoning, tag] of cases) {
      const whole = `${reasoning}${tag}Hello`;
      for (let size = 1; size <= whole.length; size++) {
        const pieces = split(whole, size);
        const [first, ...rest] = pieces.slice(pieces.findIndex(({ corrects }) => corrects));
        assert.deepEqual([first.text, rest.map(({ text }) => text).join("")], [reasoning, "Hello"], whole);
      }
    }
  });

  it("are told from text that mentions them, at every chunk size", () => {
    const mentions = [
      "Strip <think> and </think>.",
      "Use `</think>`",
      "So:\n```\n<think>a</think>\n```",
      'Call `text.split("\\n</think>")` first.',
      "Drop all up to **</think>**, then trim.",
      "|Qwen|</think>|",
      'It ends with "</think>" and goes on.',
      'It sends "</think>Hello".',
      "It ends with </think> and goes on.",
      "It ends with </think>.",
      "The tag is: </think>",
      "- Qwen: </think>\n- Mistral: [/THINK]",
      "Mistral ([/THINK]) differs.",
      '<reasoning lang="en">Why</reasoning>',
      "[x] <b>",
      " a",
    ];
    const cases = [
      ["[THINK]a[/THINK]b", "a", "b"],
      ["<reasoning>a</reasoning>b", "a", "b"],
      ["<thinking>a</thinking> b", "a", "b"],
      ["a\n<think>b</think>c", "b", "a\nc"],
      ["<think>never closed </thi", "never closed </thi", ""],
      ...mentions.map((text) => [text, "", text]),
    ];
    for (const [whole, ...expected] of cases) {
      for (let size = 1; size <= whole.length; size++) {
        const pieces = split(whole, size);
        const joined = (kind) => pieces.map(({ type, text }) => (type === kind ? text : "")).join("");
        assert.deepEqual([joined("thinking"), joined("text")], expected, `${whole} by ${size}`);
      }
    }
  });
});
