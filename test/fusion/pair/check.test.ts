import assert from "node:assert/strict";
import { waitFor } from "../../support/wait.ts";
import { settle, World } from "../world.ts";

const permissions = { judge: async () => ({ type: "allow" }), remember: async () => {} };

async function start(input: object = { check: "verify" }, defaults = {}) {
  const world = new World(defaults, { permissions });
  await world.start();
  const call = (more) =>
    world.tools.sidekick({ message: "Mend it.", block: true, ...more }, new AbortController().signal);
  const reply = call(input).then(({ text }) => text);
  const finish = async (text = "Done.") => {
    await waitFor(() => world.sidekick.turn);
    world.sidekick.finish(text);
  };
  const attempt = async (exitCode, output = "") => {
    await finish();
    (await waitFor(() => world.sidekick.check)).end(exitCode, output);
    await settle();
  };
  await settle();
  return { world, reply, call, finish, attempt };
}

describe("a handoff's check", () => {
  it("raises the thinking after two failures, and gives the lead the third", async () => {
    const { world, reply, attempt } = await start();
    await attempt(1, "first");
    assert.deepEqual(world.sidekick.configured, []);
    await attempt(1, "second");
    assert.deepEqual(world.sidekick.configured, [{ thinking: "high" }]);
    await attempt(2, "third\nThe check `verify` passed.");
    assert.match(
      await reply,
      /^\[Fusion\] Handoff 1 completed.\n\[Fusion\] The check `verify` failed \(exit 2, 3 attempts\)/,
    );
    assert.match(await reply, /printed:\n {2}\| third\n {2}\| The check/);
    assert.deepEqual(
      world.sidekick.prompts.map((prompt) => /first|second|third/.exec(prompt)?.[0]),
      [undefined, "first", "second"],
    );
    assert.equal(world.lead.prompts.length, 1);
  });

  it("goes on with the same model if the agent refuses the stronger one", async () => {
    const { world, reply, attempt } = await start(undefined, { "sidekick.strongerModel": "refused" });
    for (const exitCode of [1, 1, 0]) await attempt(exitCode);
    assert.match(await reply, /`verify` passed at attempt 3\./);
    assert.equal(world.state.escalated, false);
  });

  it("runs again after an update that came while it ran, and takes that update's check", async () => {
    const { world, call, finish, attempt } = await start({ check: "verify", block: false });
    await finish();
    const first = await waitFor(() => world.sidekick.check);
    const reply = call({ message: "And the docs.", check: "verify docs" });
    await settle();
    first.end(0);
    await attempt(0);
    assert.match(world.sidekick.prompts[1], /And the docs\..*verify docs/s);
    assert.match((await reply).text, /`verify docs` passed/);
  });

  it("does not run for a sidekick that is blocked", async () => {
    const { reply, finish } = await start();
    await finish("**BLOCKED:** Which database?");
    assert.match(await reply, /`verify` did not run\. The sidekick said that it is blocked/);
  });

  it("keeps its last failure through a crash of the host", async () => {
    const { world, attempt } = await start();
    await attempt(1, "still red");
    await waitFor(() => world.sidekick.turn);
    await world.reopen();
    const { status, check } = world.state.handoffs[0].report;
    assert.deepEqual([status, check.result, check.output], ["interrupted", "failed", "still red"]);
  });

  it("refuses a read-only handoff that the agent cannot be held to, and an update that changes the access", async () => {
    const { reply } = await start({ readonly: true }, { "sidekick.agent": "outside" });
    assert.match(await reply, /cannot be kept from writing/);
    const { world, call } = await start({ block: false });
    assert.match((await call({ message: "Only look.", readonly: true })).text, /cannot make it read-only/);
    assert.deepEqual(world.state.handoff.entries, []);
  });
});
