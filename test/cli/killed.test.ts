import assert from "node:assert/strict";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser } from "../support/cli.ts";
import { call, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { processTree, waitForExit } from "../support/process.ts";
import { writeFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";

const COMMAND = "echo 1 > built.txt; sleep 600";

/** Kills a run once the sidekick's command has made its file, makes another, and gives the handoff as it is then told. */
async function handoffAfterKill(settings: object) {
  const model = await startModelServer(
    steps({ strong: [call("sidekick", { message: "Task" }), "Done."], cheap: [call("bash", { command: COMMAND })] }),
  );
  try {
    const user = new CliUser({ ...scriptedSettings(model.url), "fusion.permissions": "all", ...settings });
    const { child } = user.start("run", "Go");
    await waitFor(() => existsSync(join(user.folder, "built.txt")));
    const tree = processTree(child.pid);
    child.kill("SIGKILL");
    await waitForExit(tree);
    // The disk's clock may be coarse.
    const endedAt = Date.now() + 5;
    await waitFor(() => {
      writeFiles(user.env.HOME, { clock: "" });
      return statSync(join(user.env.HOME, "clock")).ctimeMs > endedAt;
    });
    writeFiles(user.folder, { "mine.txt": "mine\n" });
    return JSON.parse((await user.run("run", "--json", "--continue", "Go on")).stdout).handoffs[0];
  } finally {
    await model.close();
  }
}

describe("a handoff that was killed while its command ran", () => {
  it("has the command's file, and not one that the user made later", async () => {
    const { status, files } = await handoffAfterKill({});
    assert.deepEqual([status, files], ["interrupted", ["built.txt"]]);
  });

  it("does so with an outside sidekick too", async () => {
    const { config } = scriptedAgent({ turns: (turn) => turn.run("echo 1 > built.txt; sleep 600") });
    const outside = { "fusion.agents": { own: config }, "fusion.sidekick.agent": "own", "fusion.sidekick.model": "" };
    assert.deepEqual((await handoffAfterKill(outside)).files, ["built.txt"]);
  });
});
