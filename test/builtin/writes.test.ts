import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { closeAll, start, useTools } from "./client.ts";

const read = (path, range = {}) => ["read", { path, ...range }];
const write = (path, content) => ["write", { path, content }];
const edit = (path, oldText, newText) => ["edit", { path, edits: [{ oldText, newText }] }];

describe("a write of the built-in agent", () => {
  afterEach(closeAll);

  it("needs a read of the whole file as it is now", async () => {
    const run = await start([], { files: { a: "1\n2\n", empty: "" } });
    const file = join(run.agent.cwd, "a");
    const [unread] = await useTools(run, write("a", "x"), read("a", { limit: 1 }));
    const [partly] = await useTools(run, write("a", "x"), read("a", { offset: 2 }));
    for (const refusal of [unread, partly]) assert.match(refusal, /not read all of it/);
    appendFileSync(file, "the user's line\n");
    const [stale, , edited] = await useTools(run, write("a", "x"), edit("a", "1", "one"), write("a", "x"));
    for (const refusal of [stale, edited]) assert.match(refusal, /changed since you read it/);
    assert.equal(readFileSync(file, "utf8"), "one\n2\nthe user's line\n");

    await useTools(run, read("a"));
    const calls = [
      edit("a", "2", "two"),
      write("a", "x"),
      write("a", "y"),
      write("new", "1"),
      write("new", "2"),
      write("empty", "3"),
    ];
    await useTools(run, ...calls);
    assert.deepEqual(readFiles(run.agent.cwd), { a: "y", new: "2", empty: "3" });
  });

  it("gains nothing from a read in the same answer, whose text the model did not have yet", async () => {
    const run = await start([], { files: { a: "1\n", b: "1\n" } });
    await useTools(run, read("a"));
    appendFileSync(join(run.agent.cwd, "a"), "the user's line\n");
    const calls = [read("a"), write("a", "x"), read("b"), edit("b", "1", "2"), edit("b", "2", "3"), write("b", "x")];
    const results = await useTools(run, ...calls);
    for (const refusal of [results[1], results[5]]) assert.match(refusal, /before you had the text/);
    assert.deepEqual(readFiles(run.agent.cwd), { a: "1\nthe user's line\n", b: "3\n" });
    await useTools(run, read("a"), write("a", "y"), write("b", "y"));
    assert.deepEqual(readFiles(run.agent.cwd), { a: "y", b: "y" });
  });

  it("gains nothing from a model call that only keeps the cache alive between the read and the write", async () => {
    const run = await start([], { files: { a: "1\n" }, scripted: { strong: { cacheSeconds: 1 } } });
    let asked = 0;
    run.agent.mayCallModel = () => ++asked > 0;
    run.agent.permit = ({ kind }) => kind !== "execute" || waitFor(() => asked > 1);
    const results = await useTools(run, read("a"), ["bash", { command: "true" }], write("a", "x"));
    assert.match(results[2], /before you had the text/);
  });

  it("is refused when a comment or a null stands for the content", async () => {
    const code = Array.from({ length: 40 }, (_, place) => `function f${place}() {}\n`).join("");
    const run = await start([], { files: { a: code } });
    const placeholders = [
      "// ... rest unchanged ...",
      "  # … existing code …",
      "/* rest of the file remains the same */",
      "<!-- ... other sections ... -->",
      "// ...",
      "// ...existing code...",
      "// [rest unchanged]",
      "// Rest remains the same",
      "// keep existing code",
      "// other functions here",
      "// f1 to f39 unchanged",
      "// ... 39 more functions",
      "// rest of the file is the same",
      "// ... more functions",
      "// ... (truncated)",
      "// (other 39 functions not shown)",
      "// [truncated]",
      "# remaining methods are identical",
      "/* 39 functions elided */",
      "// ... and so on",
      "// ... etc.",
      "// <snip>",
      "// the other functions stay as they are",
      "// no changes below this line",
      "// everything else is the same",
      "// rest of the code left out for brevity",
      "// ... 其余代码不变 ...",
      "(rest of the file unchanged)",
      "function f1() { /* ... */ }",
      "f0(); // ... rest unchanged ...",
      `${"added();\n".repeat(50)}// ... rest unchanged ...`,
    ];
    await useTools(run, read("a"));
    const results = await useTools(
      run,
      ...placeholders.map((line) => write("a", `function f0() { return 1; }\n${line}\n`)),
      edit("a", code, "// ... existing code ...\n"),
    );
    for (const result of results) assert.match(result, /would be lost/);
    for (const result of await useTools(run, write("a", null), edit("a", "f39", null)))
      assert.match(result, /content|newText/);
    assert.deepEqual(readFiles(run.agent.cwd), { a: code });
    assert.deepEqual(await useTools(run, write("a", "const [a,\n  ...rest\n] = list;\n")), ["Changed."]);
  });

  it("is not refused for comments and code that only use a placeholder's words", async () => {
    const content = [
      "// Pass ...rest to the other handler",
      "# Shared by the rest of the code",
      "// The rest of the file is generated by protoc.",
      "# Wait for the other workers...",
      "// Any other value is returned unchanged",
      "// Long output is truncated",
      "// truncated",
      "// Remaining lines are truncated",
      "// Other errors are not shown",
      "// The keys are the same",
      "// Load more items...",
      "// More tests",
      "// No changes",
      "// Other lines are skipped",
      " * @param {...string} rest",
      "'Loading remaining items...',",
      "(...rest)",
      "[...existing, ...other]",
      "    ...",
      'get("https://...");',
    ].join("\n");
    const run = await start([], { files: { a: "old\n".repeat(40) } });
    await useTools(run, read("a"));
    assert.deepEqual(await useTools(run, write("a", content)), ["Changed."]);
  });

  it("leaves the lines that an edit only repeats, though they were typed with lookalikes", async () => {
    const run = await start([], { files: { a: "“It’s — so.”  \r\nx = 1\r\n10\u00a0km\r\n" } });
    await useTools(run, edit("a", `"It's - so."\nx = 1\n10 km`, `"It's - so."\nx = 2\ny = 3\n10 km`));
    assert.deepEqual(readFiles(run.agent.cwd), { a: "“It’s — so.”  \r\nx = 2\r\ny = 3\r\n10\u00a0km\r\n" });
  });

  it("keeps lone CRs, and leaves UTF-16 without a mark alone", async () => {
    const unmarked = Buffer.from("a\r\nb\r\n", "utf16le");
    const run = await start([], { files: { cr: "a\rb\r", unmarked } });
    const [shown] = await useTools(run, read("cr"), read("unmarked"));
    const [, refusal] = await useTools(run, write("cr", "a\nc\n"), write("unmarked", "c"));
    assert.deepEqual([shown, readFileSync(join(run.agent.cwd, "cr"), "utf8")], ["a\nb", "a\rc\r"]);
    assert.match(refusal, /not a text file/);
    assert.deepEqual(readFileSync(join(run.agent.cwd, "unmarked")), unmarked);
  });

  it("goes into the editor's unsaved text, which is also what a read gives", async () => {
    let typed = "old\ntyped\n";
    const replaceUnsaved = async (path, text) => {
      typed = undefined;
      writeFileSync(path, text);
    };
    const run = await start([], { files: { a: "old\n" }, editor: { unsavedText: () => typed, replaceUnsaved } });
    const [refused, shown] = await useTools(run, write("a", "new\n"), read("a"), edit("a", "old", "new"));
    assert.match(refused, /unsaved changes/);
    assert.deepEqual([shown, readFiles(run.agent.cwd)], ["old\ntyped", { a: "new\ntyped\n" }]);
  });
});
