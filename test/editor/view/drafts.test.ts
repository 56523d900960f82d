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
  const drafts = () => new Drafts(window.stateDir, { info: assert.fail, trace() {} });
  const onDisk = () =>
    globSync("**/draft-text.json", { cwd: window.stateDir }).map(
      (path) => JSON.parse(readFileSync(join(window.stateDir, path), "utf8")).value,
    );

  beforeEach(() => {
    const stateDir = tempDir();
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

  it("bring what was typed in a chat without messages back with the next new chat", async () => {
    const first = drafts();
    await first.open(await window.host.openChat(STORED_CHAT));
    await first.open(window.host.newChat());
    await first.change({ text: "An idea" });
    assert.equal((await drafts().open(window.host.newChat())).text, "An idea");
  });

  it("go with a deleted chat, whatever the page still sends", async () => {
    const first = drafts();
    await first.open(await window.host.openChat(STORED_CHAT));
    await window.host.deleteChat(STORED_CHAT);
    await first.change({ text: "Too late" });
    assert.deepEqual(onDisk(), []);
  });
});
