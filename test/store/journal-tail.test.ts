import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { readJournalTail } from "../../src/store/journal-tail.ts";
import { ChatFolder } from "../../src/store/layout.ts";
import { chunk, said, TestStore } from "./chats.ts";

async function saved(...events) {
  const store = new TestStore();
  await store.save("a", ...events);
  return new ChatFolder(store.options.stateDir, "a");
}

describe("The tail of a journal", () => {
  const long = "é".repeat(100_000);
  const aside = (text) => ({ ...chunk(text), role: "sidekick" });

  it("is all of a short chat, without a torn last line", async () => {
    const folder = await saved(said("one"), chunk("two"));
    appendFileSync(folder.journal, '{"type":"te');
    assert.deepEqual(await readJournalTail(folder), [said("one"), chunk("two")]);
  });

  it("does not begin in the middle of a message", async () => {
    const usage = { type: "context", role: "lead", used: 1, size: 2, at: 2 };
    const folder = await saved(said("one"), chunk(long), usage, chunk("its end"), said("two"), chunk("three"));
    assert.deepEqual(await readJournalTail(folder), [said("two"), chunk("three")]);
  });

  it("leaves out the steps of a handoff that began before it", async () => {
    const start = { type: "handoff-start", id: "h", brief: "b", by: "lead", timeoutMs: 1, at: 2 };
    const folder = await saved(said("one"), { ...start, brief: long }, said("two"), aside("cut"), start, aside("kept"));
    assert.deepEqual(await readJournalTail(folder), [said("two"), start, aside("kept")]);
  });

  it("is empty for a chat of a newer version", async () => {
    const folder = await saved(said("one"));
    writeFileSync(folder.journal, readFileSync(folder.journal, "utf8").replace('"version":1', '"version":2'));
    assert.deepEqual(await readJournalTail(folder), []);
  });
});
