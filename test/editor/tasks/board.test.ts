import assert from "node:assert/strict";
import { Conversations } from "../../../src/editor/conversations.ts";
import { TaskBoard } from "../../../src/editor/tasks/board.ts";
import { PageTasks } from "../../../src/editor/tasks/page-tasks.ts";
import { repository } from "../../host/worktree/repository.ts";
import { converse, TestHost } from "../../support/host.ts";
import { readFiles, tempDir } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { playing } from "../../webview/agents.ts";

const NOTHING = { files: 0, added: 0, removed: 0 };

describe("The list of tasks", () => {
  let agent: ReturnType<typeof playing>;
  let places: { roots: [string]; stateDir: string };
  let toReview: Record<string, typeof NOTHING>;
  const windows: { close(): Promise<void> }[] = [];

  function openWindow(lifetime = "durable") {
    const config = { agents: { a: { ...agent.config, lifetime } }, "lead.agent": "a", enabled: false };
    const { host } = new TestHost({ ...config, permissions: "edits" }, places);
    const ended: string[] = [];
    const bookmark = { read: () => undefined, write() {} };
    const conversations = new Conversations(host, bookmark, { shown() {}, activity: () => board.notice() });
    const board = new TaskBoard(conversations, {
      inSight: (id) => conversations.current?.id === id,
      toReview: (id) => toReview[id] ?? NOTHING,
      ended: ({ feed }) => ended.push(feed.state.title),
      changed() {},
    });
    const close = () => {
      board.close();
      return conversations.close();
    };
    /** Starts a chat, and leaves it for a new one. */
    const start = (text: string) => {
      const chat = host.newChat();
      conversations.show(chat);
      chat.send({ text });
      conversations.show(host.newChat());
      return chat;
    };
    const lists = (...expected: string[]) =>
      waitFor(() => {
        board.refresh();
        assert.deepEqual(board.all.map(({ title, stage }) => `${title}: ${stage}`).sort(), expected.sort());
        return true;
      });
    windows.push({ close });
    return { conversations, board, ended, close, start, lists };
  }

  beforeEach(() => {
    places = { roots: [tempDir({ "a.txt": "zero\n" })], stateDir: tempDir() };
    toReview = {};
    agent = playing({
      edit: async (turn) => {
        await turn.gate("edit");
        await turn.write("a.txt", "one\ntwo\n");
        await turn.usage({ inputTokens: 10 }, { used: 10, size: 100, cost: { amount: 0.25, currency: "USD" } });
      },
      ask: (turn) => turn.run("node --version"),
      fail: () => Promise.reject(new Error("It broke.")),
      hang: (turn) => turn.gate("never"),
    });
  });
  afterEach(() => Promise.all(windows.splice(0).map(({ close }) => close())));

  it("follows chats in every window, and keeps those that are ready across a reload", async () => {
    const [one, two] = [openWindow(), openWindow()];
    const [edit, ask] = [one.start("play:edit"), one.start("play:ask")];
    for (const each of [one, two]) await each.lists("play:edit: working", "play:ask: waiting");
    assert.ok(two.board.all.every(({ elsewhere, cost }) => elsewhere && cost === "cost unknown"));

    await two.board.stop(ask.id);
    toReview[edit.id] = { files: 1, added: 1, removed: 1 };
    agent.open("edit");
    for (const each of [one, two]) await each.lists("play:edit: ready");
    assert.deepEqual([one.ended, two.ended], [["play:edit"], []]);

    await one.close();
    const three = openWindow();
    await three.lists("play:edit: ready");
    assert.deepEqual([three.board.all[0].cost, three.board.all[0].lines], ["$0.25", toReview[edit.id]]);
    toReview = {};
    await three.lists("play:edit: done");
    assert.deepEqual(three.board.all[0].lines, { files: 1, added: 2, removed: 1 });
    three.conversations.show(await three.conversations.find(edit.id));
    for (const each of [two, three]) await each.lists();
    assert.deepEqual(three.ended, []);
  });

  it("names work that failed or was cut off, until it is dismissed or deleted", async () => {
    const one = openWindow();
    const [failed, cutOff] = [one.start("play:fail"), one.start("play:hang")];
    await one.lists("play:fail: failed", "play:hang: working");
    one.board.dismiss([cutOff.id]);
    await one.close();
    const two = openWindow();
    await two.lists("play:fail: failed", "play:hang: interrupted");
    two.board.dismiss([cutOff.id]);
    await two.conversations.delete(failed.id);
    await openWindow().lists();
  });

  it("follows a worktree's apply and its undoing, even if the user has left the chat", async () => {
    places.roots = [repository({ "a.txt": "zero\n" })];
    const { conversations, board, lists } = openWindow();
    const { host } = conversations;
    const chat = await host.newWorktreeChat();
    conversations.show(chat);
    agent.open("edit");
    await converse(chat, "play:edit");
    await lists("play:edit: ready");
    assert.deepEqual([board.all[0].unapplied, board.all[0].lines], [true, { files: 1, added: 2, removed: 1 }]);

    const leaveDuring = async (work: () => Promise<unknown>) => {
      const held = conversations.hold(await conversations.take(chat.id), work);
      conversations.show(host.newChat());
      await held;
      await waitFor(() => !host.chats.has(chat.id), "the chat to close");
    };
    await leaveDuring(() => host.worktrees.apply(chat.id));
    await lists();
    await leaveDuring(() => host.worktrees.undo(chat.id));
    await lists("play:edit: ready");
  });

  it("says nothing of a chat that ends in sight with nothing to review", async () => {
    const { conversations, lists, ended } = openWindow();
    await converse(await conversations.chat(), "Hello");
    await lists();
    assert.deepEqual(ended, []);
  });

  it("keeps the task of a chat that is not saved off the disk", async () => {
    const { start, lists } = openWindow("invocation");
    start("Secret words");
    await lists("Secret words: done");
    assert.doesNotMatch(JSON.stringify(readFiles(places.stateDir)), /Secret words/);
  });

  it("tells a folded list only of stages, and a hidden page of nothing", async () => {
    const { board, start, lists } = openWindow();
    const posted = [];
    const page = new PageTasks(board, ({ tasks }) => posted.push(tasks.map(({ lines }) => lines?.added)));
    const chat = start("play:hang");
    const grow = (added: number) => {
      toReview[chat.id] = { files: 1, added, removed: 0 };
      board.refresh();
    };
    await lists("play:hang: working");
    page.hold(false);
    grow(1);
    grow(2);
    page.unfold(true);
    grow(3);
    page.hold(true);
    grow(4);
    grow(5);
    page.hold(false);
    assert.deepEqual(posted, [[0], [2], [3], [5]]);
  });
});
