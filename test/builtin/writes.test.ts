import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readFiles } from "../support/temp.ts";
import { closeAll, start, useTools } from "./client.ts";

const read = (path, range = {}) => ["read", { path, ...range }];
const write = (path, content) => ["write", { path, content }];
const edit = (path, oldText, newText) => ["edit", { path, edits: [{ oldText, newText }] }];

describe("a write of the built-in agent", () => {
  afterEach(closeAll);

  it("needs a read of the whole file as it is now", async () => {
    const run = await start([], { files: { a: "1\n2\n", empty: "" } });
    const file = join(run.agent.cwd, "a");
    const [unread, , partly] = await useTools(
      run,
      write("a", "x"),
      read("a", { limit: 1 }),
      write("a", "x"),
      read("a", { offset: 2 }),
    );
    for (const refusal of [unread, partly]) assert.match(refusal, /not read all of it/);
    appendFileSync(file, "the user's line\n");
    const [stale, , edited] = await useTools(run, write("a", "x"), edit("a", "1", "one"), write("a", "x"));
    for (const refusal of [stale, edited]) assert.match(refusal, /changed since you read it/);
    assert.equal(readFileSync(file, "utf8"), "one\n2\nthe user's line\n");

    const calls = [
      read("a"),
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

  it("is refused when a comment or a null stands for the content", async () => {
    const code = Array.from({ length: 40 }, (_, place) => `function f${place}() {}\n`).join("");
    const run = await start([], { files: { a: code } });
    const placeholders = [
      "// ... rest unchanged ...",
      "  # … existing code …",
      "/* rest of the file remains the same */",
      "<!-- ... other sections ... -->",
      "// ...",
    ];
    const [, ...results] = await useTools(
      run,
      read("a"),
      ...placeholders.map((line) => write("a", `function f0() { return 1; }\n${line}\n`)),
      edit("a", code, "// ... existing code ...\n"),
    );
    for (const result of results) assert.match(result, /would be lost/);
    for (const result of await useTools(run, write("a", null), edit("a", "f39", null)))
      assert.match(result, /content|newText/);
    assert.deepEqual(readFiles(run.agent.cwd), { a: code });
    assert.deepEqual(await useTools(run, write("a", "const [a,\n  ...rest\n] = list;\n")), ["Changed."]);
  });

  it("keeps lone CRs, and leaves UTF-16 without a mark alone", async () => {
    const unmarked = Buffer.from("a\r\nb\r\n", "utf16le");
    const run = await start([], { files: { cr: "a\rb\r", unmarked } });
    const results = await useTools(run, read("cr"), write("cr", "a\nc\n"), read("unmarked"), write("unmarked", "c"));
    assert.deepEqual([results[0], readFileSync(join(run.agent.cwd, "cr"), "utf8")], ["a\nb", "a\rc\r"]);
    assert.match(results[3], /not a text file/);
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
