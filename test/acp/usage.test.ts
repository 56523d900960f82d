import assert from "node:assert/strict";
import { estimateSaving } from "../../src/fusion/model/usage.ts";
import { closeFixtures, Fixture } from "./fixture.ts";

const RATES = { input: 1, output: 10, cacheRead: 0.1, cacheWrite: 2 };
const priced = {
  providers: { mine: { api: "openai-completions", baseUrl: "http://127.0.0.1:1", models: [{ id: "m", cost: RATES }] } },
};
const configOptions = [
  { id: "model", name: "Model", type: "select", currentValue: "m", options: [{ value: "m", name: "M" }] },
];

/** Each prompt says what to report. */
const reporter = {
  turns: async (turn) => {
    const { usage, cost, rounds = 0, crash, ...response } = JSON.parse(turn.text);
    for (let round = 0; round < rounds; round++) await turn.tool({ title: "Look" }).done();
    await turn.say("Done.");
    if (cost)
      await turn.update({ sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount: cost, currency: "USD" } });
    if (crash) await turn.wire.crash(1, "");
    return { ...response, ...(usage && { usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0, ...usage } }) };
  },
};

async function report(name, turns, script = {}) {
  const f = new Fixture({ ...reporter, ...script }, { name, config: { ...priced, permissions: "all" } });
  for (const turn of turns) await f.prompt(JSON.stringify(turn));
  return f;
}

describe("an outside agent's usage", () => {
  afterEach(closeFixtures);
  const input = (inputTokens) => ({ usage: { inputTokens, cachedReadTokens: 0 } });

  it("totals the same whether it is told by turn or for the session", async () => {
    assert.equal((await report("custom", [input(100), input(50)])).spend.input, 150);
    assert.equal((await report("copilot", [input(100), input(150)])).spend.input, 150);
  });

  it("counts cached tokens apart from input, and thoughts as output", async () => {
    const usage = { inputTokens: 1000, cachedReadTokens: 900, outputTokens: 5, thoughtTokens: 7 };
    const { spend } = await report("gemini", [{ usage }]);
    assert.deepEqual(spend, { input: 100, cacheRead: 900, cacheWrite: 0, output: 12, cost: null, basis: "unknown" });
  });

  it("follows an unknown agent's own total on whether cached tokens and thoughts are counted apart", async () => {
    const counts = { inputTokens: 1000, cachedReadTokens: 900, outputTokens: 50, thoughtTokens: 7 };
    for (const [totalTokens, input, output] of [
      [1050, 100, 50],
      [1057, 100, 57],
      [1950, 1000, 50],
      [1957, 1000, 57],
      [0, 1000, 50],
    ]) {
      const { spend } = await report("custom", [{ usage: { ...counts, totalTokens } }]);
      assert.deepEqual([spend.input, spend.cacheRead, spend.output], [input, 900, output]);
    }
  });

  it("is a lower bound, with no saving from it, when it describes one request of several", async () => {
    const f = await report("opencode", [input(100)], { configOptions });
    assert.ok(!f.spend.partial);
    await f.prompt(JSON.stringify({ ...input(100), rounds: 5 }));
    assert.equal(f.of("round").length, 5);
    assert.ok(f.spend.partial);
    assert.equal(estimateSaving(f.spend, RATES).amount, null);
  });

  it("is found under _meta, with absent cache counts unknown and the cost labelled an estimate", async () => {
    const _meta = { usage: { input_tokens: 1e6, output_tokens: 1e5 } };
    const f = await report("custom", [{ _meta }], { configOptions });
    assert.deepEqual(f.of("model"), [{ type: "model", model: "m", rates: RATES }]);
    assert.deepEqual(f.spend, {
      input: 1e6,
      output: 1e5,
      cacheRead: 0,
      cacheWrite: 0,
      cost: 2,
      basis: "estimated",
      cacheUnknown: true,
    });
  });

  it("is unknown, not free, when none is told", async () => {
    const { spend } = await report("custom", [{}]);
    assert.deepEqual([spend.cost, spend.partial], [null, true]);
  });

  it("counts a running cost once, whether a new process starts it again or goes on with it", async () => {
    const f = await report("custom", [{ cost: 4 }, { cost: 6, crash: true }, { cost: 1 }]);
    assert.deepEqual([f.spend.cost, f.spend.basis], [7, "reported"]);
    await f.session.vacate();
    f.open({ resume: { checkpoint: f.checkpoint } });
    await f.prompt(JSON.stringify({ cost: 3 }));
    assert.equal(f.spend.cost, 9);
  });

  it("estimates the first turn after a resume when the running cost may start anywhere", async () => {
    const turns = [
      { cost: 4, crash: true },
      { cost: 50, ...input(1e6) },
      { cost: 52, ...input(1e6) },
    ];
    const { spend } = await report("claude", turns, { configOptions });
    assert.deepEqual([spend.cost, spend.basis], [4 + 1 + 2, "estimated"]);
  });
});
