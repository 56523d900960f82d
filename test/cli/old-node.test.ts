import assert from "node:assert/strict";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { processTree, waitForExit } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";

/** The first process takes itself for Node 20; one that it starts does not. */
function startAsOldNode(user: CliUser, ...args: string[]) {
  const [node, ...rest] = user.commandLine(...args);
  const pretend = 'data:text/javascript,Object.defineProperty(process, "version", { value: "v20.20.0" })';
  return user.spawn([node, "--import", pretend, ...rest]);
}

describe("the command line on an old Node", () => {
  it("reruns itself on a newer one, with its input and its exit code", async () => {
    const user = new CliUser(pairOf(scriptedAgent()));
    const running = startAsOldNode(user, "run");
    running.child.stdin.end("Go");
    assert.equal((await running.result).stdout, "Done.\n");
    assert.equal((await startAsOldNode(user, "run", " ").result).code, 2);
  });

  it("takes the newer one and its agents along when it is killed", async () => {
    const lead = scriptedAgent({ turns: (turn) => turn.gate("never") });
    const { child } = startAsOldNode(new CliUser(pairOf(lead)), "run", "Go");
    await lead.reached("never");
    const tree = processTree(child.pid);
    assert.ok(tree.some(({ commandLine }) => commandLine.includes("cli.js")));
    child.kill("SIGKILL");
    await waitForExit(tree);
  });

  it("names the version that it needs when there is none", async () => {
    const { code, stderr } = await startAsOldNode(new CliUser({}, { env: { PATH: tempDir() } }), "run", "Go").result;
    assert.equal(code, 1);
    assert.match(stderr, /needs Node 22\.19/);
  });
});
