import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { lastAnswer } from "../../../src/fusion/model/state.ts";
import { Reviews, rewriteOnDisk } from "../../../src/workspace/review/reviews.ts";
import { scriptedAgent } from "../../support/agent/index.ts";
import { converse, TestHost } from "../../support/host.ts";
import { tempDir } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { rethrow } from "./desk.ts";

describe("What a chat's turns put up for review", () => {
  let test: TestHost;
  let reviews: Reviews;

  function start(files, sidekickTurns) {
    const lead = scriptedAgent({ turns: (turn) => turn.sidekick("work").then(() => "Done.") });
    const sidekick = scriptedAgent({ turns: sidekickTurns });
    const stateDir = tempDir();
    reviews = new Reviews(stateDir, rethrow);
    const config = {
      agents: { lead: lead.config, sidekick: sidekick.config },
      "lead.agent": "lead",
      "sidekick.agent": "sidekick",
      permissions: "all",
    };
    test = new TestHost(config, { roots: [tempDir(files)], stateDir, reviews });
    return { lead, sidekick, chat: test.host.newChat() };
  }
  const pathOf = (name) => test.host.workspace.absolute(name);
  const offered = (name) => {
    const { hunks = [], page } = reviews.look(pathOf(name)) ?? {};
    return hunks.map(({ added, removed, byCommand }) =>
      [...removed.map((line) => `-${line}`), ...added.map((at) => `+${page.lines[at]}`), byCommand ? "$" : ""]
        .join("")
        .replaceAll("\n", ""),
    );
  };
  const userEdits = (name, from, to) =>
    writeFileSync(pathOf(name), readFileSync(pathOf(name), "utf8").replace(from, to));
  const revert = (name, index) => {
    const review = reviews.look(pathOf(name));
    rewriteOnDisk(reviews.revert(review, [review.hunks[index]]));
    reviews.look(pathOf(name));
  };
  afterEach(() => test.close());

  it("has each edit as it is made, a command's work, and nothing that another program wrote in between", async () => {
    const files = { "a.txt": "a\nb\nc\nd\n", "b.txt": "b\n", "c.txt": "c\n", "gone.txt": "g\n", ".gitignore": "out\n" };
    const { sidekick, chat } = start(files, async (turn) => {
      await turn.write("a.txt", "A\nb\nc\nd\n");
      await turn.gate("first");
      await turn.write("a.txt", `${await turn.read("a.txt")}e\n`);
      await turn.write("b.txt", `${await turn.read("b.txt")}unasked\n`, { ask: false });
      await turn.write("new.txt", "new\n", { ask: false });
      await turn.write("out", "ignored\n");
      await turn.run("echo more >> c.txt; rm gone.txt; printf '\\0' > image");
    });
    chat.send({ text: "Go" });
    await sidekick.reached("first");
    await waitFor(() => offered("a.txt").join() === "-a+A");
    userEdits("a.txt", "c", "mine");
    userEdits("b.txt", "b", "mine");
    sidekick.open("first");
    await chat.idle();
    assert.equal(lastAnswer(chat.feed.state), "Done.");
    assert.deepEqual(["a.txt", "b.txt", "c.txt", "new.txt", "out"].map(offered), [
      ["-a+A", "+e"],
      [],
      ["+more$"],
      ["+new"],
      [],
    ]);
    const whole = reviews.files.filter((file) => file.whole).map(({ record }) => test.host.workspace.name(record.path));
    assert.deepEqual(whole.sort(), ["b.txt", "gone.txt", "image"]);
    assert.deepEqual(reviews.pendingOf(chat.id), { files: 6, changes: 7, added: 4, removed: 1 });
    await test.host.deleteChat(chat.id);
    assert.deepEqual(reviews.files, []);
  });

  it("ends with a chat that a killed window never stored, and with no other", async () => {
    const { chat } = start({ "a.txt": "a\n" }, (turn) => turn.write("a.txt", "A\n"));
    await converse(chat, "Go");
    writeFileSync(pathOf("b.txt"), "b\n");
    reviews.offer(pathOf("b.txt"), undefined, Buffer.from("b\n"), { chat: "lost", turn: "turn", at: Date.now() });
    test.host.workspace.endAbandonedReviews();
    assert.deepEqual([offered("a.txt"), offered("b.txt"), reviews.store.chats()], [["-a+A"], [], [chat.id]]);
  });

  it("tells both roles of a revert, during a handoff and between turns, and of its undo", async () => {
    const { lead, sidekick, chat } = start({ "a.txt": "a\nb\nc\n" }, async (turn) => {
      if (turn.index > 0) return "Noted.";
      await turn.write("a.txt", "X\nb\nY\n");
      await turn.gate("written");
      return "Written.";
    });
    chat.send({ text: "Go" });
    await sidekick.reached("written");
    await waitFor(() => offered("a.txt").length === 2);
    revert("a.txt", 0);
    await waitFor(() => chat.feed.state.handoff.entries.some(({ type }) => type === "update"));
    sidekick.open("written");
    await chat.idle();
    assert.match(
      sidekick.prompts()[1],
      /reverted these changes.*\n- a\.txt:1: removing 1 line \("a"\) and adding 1 line \("X"\)/,
    );

    revert("a.txt", 0);
    await converse(chat, "Again");
    for (const role of [lead, sidekick]) {
      assert.match(role.prompts().at(-1), /a\.txt:3: removing 1 line \("c"\) and adding 1 line \("Y"\)/);
      assert.doesNotMatch(role.prompts().at(-1), /a\.txt:1/);
    }
    rewriteOnDisk(reviews.undo().rewrites[0]);
    reviews.look(pathOf("a.txt"));
    await converse(chat, "Once more");
    for (const role of [lead, sidekick]) assert.match(role.prompts().at(-1), /undid a revert.*\n- a\.txt:3/);
  });
});
