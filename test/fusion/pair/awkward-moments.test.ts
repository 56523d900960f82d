import assert from "node:assert/strict";
import { foldAll } from "../../../src/fusion/model/fold.ts";
import { submit } from "../../../src/fusion/pair/commands.ts";
import { PairChat } from "../../../src/fusion/pair/pair-chat.ts";
import { originAt } from "../../../src/fusion/pair/recovery.ts";
import { noticesOf } from "../../support/host.ts";
import { settle, World } from "../world.ts";

const spend = { input: 5, output: 0, cacheRead: 0, cacheWrite: 0, cost: 1, basis: "reported" } as const;

describe("a chat at an awkward moment", () => {
  it("closes right after a message, leaving no rejection behind", async () => {
    const rejections: unknown[] = [];
    const note = (error: unknown) => rejections.push(error);
    process.on("unhandledRejection", note);
    const world = new World();
    world.chat.send({ text: "Go" });
    await world.chat.close();
    await settle();
    process.off("unhandledRejection", note);
    assert.deepEqual([rejections, world.lead.prompts, world.state.outcome], [[], [], { type: "interrupted" }]);
  });

  it("wakes the lead once with the report, though one of its own commands is still unheard", async () => {
    const world = new World();
    await world.start();
    const commands = [{ name: "review", description: "" }];
    world.lead.spec.client.update({ type: "options", options: [], commands, planning: false });
    await world.dispatch("Work", false);
    world.lead.finish();
    await settle();
    world.chat.send({ text: "/review" });
    await settle();
    world.lead.crash();
    world.sidekick.finish("The finding");
    for (let round = 0; round < 3; round++) await settle().then(() => world.lead.crash());
    assert.equal(world.lead.prompts.length, 3);
    assert.match(world.lead.prompts[2], /The finding/);
  });

  it("stops the running handoff when the sidekick is switched off, and wakes nobody", async () => {
    const world = new World();
    await world.start();
    await world.dispatch("Work", false);
    world.lead.finish();
    const off = submit(world.chat, { text: "/off" });
    await settle();
    assert.equal(world.sidekick.turn?.signal.aborted, true);
    world.sidekick.obeyCancel();
    await off;
    await world.chat.idle();
    assert.deepEqual([world.state.handoffs[0].report?.status, world.lead.prompts.length], ["stopped", 1]);
  });

  it("does not take a test run that a stop cut off for a failed one", async () => {
    const world = new World();
    await world.start();
    const { reply } = await world.dispatch("Work");
    const run = { id: "run", kind: "execute", command: "npm test" };
    world.sidekick.work({ ...run, status: "running" });
    void world.chat.stopSidekick();
    world.sidekick.work({ ...run, status: "failed" });
    world.sidekick.obeyCancel();
    assert.match(await reply, /npm test → cut off\n\[Fusion\] The sidekick left/);
  });

  it("refuses a message while its settings allow no handoff, and shows one that the lead's mode refuses", async () => {
    for (const settings of [{ "sidekick.agent": "typo" }, { "sidekick.tools": "readonly" }] as const) {
      const world = new World({ "sidekick.agent": "outside", ...settings });
      assert.throws(() => world.chat.send({ text: "Go" }), /The sidekick cannot work.*(typo|kept from writing)/);
      await submit(world.chat, { text: "/off" });
      await world.start();
      assert.deepEqual(world.lead.prompts, ["Go"]);
    }
    const world = new World({ "sidekick.agent": "outside" });
    await world.start();
    world.lead.spec.client.update({ type: "options", options: [], commands: [], planning: true });
    await world.dispatch("Work");
    assert.match(noticesOf(world.chat).join(), /A handoff was refused\. Outside cannot be kept from writing/);
  });

  it("withdraws the budget's question and goes on once the budget is raised by command", async () => {
    const world = new World({ budget: 1 });
    await world.start();
    world.lead.spec.client.update({ type: "usage", spend });
    const mayCall = world.lead.spec.client.mayCallModel();
    await settle();
    assert.equal(world.state.questions.length, 1);
    await submit(world.chat, { text: "/budget 5" });
    await settle();
    assert.deepEqual(world.state.questions, []);
    assert.equal(await mayCall, true);
  });

  it("keeps a picked mode over a reset, but not for another agent", async () => {
    const world = new World();
    await world.chat.pick("sidekick", "mode", "plan");
    await world.chat.reset();
    assert.deepEqual(world.state.sidekick.picked, { mode: "plan" });
    await world.chat.change("sidekick.agent", "outside");
    assert.deepEqual(world.state.sidekick.picked, {});
  });

  it("holds one version of each call while two of them print at once", async () => {
    const world = new World();
    await world.start();
    await world.dispatch("Work");
    const print = async (times: number) => {
      for (let count = 0; count < times; count++) {
        for (const id of ["a", "b"]) world.sidekick.work({ id, status: "running", output: `${id} ${count}` });
        await world.clock.advance(100);
      }
      return world.chat.feed.events.length;
    };
    assert.equal(await print(3), await print(20));
    assert.deepEqual(foldAll(world.chat.feed.events).handoffs, world.state.handoffs);
  });

  it("says once that it is a fork, however many forks lie behind it", async () => {
    const world = new World();
    for (const id of ["fork", "fork of the fork"]) {
      for (const text of ["One", "Two"]) {
        await world.start(text);
        world.lead.finish();
        await world.chat.idle();
      }
      world.chat = PairChat.fork({ ...world.ports, id }, originAt(world.chat, world.state.turns.at(-1)?.id ?? ""));
    }
    assert.equal(noticesOf(world.chat).filter((text) => text.startsWith("Forked")).length, 1);
  });
});
