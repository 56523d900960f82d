import assert from "node:assert/strict";
import { submit } from "../../src/fusion/pair/commands.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { noticesOf, TestHost } from "../support/host.ts";

const options = ["big", "small"].map((value) => ({ value, name: `The ${value} one` }));
const configOptions = [{ id: "model", name: "Model", category: "model", type: "select", currentValue: "big", options }];

describe("the model of an outside sidekick, before its first handoff", () => {
  let window: TestHost;
  afterEach(() => window.close());

  function chatWith(lifetime: string) {
    const agent = scriptedAgent({ configOptions });
    window = new TestHost({ agents: { helper: { ...agent.config, lifetime } }, "sidekick.agent": "helper" });
    return { agent, chat: window.host.newChat() };
  }

  it("is refused with the choices, unless the agent lists it", async () => {
    const { agent, chat } = chatWith("durable");
    await assert.rejects(submit(chat, { text: "/model smal" }), /no model "smal". It offers big, small\./);
    await assert.rejects(chat.change("sidekick.strongerModel", "bigg"), /It offers big, small\./);
    assert.deepEqual([chat.settings["sidekick.model"], window.config["sidekick.model"]], [null, undefined]);
    await submit(chat, { text: "/model small" });
    assert.deepEqual([window.config["sidekick.model"], agent.pids().length, agent.prompts()], ["small", 1, []]);
  });

  it("can be picked from a list", async () => {
    const { chat } = chatWith("durable");
    await chat.listModels("sidekick");
    assert.deepEqual(chat.feed.state.sidekick.options[0].choices, options);
  });

  it("starts no invocation agent", async () => {
    const { agent, chat } = chatWith("invocation");
    await chat.listModels("sidekick");
    await submit(chat, { text: "/model small" });
    assert.deepEqual(agent.pids(), []);
    assert.match(noticesOf(chat)[0], /"small" is checked only when it works/);
  });
});
