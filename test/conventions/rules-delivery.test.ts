import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CliUser } from "../support/cli.ts";
import { converse, noticesOf, TestHost } from "../support/host.ts";
import { assertEachExtendsTheLast } from "../support/model/prefix.ts";
import {
  call,
  type ModelServer,
  scriptedConfig,
  scriptedSettings,
  startModelServer,
  steps,
} from "../support/model/server.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";

const RULE = "Never use var in this package.";
const FILES = { "pkg/AGENTS.md": `${RULE}\n`, "pkg/a.ts": "a\n", "pkg/b.ts": "b\n", "top.ts": "top\n" };
const read = (path) => ({ name: "read", args: { path } });
const write = (path) => ({ name: "write", args: { path, content: "new\n" } });
const together = (...calls) => ({ calls });

describe("a rule", () => {
  let model: ModelServer;
  let test: TestHost;

  async function start(script, files = FILES, options = {}) {
    model = await startModelServer(steps({ strong: script }));
    test = new TestHost({ ...scriptedConfig(model.url, options), permissions: "all" });
    writeFiles(test.root, files);
    return test.host.newChat();
  }
  /** How often each request holds the text. */
  const counts = (text = RULE, name = "strong") => model.turns(name).map((turn) => turn.text.split(text).length - 1);
  afterEach(async () => {
    await test?.close();
    await model.close();
    assert.deepEqual(model.errors, []);
  });

  it("arrives once with the first file that it covers, and keeps the cache through a reload and a fork", async () => {
    const parallel = together(read("pkg/a.ts"), read("pkg/b.ts"));
    let chat = await start([
      ...[together(read("top.ts")), parallel, "One."],
      ...[together(write("pkg/c.ts")), "Two."],
      ...[together(write("pkg/c2.ts")), "Forked."],
    ]);
    await converse(chat, "Look");
    await test.reload();
    chat = await test.host.openChat(chat.id);
    await converse(chat, "Write");
    assertEachExtendsTheLast(model.turns());
    await converse(await test.host.forkChat(chat, chat.feed.state.turns.at(-1).id), "Write another");
    assert.deepEqual(counts(), [0, 0, 1, 1, 1, 1, 1]);
    assert.ok(["c", "c2"].every((name) => existsSync(join(test.root, `pkg/${name}.ts`))));
  });

  it("comes before a change, even one that is sent with the read, or made by a command", async () => {
    const untouched = (next) => () => {
      assert.deepEqual(readFiles(test.root), files);
      return next;
    };
    const files = { ...FILES, ".cursor/rules/css.mdc": "---\nglobs: *.css\n---\nUse rem." };
    const edit = { name: "edit", args: { path: "pkg/a.ts", edits: [{ oldText: "a", newText: "z" }] } };
    const bash = call("bash", { command: "echo x > new.css" });
    const again = together(edit, ...bash.calls);
    const chat = await start([together(read("pkg/a.ts"), edit), untouched(bash), untouched(again), "Done."], files);
    await converse(chat, "Go");
    assert.deepEqual(
      [counts(), counts("Use rem.")],
      [
        [0, 1, 1, 1],
        [0, 0, 1, 1],
      ],
    );
    assert.deepEqual(readFiles(test.root), { ...files, "pkg/a.ts": "z\n", "new.css": "x\n" });
    assert.ok(!chat.feed.state.entries.some((entry) => entry.call?.status === "failed"));
  });

  it("comes with an attachment or a mention, and again in a new text", async () => {
    const chat = await start(["One.", "Two.", "Three."]);
    chat.send({ text: "Look", attachments: [{ type: "text", label: "pkg/a.ts:1", text: "a" }] });
    await chat.idle();
    await converse(chat, "And @pkg/b.ts");
    writeFiles(test.root, { "pkg/AGENTS.md": "Use const." });
    await converse(chat, "Now @pkg/b.ts");
    assert.deepEqual(
      [counts(), counts("Use const.")],
      [
        [1, 1, 1],
        [0, 0, 1],
      ],
    );
    assertEachExtendsTheLast(model.turns());
  });

  it("that always applies keeps its text while the cache is warm, and is new in the next chat", async () => {
    const chat = await start(["One.", "Two.", "Three."], { "AGENTS.md": RULE });
    await converse(chat, "Hi");
    writeFiles(test.root, { "AGENTS.md": "Use const." });
    await converse(chat, "Again");
    await converse(test.host.newChat(), "Hi");
    assert.deepEqual([counts().join(), counts("Use const.").join()], ["1,1,0", "0,0,1"]);
  });

  it("is not repeated when the model reads its file, or when another folder has the same text", async () => {
    const files = { ...FILES, "AGENTS.md": "Be brief.\n", "lib/AGENTS.md": "Shared.", "app/CLAUDE.md": "Shared." };
    const reads = together(read("pkg/a.ts"), read("pkg/AGENTS.md"), read("AGENTS.md"), write("lib/a.ts"));
    const more = together(write("pkg/c.ts"), write("app/a.ts"), read("lib/AGENTS.md"));
    const anyway = call("read", { path: "AGENTS.md", offset: 1 });
    await converse(await start([reads, more, anyway, "Done."], files), "Go");
    assert.deepEqual(
      [counts(), counts("Shared."), counts("Be brief.")],
      [
        [0, 1, 1, 1],
        [0, 1, 1, 1],
        [1, 1, 1, 2],
      ],
    );
    assert.match(model.turns()[2].latest, /app\/CLAUDE\.md, for app\/\)\n\n\[Fusion\] The same text/);
    assert.ok(existsSync(join(test.root, "pkg/c.ts")));
  });

  it("returns after a compaction", async () => {
    const change = together(write("pkg/c.ts"));
    const chat = await start([together(read("pkg/a.ts")), "One.", change, change, "Two."]);
    await converse(chat, "Look");
    await chat.compact("lead");
    await converse(chat, "Write");
    assert.deepEqual(counts(), [0, 1, 0, 1, 1]);
  });

  it("returns after finished steps have moved out", async () => {
    const files = { ...FILES, "pkg/a.ts": "word\n".repeat(1900), "top.ts": `${"other ".repeat(9)}\n`.repeat(600) };
    const script = [together(read("pkg/a.ts")), together(read("top.ts")), "One.", together(read("pkg/b.ts")), "Two."];
    const chat = await start(script, files, { strong: { cacheSeconds: 0.0001 } });
    await converse(chat, "Look");
    await converse(chat, "Again");
    assert.deepEqual(counts(), [0, 1, 1, 0, 1]);
  });

  it("is cut to fit a small window, and then lets the change through", async () => {
    const change = together(write("pkg/c.ts"));
    const files = { "pkg/AGENTS.md": `${RULE}\n${"More.\n".repeat(15_000)}` };
    await converse(await start([change, change, "Done."], files, { strong: { contextWindow: 16_000 } }), "Go");
    assert.deepEqual(counts(), [0, 1, 1]);
    assert.ok(existsSync(join(test.root, "pkg/c.ts")));
  });

  it("goes at the next message once it is switched off, while a broken one is named once", async () => {
    let chat = await start(["One.", "Two."], { "AGENTS.md": RULE, ".cursor/rules/bad.mdc": "---\nglobs: a" });
    await converse(chat, "Hi");
    await test.reload();
    chat = await test.host.openChat(chat.id);
    test.host.siteOf(chat.id).conventions.setOff("rule:AGENTS.md", true);
    await converse(chat, "Again");
    assert.deepEqual(counts(), [1, 0]);
    assert.deepEqual(noticesOf(chat), [".cursor/rules/bad.mdc is not loaded: its header has no closing ---."]);
  });

  it("is shown in /context with the outside agent that loads it by itself", async () => {
    const chat = await start([], { "AGENTS.md": RULE, ".cursorrules": "Use rem." });
    await chat.change("sidekick.agent", "codex");
    const { rows } = await chat.setUp.overview();
    assert.deepEqual(
      rows.map(({ source, loadedBy }) => [source, loadedBy]),
      [
        ["AGENTS.md", ["sidekick"]],
        [".cursorrules", undefined],
      ],
    );
  });

  it("costs not a byte where there is none", async () => {
    const chat = await start([together(read("pkg/a.ts"), write("pkg/c.ts")), "Done."], { "pkg/a.ts": "a\n" });
    await converse(chat, "See @pkg/a.ts");
    const { system, messages } = model.turns().at(-1);
    assert.ok(system.endsWith(`Working folder: ${test.root} (${process.platform})`));
    assert.ok(messages[0].text.endsWith("See @pkg/a.ts"));
    assert.deepEqual(
      messages.slice(2, 4).map(({ text }) => text),
      ["a", "Created."],
    );
  });

  it("reaches the sidekick on the command line, before its first write", async () => {
    const change = together(write("pkg/c.ts"));
    const script = { strong: [call("sidekick", { message: "Add c." }), "Done."], cheap: [change, change, "Added."] };
    model = await startModelServer(steps(script));
    const env = { HOME: tempDir({ ".claude/CLAUDE.md": "I like tabs." }) };
    const user = new CliUser(scriptedSettings(model.url), { folder: tempDir(FILES), env });
    assert.equal((await user.run("run", "Go")).code, 0);
    assert.deepEqual(
      [counts(RULE, "cheap"), counts(RULE), counts("I like tabs.", "cheap")],
      [
        [0, 1, 1],
        [0, 0],
        [1, 1, 1],
      ],
    );
    assert.equal(readFiles(user.folder)["pkg/c.ts"], "new\n");
  });
});
