import assert from "node:assert/strict";
import { scriptedAgent } from "../../support/agent/index.ts";
import { converse, TestHost } from "../../support/host.ts";
import { readFiles } from "../../support/temp.ts";

describe("a fork of a chat with an invocation agent", () => {
  let test: TestHost;
  afterEach(() => test.close());

  function hostWith(role: string, durable: object, passing: object) {
    const agents = {
      durable: scriptedAgent(durable).config,
      passing: { ...scriptedAgent(passing).config, lifetime: "invocation" },
    };
    const roles = { "lead.agent": "durable", "sidekick.agent": "durable", [`${role}.agent`]: "passing" };
    test = new TestHost({ agents, permissions: "all", ...roles });
    return test.host;
  }

  it("stores the sidekick's report, and nothing else that it said", async () => {
    const host = hostWith(
      "sidekick",
      { turns: [(turn) => turn.sidekick("Look"), "Done."] },
      { turns: (turn) => turn.think("private musing").then(() => "The report") },
    );
    const chat = host.newChat();
    for (const text of ["One", "Two"]) await converse(chat, text);
    const fork = await host.forkChat(chat, chat.feed.state.turns[1].id);
    await fork.close();
    assert.match(JSON.stringify(await host.store.read(fork.id)), /The report/);
    assert.doesNotMatch(JSON.stringify(readFiles(test.stateDir)), /private musing/);
  });

  it("at its first message is stored only once it has a durable lead", async () => {
    const host = hostWith("lead", {}, {});
    const chat = host.newChat();
    await converse(chat, "One");
    const fork = () => host.forkChat(chat, chat.feed.state.turns[0].id);
    const [same, changed] = [await fork(), await fork()];
    await changed.change("lead.agent", "durable", { only: true });
    for (const each of [same, changed]) await converse(each, "Again");
    assert.deepEqual(
      (await host.store.list()).map(({ id }) => id),
      [changed.id],
    );
  });
});
