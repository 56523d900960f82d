import assert from "node:assert/strict";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { Decisions } from "../../../src/editor/review/decisions.ts";
import { narrowToHunks } from "../../../src/editor/review/narrow.ts";
import { changesOf } from "../../../src/editor/review/subject.ts";
import { Reviews } from "../../../src/workspace/review/reviews.ts";
import { scriptedAgent } from "../../support/agent/index.ts";
import { converse, TestHost } from "../../support/host.ts";
import { tempDir } from "../../support/temp.ts";
import { rethrow } from "../../workspace/review/desk.ts";

describe("A file in the list of changes, and its hunks", () => {
  let test: TestHost;
  afterEach(() => test.close());

  /** Two turns, which change the first line and then the last. */
  async function start() {
    const lead = scriptedAgent({
      turns: (turn) => turn.write("a.txt", turn.index ? "X\nb\nY\n" : "X\nb\nc\n").then(() => "Done."),
    });
    const stateDir = tempDir();
    const reviews = new Reviews(stateDir, rethrow);
    const config = { agents: { lead: lead.config }, "lead.agent": "lead", enabled: false, permissions: "all" };
    test = new TestHost(config, { roots: [tempDir({ "a.txt": "a\nb\nc\n" })], stateDir, reviews });
    const { workspace } = test.host;
    const chat = test.host.newChat();
    await converse(chat, "One");
    await converse(chat, "Two");
    const { state } = chat.feed;
    const subject = { conversationId: chat.id, title: "" };
    const decisionsOn = (turnId?: string, of = reviews) =>
      new Decisions(
        of,
        { ...subject, turnId },
        { state, absolute: (name) => workspace.absolute(name) },
        { get: () => undefined },
        Date.now(),
      );
    return { reviews, workspace, chat, subject, decisionsOn, path: workspace.absolute("a.txt") };
  }
  const file = { path: "a.txt", after: "" };

  it("are kept together, turn by turn, and open again after an undo", async () => {
    const { reviews, chat, decisionsOn, path } = await start();
    const [first, second] = chat.feed.state.turns.map(({ id }) => id);
    const states = () => [first, second, undefined].map((id) => decisionsOn(id).stateOf(file));
    decisionsOn(first).keep(["a.txt"]);
    assert.deepEqual(states(), ["kept", "open", "open"]);
    reviews.keep(path, reviews.look(path).hunks[0].ids);
    assert.deepEqual(states(), ["kept", "kept", "kept"]);
    reviews.undo();
    assert.deepEqual(states(), ["kept", "open", "open"]);
  });

  it("go back together, but for the kept hunks and the user's lines", async () => {
    const { reviews, workspace, chat, subject, decisionsOn, path } = await start();
    reviews.keep(path, reviews.look(path).hunks[0].ids);
    writeFileSync(path, "X\nmine\nb\nY\n");
    const sets = await changesOf(chat, subject);
    const parts = { workspace, chat: chat.id, decisions: decisionsOn() };
    const { plan, done } = await narrowToHunks(parts, await workspace.planRestore(sets), sets);
    assert.equal(plan.items[0].status, "safe");
    const restored = await workspace.applyRestore(chat.id, plan, ["a.txt"]);
    done(["a.txt"]);
    assert.deepEqual([readFileSync(path, "utf8"), reviews.look(path).hunks], ["X\nmine\nb\nc\n", []]);
    await workspace.applyRestore(chat.id, await workspace.planUndo(restored), ["a.txt"]);
    assert.deepEqual(
      reviews.look(path).hunks.map(({ added }) => added),
      [[3]],
    );
  });

  it("stay open under a new name, and are not reverted under the old one", async () => {
    const { reviews, workspace, chat, subject, decisionsOn, path } = await start();
    renameSync(path, workspace.absolute("b.txt"));
    reviews.move(path, workspace.absolute("b.txt"));
    assert.equal(decisionsOn().stateOf(file), "open");
    const sets = await changesOf(chat, subject);
    const parts = { workspace, chat: chat.id, decisions: decisionsOn() };
    const { plan } = await narrowToHunks(parts, await workspace.planRestore(sets), sets);
    assert.deepEqual([plan.items[0].status, /b\.txt/.test(plan.items[0].reason)], ["impossible", true]);
    decisionsOn().keep(["a.txt"]);
    assert.deepEqual([decisionsOn().stateOf(file), reviews.pendingOf().changes], ["kept", 0]);
  });

  it("is open in a chat that has no hunks on record, until it is kept whole", async () => {
    const { decisionsOn } = await start();
    const empty = new Reviews(tempDir(), rethrow);
    assert.equal(decisionsOn(undefined, empty).stateOf(file), "open");
    decisionsOn(undefined, empty).keep(["a.txt"]);
    assert.equal(decisionsOn(undefined, empty).stateOf(file), "kept");
    empty.undo();
    assert.equal(decisionsOn(undefined, empty).stateOf(file), "open");
  });
});
