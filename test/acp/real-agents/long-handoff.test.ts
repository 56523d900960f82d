import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { converse } from "../../support/host.ts";
import { call } from "../../support/model/server.ts";
import { chosenAgents, Rig } from "./rig.ts";

const seconds = Number(process.env.FUSION_HANDOFF_SECONDS ?? 1);

async function waitThroughHandoff(name) {
  const rig = await Rig.start(name, "lead", { permissions: "all", "sidekick.timeoutMinutes": 240 });
  try {
    const collect = ({ latest }) => (latest.includes("LONG-DONE") ? "Collected." : call("read_sidekick"));
    // A model that is silent for minutes would count as stalled, so the time passes between its calls.
    const pause = async () => {
      await sleep(Math.min(seconds, 20) * 1000);
      return call("bash", { command: "true" });
    };
    rig.script(
      [call("sidekick", { message: "Take your time." }), ...Array(100).fill(collect)],
      [...Array(Math.ceil(seconds / 20)).fill(pause), "LONG-DONE"],
    );
    assert.equal(await converse(rig.chat, "Delegate."), "Collected.");
    const calls = rig.requests().length;
    console.log(`      ${name}: the report reached the lead after ${seconds} s, in its model call ${calls}`);
    assert.ok(calls <= 1 + Math.ceil((seconds + 10) / rig.test.host.agents.traits(name).blockSeconds));
  } finally {
    await rig.close();
  }
}

describe("a long handoff", () => {
  it("reaches each lead, at no more polls than its limit on a call forces", async function () {
    this.timeout((seconds + 600) * 1000);
    const results = await Promise.allSettled(chosenAgents().map(waitThroughHandoff));
    assert.deepEqual(
      results.filter(({ status }) => status === "rejected"),
      [],
    );
  });
});
