import assert from "node:assert/strict";
import { HeadStart } from "../../src/acp/builtin/head-start.ts";
import { resolveAgent } from "../../src/acp/resolve.ts";
import { readConfig } from "../../src/fusion/model/settings.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { cleanEnv, isAlive, processTree, projectRoot, waitForExit } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";

const builtinsOf = (pid: number) => processTree(pid).filter(({ commandLine }) => /builtin.main\.js/.test(commandLine));

describe("the built-in lead's head start", () => {
  it("goes once to the built-in agent, and not to one whose command the user has changed", async () => {
    const programWith = (agents: object) => {
      const config = readConfig((key) => (key === "agents" ? agents : undefined), assert.fail);
      return resolveAgent("builtin", config, projectRoot).program;
    };
    const headStart = new HeadStart({ home: projectRoot, cwd: tempDir(), env: cleanEnv() });
    assert.equal(headStart.take(programWith({ builtin: { env: { A: "b" } } })), undefined);
    const tree = headStart.take(programWith({}));
    assert.equal(headStart.take(programWith({})), undefined);
    await headStart.end();
    assert.ok(isAlive(tree?.child.pid));
    await tree?.end(false);
  });

  it("begins before the prompt is read, and ends with a run that never needs it", async () => {
    const { child, result } = new CliUser().start("run");
    await waitFor(() => builtinsOf(child.pid).length === 1);
    const tree = processTree(child.pid);
    child.stdin.end();
    assert.equal((await result).code, 2);
    await waitForExit(tree);
  });

  it("is not given when another agent leads", async () => {
    const lead = scriptedAgent({ turns: (turn) => turn.gate("go") });
    const { child, result } = new CliUser(pairOf(lead)).start("run", "Go");
    await lead.reached("go");
    assert.deepEqual(builtinsOf(child.pid), []);
    lead.open("go");
    await result;
  });
});
