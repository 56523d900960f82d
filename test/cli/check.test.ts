import assert from "node:assert/strict";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";

describe("fusion run with a check and sidekick-first", () => {
  const check = "test -e .git || { mkdir .git; exit 4; }";
  async function run(strategy: string) {
    const lead = scriptedAgent({ turns: [async (turn) => await turn.sidekick("Count them.")] });
    const sidekick = scriptedAgent({ turns: ["There are none.", "There are seven."] });
    const settings = { "fusion.strategy": strategy, "fusion.check": check, "fusion.permissions": "all" };
    const user = new CliUser({ ...pairOf(lead, sidekick), ...settings });
    const { code, stdout, stderr } = await user.run("run", "--json", "How many?");
    assert.equal(code, 0, stderr);
    return { ...JSON.parse(stdout), stderr };
  }

  it("shows each attempt", async () => {
    const { handoffs, stderr } = await run("lead");
    assert.deepEqual(handoffs[0].check, { command: check, result: "passed", attempts: 2, exitCode: 0, notes: [] });
    assert.match(stderr, /sidekick: check \$ test .*: exit 4\n.*\nfusion: The check .* passed at attempt 2\./s);
  });

  it("answers with the sidekick's words, unchecked, when no file changed", async () => {
    const { answer, handoffs } = await run("sidekick-first");
    assert.equal(answer, "There are none.");
    assert.deepEqual(handoffs[0].check, {
      command: check,
      result: "not-run",
      attempts: 0,
      notes: ["No file changed."],
    });
  });
});
