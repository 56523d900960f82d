import assert from "node:assert/strict";
import { converse, noticesOf } from "../support/host.ts";
import { call, scriptedConfig } from "../support/model/server.ts";
import { closePairs, startPair } from "./pair.ts";

const usage = { input: 0, output: 10_000, cacheRead: 0, cacheWrite: 0 };
const twice = (...steps) => [...steps, ...steps];
const scripts = {
  lead: twice(call("sidekick", { message: "Work." }), "Good."),
  sidekick: twice({ text: "Done.", usage }),
};

describe("fusion.sidekick.slowTier", () => {
  afterEach(closePairs);

  it("halves the sidekick's price and leaves the lead alone, until it is switched off", async () => {
    const { chat, host, model, state } = await startPair({ ...scripts, config: { "sidekick.slowTier": true } });
    Object.assign(host.config, scriptedConfig(model.url, { format: "responses" }));
    await converse(chat, "Go");
    await chat.change("sidekick.slowTier", false);
    await converse(chat, "Again");
    const tiers = (role) => model.turns(role).map(({ body }) => body.service_tier);
    assert.deepEqual([tiers("cheap"), tiers("strong").filter(Boolean)], [["flex", undefined], []]);
    assert.deepEqual(
      state.handoffs.map(({ spend }) => Number(spend.cost.toFixed(6))),
      [0.0125, 0.025],
    );
  });

  it("says once that a provider has none", async () => {
    const { chat, model } = await startPair({ ...scripts, config: { "sidekick.slowTier": true } });
    await converse(chat, "Go");
    await converse(chat, "Again");
    assert.deepEqual(noticesOf(chat), ["scripted/cheap has no slow tier, so it runs at its usual price."]);
    assert.ok(model.requests.every(({ body }) => !("service_tier" in body)));
  });
});
