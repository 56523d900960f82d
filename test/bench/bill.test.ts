import assert from "node:assert/strict";
import { billOf, dollars } from "../../bench/cost/bill.ts";
import { PromptCache } from "../../bench/cost/cache.ts";
import { floorOf } from "../../bench/cost/floor.ts";
import { FUSION } from "../../bench/cost/fusion.ts";
import { Prefix, readPrompt } from "../../bench/cost/prefix.ts";
import { run } from "../../bench/cost/run.ts";
import { drawWorkload } from "../../bench/cost/workloads.ts";

const words = (tokens) => " word".repeat(tokens);
const block = (text, ttl?) => ({ type: "text", text, ...(ttl && { cache_control: { type: "ephemeral", ttl } }) });

describe("the simulated prompt cache", () => {
  const root = new Prefix();
  /** A system prompt of 2,000 tokens and messages of 100 each, with a breakpoint after both. */
  function prompt(messages, { ttl = "5m", system = 2000, ...fields } = {}) {
    const content = Array.from({ length: messages }, (_, index) => block(words(100), index === messages - 1 && ttl));
    return readPrompt(root, {
      model: "m",
      system: [block(words(system), ttl)],
      messages: [{ role: "user", content }],
      ...fields,
    });
  }
  /** What the last of these requests, each a prompt and a time, reads from the cache. */
  function lastRead(...requests) {
    const cache = new PromptCache();
    return requests.map(([sent, seconds]) => cache.use(sent, seconds).cacheRead).at(-1);
  }

  it("reads what an earlier request wrote, and writes the rest", () => {
    const cache = new PromptCache();
    assert.deepEqual(cache.use(prompt(1), 0), { input: 0, cacheRead: 0, cacheWrite: 2100, cacheWriteLong: 0 });
    assert.deepEqual(cache.use(prompt(3), 1), { input: 0, cacheRead: 2100, cacheWrite: 200, cacheWriteLong: 0 });
  });

  it("expires five minutes after the last use, or an hour on the long tier", () => {
    assert.equal(lastRead([prompt(1), 0], [prompt(2), 301]), 0);
    assert.equal(lastRead([prompt(1), 0], [prompt(1), 290], [prompt(2), 580]), 2100);
    assert.equal(lastRead([prompt(1, { ttl: "1h" }), 0], [prompt(2), 3500]), 2100);
  });

  it("looks back twenty blocks, holds nothing short, and is voided by another model or thinking setting", () => {
    assert.equal(lastRead([prompt(1), 0], [prompt(20), 1]), 2100);
    assert.equal(lastRead([prompt(1), 0], [prompt(21), 1]), 2000);
    assert.equal(lastRead([prompt(1, { system: 500 }), 0], [prompt(2, { system: 500 }), 1]), 0);
    assert.equal(lastRead([prompt(1), 0], [prompt(2, { model: "other" }), 1]), 0);
    assert.equal(lastRead([prompt(1), 0], [prompt(2, { thinking: { type: "adaptive" } }), 1]), 2000);
  });

  it("prices a lost cache, and the long tier that avoids it", () => {
    const calls = [0, 600].map((seconds, index) => ({
      role: "lead",
      kind: "turn",
      seconds,
      prompt: prompt(index + 1),
      outputTokens: 10,
    }));
    const micros = (bill, items?) => Math.round(dollars(bill, 10, items) * 1e6);
    assert.equal(micros(billOf(calls)), (2100 + 2200) * 6.25 + 20 * 25);
    assert.equal(micros(billOf(calls), ["lost cache"]), 100 * 6.25);
    assert.equal(micros(billOf(calls, ["lead"])), 2200 * 10 + 2100 * 0.5 + 20 * 25);
  });
});

describe("the bill benchmark", () => {
  const unpaced = { ...FUSION, paced: false };

  it("draws the same workload from the same seed", () => {
    assert.deepEqual(drawWorkload("bug fix", 1).turns, drawWorkload("bug fix", 1).turns);
    assert.notDeepEqual(drawWorkload("bug fix", 1).turns, drawWorkload("bug fix", 2).turns);
  });

  it("finds that the built-in pair mends a bug with no more calls than the floor", async () => {
    const workload = drawWorkload("bug fix", 2);
    const { lead, sidekick } = billOf((await run(unpaced, workload)).calls);
    const floor = floorOf(workload);
    assert.deepEqual([lead.requests, sidekick.requests], [floor.lead.requests, floor.sidekick.requests]);
    assert.equal(lead.items["lost cache"], 0);
  });

  it("finds that a wrong first attempt costs the pair sidekick calls, and no lead call", async () => {
    const [right, wrong] = [0, 1].map((rate) => drawWorkload("bug fix", 2, rate));
    const { lead, sidekick } = billOf((await run(unpaced, wrong)).calls);
    assert.equal(lead.requests, floorOf(right).lead.requests);
    assert.ok(sidekick.requests > floorOf(right).sidekick.requests + 2);
  });

  it("fails an arm that withholds what the script relies on", async () => {
    async function start(url, root) {
      const harness = await FUSION.start(url, root);
      return { ...harness, send: (text) => harness.send(text.slice(1)) };
    }
    await assert.rejects(run({ ...unpaced, start }, drawWorkload("question", 1)), ({ cause }) =>
      /request lacks/.test(cause),
    );
  });
});
