import assert from "node:assert/strict";
import { Conversations } from "../../src/editor/conversations.ts";
import { statusOf } from "../../src/editor/status.ts";
import { lastAnswer } from "../../src/fusion/model/state.ts";
import { type Script, scriptedAgent } from "../support/agent/index.ts";
import { converse, nextQuestion, noticesOf, TestHost } from "../support/host.ts";
import { isAlive, waitForExit } from "../support/process.ts";
import { waitFor } from "../support/wait.ts";

describe("A window's conversations", () => {
  let test: TestHost;
  let bookmark: string | undefined;
  let conversations: Conversations;

  function openWindow() {
    const write = (id: string | undefined) => {
      bookmark = id;
    };
    conversations = new Conversations(test.host, { read: () => bookmark, write }, { shown() {}, activity() {} });
  }

  function start(lead: Script, sidekick: Script = {}, invocation?: "lead" | "sidekick") {
    const agents = { lead: scriptedAgent(lead), sidekick: scriptedAgent(sidekick) };
    const entries = Object.entries(agents).map(([role, { config }]) => [
      role,
      { ...config, lifetime: role === invocation ? "invocation" : "durable" },
    ]);
    test = new TestHost({ agents: Object.fromEntries(entries), "lead.agent": "lead", "sidekick.agent": "sidekick" });
    bookmark = undefined;
    openWindow();
    return agents;
  }

  async function reload() {
    await conversations.close();
    await test.reload();
    openWindow();
  }

  const status = () => statusOf(conversations.current, conversations.open, true);
  const showNewChat = () => conversations.show(test.host.newChat());

  afterEach(() => conversations.close());

  it("gives one chat to callers that ask at once", async () => {
    start({});
    const [first, second] = await Promise.all([conversations.chat(), conversations.chat()]);
    assert.equal(first, second);
  });

  it("brings back the last chat after a reload, but not one that the user has left", async () => {
    start({ turns: "Hello." });
    await converse(await conversations.chat(), "Hi");
    await reload();
    assert.equal(lastAnswer((await conversations.chat()).feed.state), "Hello.");
    showNewChat();
    await reload();
    assert.deepEqual((await conversations.chat()).feed.state.entries, []);
  });

  it("keeps the chat that the user opened while the last one was being read", async () => {
    start({ turns: "Hello." });
    await converse(await conversations.chat(), "Hi");
    await reload();
    const restoring = conversations.chat();
    const opened = test.host.newChat();
    conversations.show(opened);
    assert.equal(await restoring, opened);
    assert.equal(conversations.current, opened);
  });

  it("starts a new chat, and says why, when the last one cannot be opened", async () => {
    start({});
    bookmark = "gone";
    assert.match(noticesOf(await conversations.chat()).join(), /The last chat was not reopened/);
  });

  it("lets a replaced chat finish, and then ends its agents", async () => {
    const { lead } = start({ turns: (turn) => turn.gate("work").then(() => "Done.") });
    const first = await conversations.chat();
    first.send({ text: "Work" });
    await lead.reached("work");
    assert.deepEqual(status(), { type: "working", role: "lead" });
    showNewChat();
    assert.deepEqual(status(), { type: "background", count: 1 });
    lead.open("work");
    await waitForExit(lead.pids());
    assert.deepEqual(status(), { type: "idle", paired: true });
    assert.equal(lastAnswer((await conversations.find(first.id)).feed.state), "Done.");
  });

  it("puts the question of a chat that is not shown first in the status", async () => {
    start({ turns: (turn) => turn.sidekick("Test") }, { turns: (turn) => turn.run("node --version") });
    const first = await conversations.chat();
    first.send({ text: "Work" });
    showNewChat();
    await nextQuestion(first);
    assert.deepEqual(status(), { type: "asking", role: "sidekick", conversationId: first.id });
  });

  for (const role of ["lead", "sidekick"] as const) {
    it(`keeps a replaced chat open while its ${role}'s context lives only in memory`, async () => {
      const agents = start({ turns: (turn) => turn.sidekick("Look") }, { turns: "Seen." }, role);
      const first = await conversations.chat();
      await converse(first, "Work");
      assert.equal(bookmark, role === "lead" ? undefined : first.id);
      const second = test.host.newChat();
      conversations.show(second);
      showNewChat();
      await waitFor(() => !test.host.chats.has(second.id));
      assert.equal(await conversations.find(first.id), first);
      assert.ok(agents[role].pids().every(isAlive));
    });
  }

  it("keeps a held chat open until the hold ends", async () => {
    start({});
    const first = await conversations.chat();
    await conversations.hold(first, async () => {
      showNewChat();
      await first.idle();
      assert.ok(test.host.chats.has(first.id));
    });
    await waitFor(() => !test.host.chats.has(first.id));
  });

  it("acts on the chat that was last focused, and goes back to the one before when its tab closes", async () => {
    start({});
    const beside = await conversations.chat();
    const [one, two] = [test.host.newChat(), test.host.newChat()];
    for (const chat of [one, two]) conversations.pin(chat);
    assert.equal(await conversations.chat(), beside);
    conversations.show(two);
    conversations.focus({ tab: one.id });
    assert.equal(await conversations.chat(), one);
    conversations.unpin(one.id);
    assert.equal(await conversations.chat(), two);
    await conversations.delete(two.id);
    assert.deepEqual([conversations.current, conversations.places.tabs.size], [beside, 0]);
  });

  it("keeps a chat open for its tab, and lets it finish when that closes", async () => {
    const { lead } = start({ turns: (turn) => turn.gate("work").then(() => "Done.") });
    const [first, idle] = [await conversations.chat(), test.host.newChat()];
    for (const chat of [first, idle]) conversations.pin(chat);
    first.send({ text: "Work" });
    showNewChat();
    conversations.unpin(first.id);
    await lead.reached("work");
    lead.open("work");
    await waitFor(() => !test.host.chats.has(first.id));
    assert.equal(lastAnswer(first.feed.state), "Done.");
    assert.ok(test.host.chats.has(idle.id));
  });

  it("shows a new chat in place of a deleted one", async () => {
    start({ turns: "Hello." });
    const first = await conversations.chat();
    await converse(first, "Hi");
    await conversations.delete(first.id);
    assert.notEqual(conversations.current?.id, first.id);
    assert.equal(bookmark, undefined);
  });
});
