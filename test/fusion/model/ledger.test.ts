import assert from "node:assert/strict";
import {
  addSpend,
  cacheHitRate,
  estimateSaving,
  formatCost,
  formatTokens,
  noSpend,
} from "../../../src/fusion/model/usage.ts";
import { noticesOf } from "../../support/host.ts";
import { settle, World } from "../world.ts";

const tokens = { input: 1_000_000, output: 100_000, cacheRead: 3_000_000, cacheWrite: 0 };
const priced = { ...tokens, cost: 2, basis: "estimated" } as const;
const unpriced = { ...tokens, cost: null, basis: "unknown" } as const;
const leadRates = { input: 10, output: 50, cacheRead: 1, cacheWrite: 12.5 };

describe("the ledger", () => {
  it("never shows an unknown cost as nothing", () => {
    assert.equal(formatCost(addSpend(noSpend(), unpriced)), "cost unknown");
    assert.equal(formatCost(addSpend(addSpend(noSpend(), unpriced), priced)), "≥$2.00");
    assert.equal(formatCost(addSpend(noSpend(), priced)), "~$2.00");
    assert.equal(formatCost({ ...priced, basis: "reported", cost: 0.00002 }), "<$0.0001");
  });

  it("estimates the saving from the sidekick's tokens at the lead's rates", () => {
    assert.equal(estimateSaving(priced, leadRates).amount, 10 + 5 + 3 - 2);
    assert.equal(cacheHitRate(priced), 0.75);
  });

  it("shows a partial count as a lower bound, and gives no saving from it", () => {
    const partial = addSpend(priced, { ...priced, partial: true });
    assert.deepEqual([formatTokens(partial), formatCost(partial)], ["≥8.20M tokens", "≥$4.00"]);
    assert.equal(formatTokens({ ...noSpend(), partial: true }), "tokens unknown");
    for (const spend of [partial, unpriced, { ...priced, cacheUnknown: true }]) {
      assert.equal(estimateSaving(spend, leadRates).amount, null);
    }
    assert.equal(cacheHitRate({ ...priced, cacheUnknown: true }), undefined);
  });
});

describe("cache upkeep between the lead's turns", () => {
  it("is allowed only while a handoff runs", async () => {
    const world = new World();
    await world.start();
    await world.dispatch("Work", false);
    world.lead.finish();
    await settle();
    assert.equal(await world.lead.spec.client.mayCallModel(), true);
    world.sidekick.finish();
    await settle();
    world.lead.finish();
    await world.chat.idle();
    assert.equal(await world.lead.spec.client.mayCallModel(), false);
  });
});

describe("the budget", () => {
  async function overBudget() {
    const world = new World({ budget: 1.5, "sidekick.timeoutMinutes": 1 });
    await world.start();
    await world.dispatch("Work", false);
    world.sidekick.spec.client.update({ type: "usage", spend: priced });
    const calls = [world.lead, world.sidekick].map(({ spec }) => spec.client.mayCallModel());
    await settle();
    return { world, calls: Promise.all(calls) };
  }

  it("pauses both roles behind one question, and the deadline with them", async () => {
    const { world, calls } = await overBudget();
    await world.clock.advance(600_000);
    assert.deepEqual(
      world.state.questions.map(({ question }) => question.kind),
      ["budget"],
    );
    world.chat.answer(world.state.questions[0].id, { choice: "continue" });
    assert.deepEqual(await calls, [true, true]);
    assert.equal(world.state.budgetRaisedTo, 3.5);
    await world.clock.advance(59_000);
    assert.equal(world.state.sidekick.stopping, false);
    await world.clock.advance(1000);
    assert.equal(world.state.sidekick.stopping, true);
  });

  it("holds again when it is set anew, to the same amount too", async () => {
    const { world, calls } = await overBudget();
    world.chat.answer(world.state.questions[0].id, { choice: "continue" });
    await calls;
    await world.chat.change("budget", 1.5);
    void world.lead.spec.client.mayCallModel();
    await settle();
    assert.match(world.state.questions[0].question.title, /reaches its budget of \$1\.50/);
  });

  it("stops both roles when the user declines", async () => {
    const { world, calls } = await overBudget();
    world.chat.answer(world.state.questions[0].id, { choice: "stop" });
    assert.deepEqual(await calls, [false, false]);
    await world.clock.advance(5000);
    assert.deepEqual([world.state.outcome, world.state.handoffs[0].report?.status], [{ type: "cancelled" }, "stopped"]);
  });

  it("says once that it cannot count a role whose cost is unknown", async () => {
    const world = new World({ budget: 1 });
    for (const text of ["One", "Two"]) {
      await world.start(text);
      world.lead.spec.client.update({ type: "usage", spend: unpriced });
      world.lead.finish();
      await world.chat.idle();
    }
    assert.deepEqual(noticesOf(world.chat), ["The lead's cost is unknown, so the budget does not count it."]);
  });
});
