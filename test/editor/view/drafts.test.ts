import assert from "node:assert/strict";
import { cpSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Drafts } from "../../../src/editor/view/drafts.ts";
import { TestHost } from "../../support/host.ts";
import { projectRoot } from "../../support/process.ts";
import { tempDir } from "../../support/temp.ts";

const SAMPLES = join(projectRoot, "test/fixtures/stored/v1/state");
const STORED_CHAT = "5d2e968174a8";

describe("The drafts of a workspace", () => {
  let window: TestHost;
  let places: Record<string, "tab" | "sidebar">;
  const drafts = () => new Drafts(window.stateDir, { info: assert.fail, trace() {} }, (id) => places[id]);
  const typed = async (all: Drafts, place: "tab" | "sidebar", text: string) => {
    const chat = window.host.newChat();
    places[chat.id] = place;
    assert.equal((await all.open(chat)).text, "");
    await all.change(chat, { text, items: [{ type: "problems", label: text }] });
    return chat;
  };
  const onDisk = () =>
    globSync("**/draft-text.json", { cwd: window.stateDir }).map(
      (path) => JSON.parse(readFileSync(join(window.stateDir, path), "utf8")).value,
    );

  beforeEach(() => {
    const stateDir = tempDir();
    places = {};
    cpSync(SAMPLES, stateDir, { recursive: true });
    window = new TestHost({}, { stateDir });
  });
  afterEach(() => window.close());

  it("give the first release's draft to the chat that comes back, and to no other", async () => {
    const chat = await window.host.openChat(STORED_CHAT);
    const first = drafts();
    const draft = await first.open(chat);
    assert.deepEqual([draft.text, draft.items.map(({ type }) => type)], ["And in Dutch?", ["text", "file"]]);
    assert.deepEqual(await first.open(window.host.newChat()), { text: "", items: [] });
    assert.deepEqual(await drafts().open(chat), draft);
    assert.deepEqual(onDisk(), ["And in Dutch?"]);
  });

  it("keep a message that is refused after its tab has closed", async () => {
    const all = drafts();
    await all.open(await window.host.openChat(STORED_CHAT));
    const chat = await typed(all, "tab", "Typed since");
    delete places[chat.id];
    await all.add(chat, { text: "Refused", items: [] });
    assert.equal((await all.open(window.host.newChat())).text, "Typed since\n\nRefused");
  });

  it("bring what was typed in a chat without messages back with the next new chat", async () => {
    const first = drafts();
    await first.open(await window.host.openChat(STORED_CHAT));
    const chat = window.host.newChat();
    await first.open(chat);
    await first.change(chat, { text: "An idea" });
    assert.equal((await drafts().open(window.host.newChat())).text, "An idea");
  });

  it("keep what one window typed in a new chat when another types in its own", async () => {
    const [first, second] = [drafts(), drafts()];
    await first.open(await window.host.openChat(STORED_CHAT));
    const [one, two] = [window.host.newChat(), window.host.newChat()];
    await first.open(one);
    await second.open(two);
    await first.change(one, { text: "A long" });
    await second.change(two, { text: "Hm" });
    await first.change(one, { text: "A long message" });
    await second.change(two, { text: "" });
    assert.deepEqual(onDisk().sort(), ["A long message", "And in Dutch?"]);
    assert.equal((await drafts().open(window.host.newChat())).text, "A long message");
  });

  it("keep new chats in tabs apart, across a reload, and give a closed tab's to the next new chat", async () => {
    const first = drafts();
    await first.open(await window.host.openChat(STORED_CHAT));
    const [one, two] = [await typed(first, "tab", "One"), await typed(first, "tab", "Two")];
    await typed(first, "sidebar", "Beside");

    const second = drafts();
    const successor = window.host.newChat();
    second.inherit(successor, two.id);
    places = { [one.id]: "tab", [successor.id]: "tab" };
    assert.equal((await second.open(window.host.newChat())).text, "Beside");
    assert.deepEqual(await second.open(successor), { text: "Two", items: [{ type: "problems", label: "Two" }] });

    const next = window.host.newChat();
    places = { [successor.id]: "tab", [next.id]: "tab" };
    assert.equal((await second.open(next)).text, "One");
    assert.deepEqual(onDisk().sort(), ["And in Dutch?", "Beside", "One", "Two"]);
  });

  it("let a new chat take its draft from the side bar into a tab", async () => {
    const all = drafts();
    await all.open(await window.host.openChat(STORED_CHAT));
    const chat = await typed(all, "sidebar", "Mine");
    places[chat.id] = "tab";
    assert.equal((await all.open(chat)).text, "Mine");
    await typed(all, "sidebar", "Another");
    assert.equal((await all.open(chat)).text, "Mine");
  });

  it("go with a deleted chat, whatever the page still sends", async () => {
    const first = drafts();
    const chat = await window.host.openChat(STORED_CHAT);
    await first.open(chat);
    await window.host.deleteChat(STORED_CHAT);
    await first.change(chat, { text: "Too late" });
    assert.deepEqual(onDisk(), []);
  });
});
