import assert from "node:assert/strict";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";

describe("fusion run with a check and sidekick-first", () => {
  it("shows each attempt, and answers with the sidekick's words when the lead is not needed", async () => {
    const sidekick = scriptedAgent({ turns: ["There are none.", "There are seven."] });
    const check = "test -e .git || { mkdir .git; exit 4; }";
    const settings = { "fusion.strategy": "sidekick-first", "fusion.check": check, "fusion.permissions": "all" };
    const user = new CliUser({ ...pairOf(scriptedAgent({ turns: ["Not needed."] }), sidekick), ...settings });
    const { code, stdout, stderr } = await user.run("run", "--json", "How many?");
    assert.equal(code, 0, stderr);
    const { answer, handoffs } = JSON.parse(stdout);
    assert.match(answer, /There are seven\.$/);
    assert.deepEqual(handoffs[0].check, { command: check, result: "passed", attempts: 2, exitCode: 0, notes: [] });
    assert.match(stderr, /sidekick: check \$ test .*: exit 4\n.*\nfusion: The check .* passed at attempt 2\./s);
  });
});
