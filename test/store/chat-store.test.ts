import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import type { ChatEvent } from "../../src/fusion/model/events.ts";
import { foldAll } from "../../src/fusion/model/fold.ts";
import { acquireLock, tryLock } from "../../src/store/lock.ts";
import { memoryJournal } from "../../src/store/memory-journal.ts";
import { cleanEnv } from "../support/process.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { chunk, said, TestStore } from "./chats.ts";

const forked = (from: string): ChatEvent => ({ type: "forked", from, at: 3 });
const withoutNotices = (events: ChatEvent[]) => events.filter(({ type }) => type !== "notice");

function startWriter(store: TestStore, name: string, count: string) {
  const args = [join(import.meta.dirname, "chat-writer.ts"), store.options.stateDir, name, count];
  return spawn(process.execPath, args, { env: cleanEnv(), stdio: ["pipe", "pipe", "inherit"] });
}

describe("a journal", () => {
  it("touches nothing before its first event, and writes that at once", async () => {
    const store = new TestStore();
    await store.create("unused").close();
    const journal = store.create("a");
    assert.deepEqual(readdirSync(store.options.stateDir), []);
    journal.append(said("猫\n\u2028\ud83d"));
    assert.deepEqual(await store.read("a"), [said("猫\n\u2028\ud83d")]);
    await journal.close();
  });

  it("merges chunks into one line, and writes them without being asked", async () => {
    const store = new TestStore();
    const journal = store.create("a");
    for (let count = 0; count < 20_000; count++) journal.append(chunk("12345"));
    assert.deepEqual(await waitFor(() => store.read("a")), [chunk("12345".repeat(20_000))]);
    journal.append(chunk("end"));
    await journal.close();
    assert.deepEqual((await store.read("a")).at(-1), chunk("end"));
  });

  it("gives bodies back, after closing too, and nothing else by a made-up ref", async () => {
    for (const journal of [new TestStore().create("a"), memoryJournal()]) {
      const ref = journal.putBody("\uFEFFlong 😀");
      await journal.close();
      assert.equal(await journal.readBody(ref), "\uFEFFlong 😀");
      await assert.rejects(journal.readBody("0"), /no longer stored/);
      await assert.rejects(journal.readBody("../journal"), /not a valid id|no longer stored/);
    }
  });

  it("is private to the user", async function () {
    if (process.platform === "win32") this.skip();
    const dir = tempDir();
    const journal = new TestStore({ stateDir: join(dir, "state"), globalDir: join(dir, "global") }).create("a");
    journal.putBody("body");
    journal.append(said("x"));
    for (const name of readdirSync(dir, { recursive: true }))
      assert.equal(statSync(join(dir, String(name))).mode & 0o077, 0, String(name));
    await journal.close();
  });

  it("loses only the torn line, wherever it is cut, and carries on", async () => {
    const store = new TestStore();
    const events = [said("é"), chunk("猫")];
    await store.save("a", ...events);
    const whole = readFileSync(store.path("a"));
    for (let length = 0; length <= whole.length; length++) {
      const cut = whole.subarray(0, length);
      writeFileSync(store.path("a"), cut);
      const { journal } = await store.open("a");
      journal.append(said("next"));
      await journal.close();
      const complete = Math.max(0, String(cut).split("}").length - 2);
      assert.deepEqual(withoutNotices(await store.read("a")), [...events.slice(0, complete), said("next")]);
      assert.deepEqual(readFileSync(store.path("a")).subarray(0, length), cut);
    }
  });

  it("skips corrupt lines in the middle, and says so once", async () => {
    const store = new TestStore();
    await store.save("a", said("one"), said("two"));
    const lines = readFileSync(store.path("a"), "utf8").split("\n");
    lines.splice(2, 0, "\0\0\0", "null", '{"type":"tool","role":"lead","at":1}', '{"type":"odd","at":1}');
    writeFileSync(store.path("a"), `\uFEFF${lines.join("\r\n")}`);
    for (let time = 0; time < 2; time++) {
      const { events, journal } = await store.open("a");
      await journal.close();
      const texts = ["one", "two", "4 lines of this chat's file are damaged. Everything else was loaded."];
      assert.deepEqual(
        events.map(({ text }) => text),
        texts,
      );
    }
  });

  it("keeps every line that random damage did not reach", async () => {
    const store = new TestStore();
    const events = Array.from({ length: 20 }, (_, index) => said(`message ${index}`));
    await store.save("a", ...events);
    const whole = readFileSync(store.path("a"));
    const start = whole.indexOf("\n");
    const property = fc.asyncProperty(
      fc.integer({ min: start, max: whole.length - 1 }),
      fc.nat(255),
      async (at, byte) => {
        writeFileSync(store.path("a"), Buffer.from(whole).fill(byte, at, at + 1));
        const loaded = await store.read("a");
        foldAll(loaded);
        assert.ok(loaded.length >= events.length - 2);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it("of a newer version is listed with the reason, and left untouched", async () => {
    const store = new TestStore();
    const files = { "chats/a/journal.jsonl": '{"format":"fusion-chat","version":2}\nnew' };
    writeFiles(store.options.stateDir, files);
    for (const action of [
      () => store.open("a"),
      () => store.read("a"),
      () => store.rename("a", "x"),
      () => store.delete("a"),
    ])
      await assert.rejects(action, /newer version of Fusion/);
    assert.match((await store.list())[0].problem, /newer version/);
    assert.deepEqual([readFiles(store.options.stateDir), existsSync(store.path("a", "lock"))], [files, false]);
  });
});

describe("the chat store", () => {
  it("lists chats newest first, with or without their summaries, past stray files", async () => {
    const store = new TestStore();
    await store.save("old", said("  First\nmessage"));
    await store.save("new", said("x"), { type: "title", title: "Named", at: 5 });
    utimesSync(store.path("old"), 1000, 1000);
    writeFiles(store.options.stateDir, { "chats/.DS_Store": "", "chats/stray": "", "chats/old/summary.json": "{" });
    const chats = await store.list();
    assert.deepEqual(
      chats.map(({ title }) => title),
      ["Named", "First message"],
    );
    await store.rename("old", "Renamed");
    assert.deepEqual(await store.list(), [chats[0], { ...chats[1], title: "Renamed" }]);
  });

  it("finds every word in any case, even one that was streamed in two parts", async () => {
    const store = new TestStore();
    await store.save(
      "a",
      said("Fix the Café (v2)"),
      chunk("The pars"),
      { type: "told", count: 0, at: 2 },
      chunk("er works"),
    );
    await store.save("b", said("café only"));
    const found = async (query) => (await store.search(query)).map(({ id }) => id).sort();
    assert.deepEqual(await found("CAFÉ"), ["a", "b"]);
    assert.deepEqual(await found("parser (v2)"), ["a"]);
    assert.deepEqual([await found(".*"), await found("attachments")], [[], []]);
    assert.match((await store.search("parser"))[0].excerpt, /The parser works$/);
  });

  it("keeps a deleted chat's context only while a fork may need it", async () => {
    const store = new TestStore();
    const journal = store.create("origin");
    const [early, late] = [journal.putBody("early"), journal.putBody("late")];
    const message = { ...said("m"), attachments: [{ label: "a", body: { preview: "", length: 5, ref: early } }] };
    journal.append(message);
    writeFiles(journal.contextDir("lead"), { session: "context" });
    await assert.rejects(store.delete("origin"), /open in another window/);
    await journal.close();
    await store.copyBodies("origin", "fork", [message]);
    await store.save("fork", message, forked("origin"));
    await store.delete("origin");

    const fork = (await store.open("fork")).journal;
    assert.equal(await fork.readBody(early), "early");
    await assert.rejects(fork.readBody(late));
    assert.deepEqual(readFiles(store.path("origin", "")), { deleted: "", "lead/session": "context" });
    assert.equal(fork.contextDir("lead", "origin"), store.path("origin", "lead"));
    await fork.close();
    await store.delete("fork");
    assert.deepEqual(readdirSync(join(store.options.stateDir, "chats")), []);
  });

  it("brings over the chats of a folder that is gone", async () => {
    const old = new TestStore();
    await old.save("a", said("moved"));
    writeFiles(old.path("a", "lead"), { session: "context" });
    const here = new TestStore({ globalDir: old.options.globalDir });
    assert.deepEqual(await here.movedFolders(), []);
    rmSync(old.options.root, { recursive: true });
    const [folder] = await here.movedFolders();
    const { journal } = await old.open("a");
    await assert.rejects(here.bringOver(folder), /open in another window/);
    await journal.close();
    assert.deepEqual(await here.bringOver(folder), ["a"]);
    assert.deepEqual([await here.titles(), await here.movedFolders()], [["moved"], []]);
    assert.deepEqual(readFiles(here.path("a", "lead")), { session: "context" });
    assert.equal(statSync(here.path("a", "")).mode & 0o077, statSync(here.options.stateDir).mode & 0o077);
  });
});

describe("two windows", () => {
  it("lose no chat, and never write one at the same time", async () => {
    const store = new TestStore();
    await store.save("shared", said("0"));
    const exits = ["x", "y"].map((name) => once(startWriter(store, name, "25"), "close"));
    assert.deepEqual(
      (await Promise.all(exits)).map(([code]) => code),
      [0, 0],
    );
    assert.equal(new Set(await store.titles()).size, 51);
    assert.deepEqual(
      await store.read("shared"),
      Array.from({ length: 51 }, (_, index) => said(`${index}`)),
    );
  });

  it("refuse a chat that the other has open, and take it over once that is killed", async () => {
    const store = new TestStore();
    await store.save("shared", said("0"));
    const other = startWriter(store, "other", "hold");
    try {
      await once(other.stdout, "data");
      await assert.rejects(store.open("shared"), /open in another window/);
    } finally {
      other.kill("SIGKILL");
    }
    await once(other, "close");
    const { events, journal } = await store.open("shared");
    assert.deepEqual(events, [said("0"), said("other")]);
    await journal.close();
  });

  it("are not kept out by a process that merely has the dead writer's id", async function () {
    if (process.platform !== "linux") this.skip();
    const dir = tempDir();
    const lock = tryLock(dir);
    const [space, pid] = readdirSync(dir)[0].split(".");
    lock.release();
    writeFiles(dir, { [`${space}.${pid}.1.earlier`]: "" });
    assert.ok(tryLock(dir));
  });

  it("respect a writer on another machine until it falls silent", async () => {
    const dir = tempDir({ "elsewhere.1.1.claim": "" });
    assert.equal(await acquireLock(dir), undefined);
    utimesSync(join(dir, "elsewhere.1.1.claim"), 0, 0);
    assert.ok(await acquireLock(dir));
  });
});
