import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { processTree, projectRoot, waitForExit } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";

const PRETEND = 'data:text/javascript,Object.defineProperty(process, "version", { value: "v20.20.0" })';

/** The first process takes itself for Node 20; one that it starts does not. */
function startAsOldNode(user: CliUser, ...args: string[]) {
  const [node, ...rest] = user.commandLine(...args);
  return user.spawn([node, "--import", PRETEND, ...rest]);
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

  it("finds the one that built it, whatever the PATH and the home folder", async () => {
    const user = new CliUser(pairOf(scriptedAgent()), { env: { PATH: tempDir() } });
    assert.equal((await startAsOldNode(user, "run", "Go").result).stdout, "Done.\n");
  });

  it("names the version that it needs once it is installed, and looks for no other Node", async () => {
    const installed = tempDir();
    for (const part of ["package.json", "dist/cli.js", "dist/cli"]) {
      cpSync(join(projectRoot, part), join(installed, part), { recursive: true });
    }
    const user = new CliUser({}, { env: { PATH: dirname(process.execPath) } });
    const cli = join(installed, "dist", "cli.js");
    const { code, stderr } = await user.spawn([process.execPath, "--import", PRETEND, cli, "run", "Go"]).result;
    assert.equal(code, 1);
    assert.match(stderr, /needs Node 22\.19/);
  });
});
