import assert from "node:assert/strict";
import { join } from "node:path";
import { prepareRun } from "../../../src/documents/start.ts";
import { isChat, isRunning, isWatched } from "../../../src/editor/context.ts";
import { Conversations } from "../../../src/editor/conversations.ts";
import { statusOf } from "../../../src/editor/status.ts";
import { lastAnswer } from "../../../src/fusion/model/state.ts";
import { ECHO } from "../../documents/support.ts";
import { type Script, scriptedAgent } from "../../support/agent/index.ts";
import { converse, nextQuestion, TestHost } from "../../support/host.ts";
import { readFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";

describe("Two windows on one folder", () => {
  let one: Conversations;
  let two: Conversations;

  function start(script: Script, lifetime = "durable") {
    const agent = scriptedAgent(script);
    const config = {
      agents: { a: { ...agent.config, lifetime } },
      "lead.agent": "a",
      enabled: false,
      permissions: "ask",
    };
    const first = new TestHost(config);
    const second = new TestHost(config, { roots: [first.root], stateDir: first.stateDir });
    let last: string | undefined;
    const write = (id: string | undefined) => {
      last = id;
    };
    [one, two] = [first, second].map(
      ({ host }) => new Conversations(host, { read: () => last, write }, { shown() {}, activity() {} }),
    );
    return agent;
  }

  afterEach(() => Promise.all([one.close(), two.close()]));

  it("pass a chat to whichever writes to it, and the other follows", async () => {
    start(ECHO);
    await converse(await one.chat(), "first");
    assert.equal(lastAnswer((await two.conversation()).feed.state), "first #1");
    assert.ok(isChat(one.current) && isWatched(two.current));
    assert.equal(await converse(await two.chat(), "second"), "second #2");
    await waitFor(() => lastAnswer(one.current.feed.state) === "second #2");
    assert.equal(await converse(await one.chat(), "third"), "third #3");
  });

  it("show running work as such, refuse to take it, and stop it", async () => {
    const agent = start(ECHO);
    const chat = await one.chat();
    chat.send({ text: "wait" });
    await agent.reached("mended");
    const watched = await two.conversation();
    assert.deepEqual(statusOf(watched, two.open, true), { type: "elsewhere" });
    assert.deepEqual(two.running, [{ id: chat.id, title: "wait", elsewhere: true, canShow: true }]);
    await assert.rejects(two.chat(), /running in another window/);
    await watched.stop();
    assert.deepEqual([isRunning(chat), isRunning(watched), two.running], [false, false, []]);
  });

  it("answer each other's questions", async () => {
    start(ECHO);
    const chat = await one.chat();
    chat.send({ text: "command" });
    const { id, question } = await nextQuestion(chat);
    (await two.conversation()).answer(id, { choice: question.choices[0].id });
    await waitFor(() => lastAnswer(two.current.feed.state) === "command #1");
  });

  it("take over the chat of a window that ends, and leave one that is deleted", async () => {
    start(ECHO);
    const chat = await one.chat();
    await converse(chat, "first");
    await two.conversation();
    await two.delete(chat.id);
    await waitFor(() => one.current.id !== chat.id);
    const next = await one.chat();
    await converse(next, "second");
    two.show(await two.find(next.id));
    await one.close();
    await waitFor(() => isChat(two.current) && two.current.id === next.id);
  });

  it("stop a chat that is not saved, and put none of its words on the disk", async () => {
    const agent = start(ECHO, "invocation");
    const chat = await one.chat();
    chat.send({ text: "wait for PRIVATE" });
    await agent.reached("mended");
    assert.doesNotMatch(JSON.stringify(readFiles(join(one.host.options.stateDir, "windows"))), /PRIVATE/);
    await two.stop(two.running[0].id);
    assert.equal(isRunning(chat), false);
  });

  it("stop the run of a document, which its window keeps after leaving it", async () => {
    const agent = start(ECHO);
    const { run, start: begin } = await prepareRun(one.host, { name: "doc.md", text: "<Prompt>wait</Prompt>" });
    one.show(run);
    const result = begin();
    await agent.reached("mended");
    one.show(one.host.newChat());
    assert.deepEqual(two.running, [{ id: run.id, title: "doc.md", elsewhere: true, canShow: false }]);
    await two.stop(run.id);
    assert.equal((await result).status, "stopped");
    one.show(one.host.newChat());
    await run.idle();
    assert.equal(await one.find(run.id), run);
  });
});
