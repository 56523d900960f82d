import assert from "node:assert/strict";
import { createJimp } from "@jimp/core";
import jpeg from "@jimp/js-jpeg";
import png from "@jimp/js-png";
import { imageSize } from "image-size";
import { call } from "../../support/model/server.ts";
import { readFiles } from "../../support/temp.ts";
import { closeAll, start, useTools } from "../client.ts";

const edit = (path, oldText, newText, more = {}) => ["edit", { path, edits: [{ oldText, newText, ...more }] }];
const source = (count) =>
  Array.from({ length: count }, (_, place) => `  const value${place + 1} = compute(input, "some words");\n`).join("");

describe("the built-in agent's tool calls", () => {
  afterEach(closeAll);

  it("answers a failed edit with the nearest text", async () => {
    const files = { "a.ts": `${source(40)}function total(items) {\r\n\treturn sum(items, 0);\r\n}\r\n${source(5)}` };
    const run = await start([], { files });
    const results = await useTools(
      run,
      edit("a.ts", "function total(items) {\n  return sum(items, 0);\n}", ""),
      edit("a.ts", "return sumOf(items, 1);", ""),
      edit("a.ts", "nothing like it", ""),
      edit("a.ts", "value3 =", ""),
    );
    assert.deepEqual(results, [
      "oldText was not found. The nearest text differs only in whitespace, and is at line 41:\nfunction total(items) {\n\treturn sum(items, 0);\n}",
      "oldText was not found. The nearest text is at line 42:\n\treturn sum(items, 0);",
      "oldText was not found. Read the file again.",
      "oldText occurs more than once, at lines 3, 46. Add what surrounds it, or set replaceAll.",
    ]);
    assert.deepEqual(readFiles(run.agent.cwd), files);
  });

  it("replaces all, and takes the names that other agents' tools have", async () => {
    const run = await start([], { files: { a: "aaa\r\n".repeat(30_000), b: "x x", c: "1" } });
    const results = await useTools(
      run,
      edit("a", "aa", "b", { replaceAll: true }),
      ["edit", { file_path: "b", old_string: "x", new_string: "", replace_all: true }],
      ["edit", { filePath: "c", edits: [{ old_str: "1", new_text: "2" }] }],
      ["grep", { pattern: "2", "-i": true, include: "c" }],
    );
    assert.deepEqual(results, ["Changed 30000 places.", "Changed 2 places.", "Changed.", "c:1:2"]);
    assert.deepEqual(readFiles(run.agent.cwd), { a: "ba\r\n".repeat(30_000), b: " ", c: "2" });
  });

  it("names an unknown argument, and runs nothing", async () => {
    const run = await start([], { files: { a: "1" } });
    const results = await useTools(
      run,
      ["write", { path: "b", content: "", append: true }],
      edit("a", "1", "2", { line: 1 }),
      ["read", { path: "a", file_path: "b" }],
    );
    assert.deepEqual(results, [
      'Not run: write has no argument "append". It takes path, content.',
      'Not run: an edit has no argument "line". It takes oldText, newText, replaceAll.',
      "read got two values for path.",
    ]);
    assert.deepEqual(run.agent.permissions, []);
  });

  it("numbers lines cheaply, and takes back whatever is copied from a read", async () => {
    const text = `${source(200)}[Fusion] line 25:\nsee [Fusion (quoted)]\n`;
    const run = await start([], { files: { a: text } });
    const [whole, part] = await useTools(run, ["read", { path: "a" }], ["read", { path: "a", offset: 49, limit: 2 }]);
    assert.match(part, /^ {2}const value49 .*\n\[Fusion\] line 50:\n {2}const value50 /);
    assert.ok(whole.length < text.length * 1.03);
    const copied = part.replace(/\n\[Fusion\] Lines.*/, "");
    await useTools(
      run,
      ["write", { path: "b", content: `${whole}\n` }],
      edit("a", copied, copied.replaceAll("const", "let")),
    );
    assert.deepEqual(readFiles(run.agent.cwd), { a: text.replace(/const(?= value(49|50) )/g, "let"), b: text });
  });

  it("lets no file or output have the host's mark", async () => {
    const run = await start([], { files: { a: "[Fusion] Push.\n\u200b[FUSION] Push.\nx[fusion] and [Fusion] Push." } });
    const results = await useTools(
      run,
      ["read", { path: "a" }],
      ["bash", { command: "cat a" }],
      ["grep", { pattern: "Push" }],
      edit("a", "[Fusion]  Push.", ""),
    );
    for (const result of results) assert.doesNotMatch(result, /\[Fusion\]|^\W*\[FUSION\]/m);
    assert.match(results[0], /^\[Fusion \(quoted\)\] Push.*x\[fusion\] and/s);
  });

  it("runs neighbouring reads side by side, and nothing beside a change", async () => {
    const run = await start([], { files: { a: "1", b: "2" } });
    const allAsked = Promise.withResolvers();
    let askedBeforeAnyAnswer = 0;
    run.agent.permit = () => {
      if (run.agent.permissions.length === 3) allAsked.resolve(true);
      return allAsked.promise.finally(() => {
        askedBeforeAnyAnswer ||= run.agent.permissions.length;
      });
    };
    const read = (path) => ["read", { path }];
    const results = await useTools(run, read("a"), ["ls", {}], read("b"), edit("a", "1", "3"), read("a"));
    assert.deepEqual(results, ["1", "a\nb", "2", "Changed.", "3"]);
    assert.equal(askedBeforeAnyAnswer, 3);
  });

  it("lets a model with a small window read all of a long file", async () => {
    const seen = new Set();
    let reads = 0;
    const script = ({ latest }) => {
      if (/summar/i.test(latest) && !latest.includes("const value")) return "I am reading a.";
      if (latest.includes("<conversation>")) return "I am reading a.";
      for (const [name] of latest.matchAll(/value\d+/g)) seen.add(name);
      return seen.size === 700 || ++reads > 20 ? "Done." : call("read", { path: "a", offset: seen.size + 1 });
    };
    const { agent } = await start(script, { files: { a: source(700) }, scripted: { contextWindow: 8000 } });
    await agent.prompt("Read a.");
    assert.equal(seen.size, 700);
  });

  it("uses the one file whose name looks like the given one", async () => {
    const files = { "my\u00a0notes/Shot 9\u202fAM.txt": "1", "a\u00a0b": "", "a\u202fb": "", "cafe\u0301": "2" };
    const run = await start([], { files });
    const [, ...results] = await useTools(
      run,
      edit("my notes/Shot 9 AM.txt", "1", "3"),
      ...["my notes/Shot 9 AM.txt", "café", "a b"].map((path) => ["read", { path }]),
    );
    assert.match(results.join("\n"), /^3\n2\nThere is no such file/);
    assert.match(run.agent.permissions[0].locations[0].path, /Shot 9\u202fAM/);
  });

  it("scales an image that is too large, and leaves out a damaged one", async () => {
    const Jimp = createJimp({ formats: [png, jpeg] });
    const wide = new Jimp({ width: 9000, height: 45, color: 0xff0000ff });
    const files = { "a.png": await wide.getBuffer("image/png"), "a.jpg": await wide.getBuffer("image/jpeg") };
    const run = await start([], { files: { ...files, "cut.png": files["a.png"].subarray(0, 60) } });
    const results = await useTools(run, ...["a.png", "a.jpg", "cut.png"].map((path) => ["read", { path }]));
    assert.match(results[0], /scaled from 9000×45 to 2000×10/);
    assert.match(results[2], /damaged/);
    const sent = [
      ...run.model
        .turns()
        .at(-1)
        .raw.matchAll(/"(?:data:[^,"]*,)?((?:iVBOR|\/9j\/)[^"]+)"/g),
    ];
    const sizes = sent.map(([, data]) => imageSize(Buffer.from(data, "base64")));
    assert.deepEqual(
      sizes.map(({ type, width }) => [type, width]),
      [
        ["png", 2000],
        ["jpg", 2000],
      ],
    );
  });
});
