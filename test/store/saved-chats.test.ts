import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { converse, TestHost } from "../support/host.ts";
import { call, scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";

const handOff = (brief: string) => [call("sidekick", { message: brief }), "Done."];

describe("saved chats of the built-in pair", () => {
  let model: Awaited<ReturnType<typeof startModelServer>>;
  let hosts: TestHost[];
  const start = (options = {}) => hosts[hosts.push(new TestHost(scriptedConfig(model.url), options)) - 1];
  const lastSeenBy = (name: string) => model.turns(name).at(-1).text;

  beforeEach(async () => {
    model = await startModelServer(() => "Unscripted.");
    hosts = [];
  });
  afterEach(async () => {
    await Promise.all(hosts.map((host) => host.close()));
    await model.close();
  });

  it("let a fork resume both contexts, and restore, after its origin is deleted", async () => {
    const strong = [...handOff("EARLY BRIEF"), ...handOff("LATE BRIEF"), ...handOff("FORK BRIEF")];
    model.use(
      steps({ strong, cheap: [call("write", { path: "a", content: "EARLY WORK" }), "One.", "Two.", "Three."] }),
    );
    const window = start();
    const origin = window.host.newChat();
    await converse(origin, "EARLY TASK");
    await converse(origin, "LATE TASK");
    const { id } = await window.host.forkChat(origin, origin.feed.state.turns[1].id);
    await window.host.deleteChat(origin.id);
    await window.reload();

    const fork = await window.host.openChat(id);
    await converse(fork, "FORK TASK");
    assert.match(lastSeenBy("strong"), /EARLY TASK.*FORK TASK/s);
    assert.match(lastSeenBy("cheap"), /EARLY WORK.*FORK BRIEF/s);
    assert.doesNotMatch(lastSeenBy("strong") + lastSeenBy("cheap"), /LATE (TASK|BRIEF)/);
    const { workspace } = window.host;
    await workspace.applyRestore(id, await workspace.planRestore([fork.feed.state.turns[0].changes]), ["a"]);
    assert.deepEqual(readFiles(window.root), {});

    await window.host.deleteChat(id);
    assert.doesNotMatch(Object.values(readFiles(window.stateDir)).join(), /EARLY|LATE|FORK/);
  });

  it("go on in a folder that was moved", async () => {
    const write = (content) => [call("write", { path: "a", content }), "Written."];
    model.use(steps({ strong: [...write("BEFORE"), call("read", { path: "a" }), ...write("AFTER")] }));
    const old = start({ globalDir: tempDir() });
    const chat = old.host.newChat();
    await converse(chat, "OLD TASK");
    await old.close();
    const root = join(tempDir(), "moved");
    renameSync(old.root, root);

    const { host } = start({ globalDir: old.options.globalDir, roots: [root] });
    const [folder] = await host.store.movedFolders();
    await host.workspace.bringOver(folder.stateDir);
    await host.store.bringOver(folder);
    const moved = await host.openChat(chat.id);
    await converse(moved, "NEW TASK");
    assert.match(lastSeenBy("strong"), /OLD TASK/);
    assert.deepEqual(readFiles(root), { a: "AFTER" });
    const plan = await host.workspace.planRestore(moved.feed.state.turns.map(({ changes }) => changes));
    assert.deepEqual(
      plan.items.map(({ action, status }) => [action, status]),
      [["delete", "safe"]],
    );
  });

  it("are kept apart by two hosts on one storage, which can take over from each other", async () => {
    const one = start();
    const two = start({ stateDir: one.stateDir, roots: [one.root] });
    const chats = [one.host.newChat(), two.host.newChat()];
    await Promise.all(chats.map((chat, index) => converse(chat, `TASK ${index}`)));
    await assert.rejects(two.host.openChat(chats[0].id), /open in another window/);
    await one.close();
    await converse(await two.host.openChat(chats[0].id), "MORE");
    assert.match(lastSeenBy("strong"), /TASK 0.*MORE/s);
    assert.deepEqual((await two.host.store.list()).map(({ title }) => title).sort(), ["TASK 0", "TASK 1"]);
  });

  it("keep a file's BOM, line ends and encoding through an edit, and restore its bytes", async () => {
    const gbk = (word) => Buffer.concat([Buffer.from([0xc4, 0xe3, 0xba, 0xc3]), Buffer.from(` ${word}\n`)]);
    const files = { bom: "\uFEFFold\n", twice: "\uFEFFold\n", crlf: "1\r\nold\r\n3\r\n", gbk: gbk("old") };
    const edits = [
      ...["bom", "twice", "crlf"].map((path) => call("read", { path })),
      call("write", { path: "bom", content: "new\n" }),
      call("write", { path: "twice", content: "\uFEFFnew\n" }),
      call("write", { path: "crlf", content: "1\nnew\n3\n" }),
      call("edit", { path: "gbk", edits: [{ oldText: "old", newText: "new" }] }),
    ];
    model.use(steps({ strong: [...edits, "Done."] }));
    const { host, root } = start();
    writeFiles(root, files);
    const chat = host.newChat();
    await converse(chat, "Edit them");
    const { gbk: _, ...texts } = readFiles(root);
    assert.deepEqual(texts, { bom: "\uFEFFnew\n", twice: "\uFEFFnew\n", crlf: "1\r\nnew\r\n3\r\n" });
    assert.ok([gbk("old"), gbk("new")].some((bytes) => bytes.equals(readFileSync(join(root, "gbk")))));
    const { changes } = chat.feed.state.turns[0];
    for (const { path, added, removed } of changes.files) assert.deepEqual([added, removed], [1, 1], path);
    await host.workspace.applyRestore(chat.id, await host.workspace.planRestore([changes]), Object.keys(files));
    for (const [name, content] of Object.entries(files))
      assert.deepEqual(readFileSync(join(root, name)), Buffer.from(content));
  });
});
