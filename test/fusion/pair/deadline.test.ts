import assert from "node:assert/strict";
import { elapsedMs } from "../../../src/fusion/model/state.ts";
import { settle, World } from "../world.ts";

const HOUR = 3_600_000;

describe("the time of a handoff", () => {
  async function working() {
    const world = new World({ "sidekick.timeoutMinutes": 1 });
    await world.start();
    await world.dispatch("Work");
    await world.clock.advance(10_000);
    return world;
  }

  const worked = ({ state, clock }: World) =>
    state.sidekick.spans.reduce((sum, { start, end = clock.time }) => sum + end - start, 0);

  it("leaves out a suspension, in the deadline, on the card and in the timeline", async () => {
    const world = await working();
    world.clock.time += 8 * HOUR;
    await world.clock.advance(48_000);
    assert.equal(world.state.sidekick.stopping, false);
    assert.deepEqual([elapsedMs(world.state.handoff, world.clock.time), worked(world)], [59_000, 59_000]);
    await world.clock.advance(1000);
    assert.equal(world.state.sidekick.stopping, true);
  });

  it("leaves out a suspension that a question ends, and the wait for the answer", async () => {
    const world = await working();
    world.clock.time += HOUR;
    const question = { kind: "consent", title: "May I?", choices: [{ id: "yes", label: "Yes" }] };
    void world.sidekick.spec.client.ask(question, new AbortController().signal);
    await world.clock.advance(HOUR);
    world.chat.answer(world.state.questions[0].id, { choice: "yes" });
    await settle();
    await world.clock.advance(48_000);
    assert.equal(world.state.sidekick.stopping, false);
    assert.deepEqual([elapsedMs(world.state.handoff, world.clock.time), worked(world)], [59_000, 59_000]);
  });

  it("does not draw the wait for the user as work", async () => {
    const world = await working();
    const question = { kind: "consent", title: "May I?", choices: [] };
    void world.sidekick.spec.client.ask(question, new AbortController().signal);
    await world.clock.advance(HOUR);
    assert.equal(worked(world), 10_000);
  });
});
