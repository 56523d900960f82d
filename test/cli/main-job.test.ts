import assert from "node:assert/strict";
import { realAgent } from "../support/agents/index.ts";
import { CliUser } from "../support/cli.ts";
import { ANSWER, assertMended, brokenPackage, mainJobScript, TASK, TEST_COMMAND } from "../support/main-job.ts";
import { type ModelServer, PRICES, scriptedSettings, startModelServer } from "../support/model/server.ts";
import { type ProcessInfo, processTree, waitForExit } from "../support/process.ts";

const COUNTS = ["input", "output", "cacheRead", "cacheWrite"];

describe("the main job through fusion run", () => {
  let model: ModelServer;
  afterEach(() => model.close());

  async function mend(settingsFor: (url: string) => object) {
    const script = mainJobScript();
    const seen: ProcessInfo[] = [];
    model = await startModelServer((request) => {
      seen.push(...processTree(running.child.pid));
      return script(request);
    });
    const user = new CliUser({ ...settingsFor(model.url), "fusion.permissions": "all" }, { folder: brokenPackage() });
    const running = user.start("run", "--json", TASK);
    const { code, stdout, stderr } = await running.result;
    assert.equal(code, 0, stderr);
    assertMended(user.folder, model);
    assert.match(stderr, /handoff 1 completed; changed index\.js; its last test run failed/);

    const { answer, handoffs, usage } = JSON.parse(stdout);
    assert.equal(answer, ANSWER);
    assert.deepEqual(
      handoffs.map(({ status, files, commands }) => ({ status, files, commands })),
      [1, 0].map((exitCode) => ({
        status: "completed",
        files: ["index.js"],
        commands: [{ command: TEST_COMMAND, exitCode }],
      })),
    );
    assert.ok(new Set(seen.map(({ pid }) => pid)).size >= 2);
    await waitForExit(seen);
    return usage;
  }

  function assertBilled(ledger, id) {
    const requests = model.requests.filter((request) => request.model === id);
    const sent = COUNTS.map((count) => requests.reduce((sum, { usage }) => sum + usage[count], 0));
    assert.deepEqual(
      COUNTS.map((count) => ledger[count]),
      sent,
    );
    const price = COUNTS.reduce((sum, count) => sum + (ledger[count] * PRICES[id][count]) / 1e6, 0);
    assert.ok(price > 0 && Math.abs(ledger.cost - price) < 1e-9);
    assert.equal(ledger.basis, "estimated");
  }

  for (const format of ["anthropic", "chat"] as const) {
    it(`mends a real package in two handoffs with the built-in pair, over the ${format} format`, async () => {
      const usage = await mend((url) => scriptedSettings(url, { format }));
      assertBilled(usage.lead, "strong");
      assertBilled(usage.sidekick, "cheap");
    });
  }

  it("mends it with the real Claude adapter as lead", async function () {
    this.timeout(300_000);
    const usage = await mend((url) => ({
      ...scriptedSettings(url),
      "fusion.lead.agent": "claude",
      "fusion.lead.model": null,
      "fusion.agents": { claude: realAgent("claude", url).entry },
    }));
    assert.equal(usage.lead.basis, "reported");
    assertBilled(usage.sidekick, "cheap");
  });
});
