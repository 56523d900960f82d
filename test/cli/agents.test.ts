import assert from "node:assert/strict";
import { standInDevin } from "../support/agent/devin.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser } from "../support/cli.ts";
import { waitForExit } from "../support/process.ts";

describe("fusion agents", () => {
  function setUp() {
    const agents = { ready: scriptedAgent(), locked: scriptedAgent({ auth: { at: "session" } }) };
    const devin = standInDevin();
    const broken = scriptedAgent({ start: (wire) => wire.crash(9, "bad install") });
    const settings = {
      "fusion.agents": { ready: agents.ready.config, locked: agents.locked.config, broken: broken.config },
      "fusion.sidekick.agent": "ready",
    };
    // With nothing else on the PATH, no agent that the developer has installed is started.
    return { ...agents, devin, user: new CliUser(settings, { env: { PATH: devin.bin } }) };
  }

  it("shows what is installed, signed in and supported, and how to install the rest", async () => {
    const { user, ready, locked, devin } = setUp();
    const { code, stdout } = await user.run("agents");
    assert.equal(code, 0);
    for (const row of [
      /^builtin +yes.* +no +built-in +durable +lead/m,
      /^claude +no +- +tested +durable +to install: npm .*claude-agent-acp/m,
      /^devin +yes +unknown +unverified +invocation +devin acp$/m,
      /^ready +yes 1\.0\.0 +\w+ +generic +durable +sidekick/m,
      /^locked +yes 1\.0\.0 +no /m,
      /^broken: [\s\S]*bad install/m,
    ]) {
      assert.match(stdout, row);
    }
    assert.deepEqual([devin.pids(), ready.prompts()], [[], []]);
    await waitForExit([...ready.pids(), ...locked.pids()]);
  });

  it("starts nothing with --quick", async () => {
    const { user, ready } = setUp();
    const agents = JSON.parse((await user.run("agents", "--quick", "--json")).stdout);
    assert.equal(agents.find(({ name }) => name === "ready").installed, true);
    assert.deepEqual(ready.pids(), []);
  });
});
