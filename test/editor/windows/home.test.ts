import assert from "node:assert/strict";
import { appendFileSync, cpSync, existsSync, mkdirSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { SavedDraft } from "../../../src/editor/view/saved-draft.ts";
import { homeOf } from "../../../src/editor/windows/home.ts";
import { gatherStranded } from "../../../src/editor/windows/stranded.ts";
import { digest } from "../../../src/system/digest.ts";
import { said, TestStore } from "../../store/chats.ts";
import { TestHost } from "../../support/host.ts";
import { projectRoot } from "../../support/process.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";

const SAMPLES = join(projectRoot, "test", "fixtures", "stored", "v1");
const SAMPLE_CHAT = "5d2e968174a8";

describe("A folder's home", () => {
  let data: string;
  let root: string;
  let window: TestHost | undefined;

  const storage = (id: string) => join(data, "workspaceStorage", id, "fusion");
  const place = (id: string, folder = root) => ({
    root: folder,
    storageDir: storage(id),
    globalDir: join(data, "all"),
  });
  const storeIn = (id: string) => new TestStore({ stateDir: storage(id), globalDir: join(data, "all"), root });
  const titles = async () => (await window.host.store.list()).map(({ title }) => title).sort();

  async function open(id: string) {
    const { globalDir } = place(id);
    window ??= new TestHost({}, { roots: [root], stateDir: await homeOf(place(id)), globalDir });
    return gatherStranded(window.host, place(id));
  }

  beforeEach(() => {
    [data, root, window] = [tempDir(), tempDir(), undefined];
  });
  afterEach(() => window?.close());

  it("is the same for each window, for a link to it, and with folders added", async () => {
    const link = join(tempDir(), "link");
    symlinkSync(root, link, "junction");
    for (const given of [place("-1a-2"), place("-1a"), place("-1a-9"), place("multi"), place("other", link)])
      assert.equal(await homeOf(given), storage("-1a"));
  });

  it("is where its chats already are, and never another folder's", async () => {
    await storeIn("single-1").save("a", said("one"));
    assert.equal(await homeOf(place("multi")), storage("single"));
    const [first, second] = [await homeOf(place("two", tempDir())), await homeOf(place("two", tempDir()))];
    assert.notEqual(first, second);
  });

  it("takes in stranded chats with their snapshots, rules, workflows and drafts", async () => {
    cpSync(join(SAMPLES, "state"), storage("id-2"), { recursive: true });
    cpSync(join(SAMPLES, "workflows"), join(storage("id-2"), "workflows"), { recursive: true });
    cpSync(join(SAMPLES, "rules"), join(storage("id-2"), "permissions", digest(root)), { recursive: true });
    await storeIn("id").save("a", said("At home"));
    await storeIn("multi-1").save("b", said("With a folder added"));
    writeFiles(storage("id"), { "draft-text.json": '{"version":1,"value":"Mine"}' });

    assert.deepEqual(await open("id-1"), []);
    const { host, stateDir } = window;
    assert.deepEqual(await titles(), ["At home", "Translate the greeting", "With a folder added"]);
    const { changes } = (await host.openChat(SAMPLE_CHAT)).feed.state.turns[0];
    assert.equal(String(await host.workspace.read(changes.before, "src/greeting.txt")), "Hello\n");
    assert.deepEqual(await host.permissions.rules(), ["Run seq 700"]);
    assert.deepEqual(readdirSync(join(stateDir, "workflows")), readdirSync(join(SAMPLES, "workflows")));
    await open("id");
    const { text, items } = await new SavedDraft(stateDir, { info: assert.fail, trace() {} }).read();
    assert.deepEqual([text, items.length], ["Mine\n\nAnd in Dutch?", 2]);
  });

  it("leaves a live writer its chat, that chat's forks and its snapshots, until it has ended", async () => {
    cpSync(join(SAMPLES, "state"), storage("id-1"), { recursive: true });
    const stray = storeIn("id-1");
    await stray.save("fork", said("fork"), { type: "forked", from: SAMPLE_CHAT, at: 2 });
    await stray.save("free", said("free"));
    const { journal } = await stray.open(SAMPLE_CHAT);

    const waiting = await open("id");
    assert.deepEqual([waiting.map(({ id }) => id).sort(), await titles()], [[SAMPLE_CHAT, "fork"], ["free"]]);
    assert.equal(readdirSync(join(storage("id-1"), "snapshots/v1/packs")).length, 2);
    journal.append({ type: "title", title: "Written on", at: 3 });
    await journal.close();
    assert.deepEqual([await open("id"), await titles()], [[], ["Written on", "fork", "free"]]);
  });

  it("ends a move that was killed at any of its steps", async () => {
    const stray = storeIn("id-1");
    for (const id of ["half", "copied", "behind", "ahead"]) await stray.save(id, said(id));
    const here = (id: string) => join(storage("id"), "chats", id);
    writeFiles(`${here("half")}.moving`, { "journal.jsonl": "{" });
    for (const id of ["copied", "behind", "ahead"]) cpSync(stray.path(id, ""), here(id), { recursive: true });
    for (const file of [stray.path("behind"), join(here("ahead"), "journal.jsonl")])
      appendFileSync(file, `${JSON.stringify(said("later"))}\n`);
    writeFiles(join(storage("id-1"), "chats", "gone.1.moving"), { "journal.jsonl": "{" });

    assert.deepEqual(await open("id"), []);
    assert.deepEqual(readdirSync(here("")).sort(), ["ahead", "behind", "copied", "half"]);
    assert.deepEqual(readdirSync(join(storage("id-1"), "chats")), []);
    for (const id of ["behind", "ahead"]) assert.equal((await window.host.store.read(id)).length, 2);
  });

  it("offers a renamed folder its own chats, though a new folder has its old name and chats too", async () => {
    const old = storeIn("id");
    await old.save("a", said("old"));
    const renamed = join(tempDir(), "renamed");
    renameSync(root, renamed);
    mkdirSync(root);
    const { globalDir } = old.options;
    const here = new TestStore({ globalDir, root: renamed });
    const offered = async () => (await here.movedFolders()).flatMap(({ chats }) => chats.map(({ id }) => id));
    assert.deepEqual(await offered(), ["a"]);
    await old.save("b", said("new"));
    assert.deepEqual([await offered(), await new TestStore({ globalDir }).movedFolders()], [["a"], []]);
    await here.bringOver((await here.movedFolders())[0]);
    assert.deepEqual([await here.titles(), await old.titles(), existsSync(old.path("a"))], [["old"], ["new"], false]);
  });
});
