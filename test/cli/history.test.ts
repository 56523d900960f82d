import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { call, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { processTree, waitForExit } from "../support/process.ts";

const remembering = () => scriptedAgent({ turns: (turn) => `I remember ${turn.session.history.length}.` });
const runJson = async (user, ...args) => JSON.parse((await user.run(...args, "--json")).stdout);

describe("stored chats on the command line", () => {
  it("continue after kill -9 in a handoff, with both contexts, the evidence and the ledger", async () => {
    const model = await startModelServer(
      steps({
        strong: [
          call("sidekick", { message: "First brief" }),
          call("sidekick", { message: "Second brief" }),
          "Finished.",
        ],
        cheap: [
          call("write", { path: "half.txt", content: "half-done\n" }),
          { hold: new Promise(() => {}) },
          "Rest done.",
        ],
      }),
    );
    try {
      const user = new CliUser(scriptedSettings(model.url));
      const running = user.start("run", "The original task");
      await model.waitFor(() => model.turns("cheap").length === 2);
      await running.shows(/half\.txt/);
      const tree = processTree(running.child.pid);
      running.child.kill("SIGKILL");
      await waitForExit(tree);

      const { answer, handoffs, usage } = await runJson(user, "run", "--continue", "Carry on");
      assert.equal(answer, "Finished.");
      assert.deepEqual(
        handoffs.map(({ status, files }) => [status, files]),
        [
          ["interrupted", ["half.txt"]],
          ["completed", []],
        ],
      );
      assert.match(model.turns("strong")[1].text, /The original task[\s\S]*interrupted[\s\S]*half\.txt/);
      assert.match(model.turns("cheap")[2].text, /First brief[\s\S]*half-done[\s\S]*Second brief/);
      const sent = (id) => model.turns(id).reduce((sum, request) => sum + (request.usage?.input ?? 0), 0);
      assert.deepEqual([usage.lead.input, usage.sidekick.input], [sent("strong"), sent("cheap")]);
    } finally {
      await model.close();
    }
  });

  it("are listed, searched, continued by id, exported and deleted", async () => {
    const user = new CliUser(pairOf(remembering()));
    const apples = (await runJson(user, "run", "About apples")).chat;
    const pears = (await runJson(user, "run", "About pears")).chat;
    assert.match(
      (await user.run("history")).stdout,
      new RegExp(`^${pears} .*About pears\n${apples} .*About apples\n$`),
    );
    assert.deepEqual(
      (await runJson(user, "history", "APPLES")).map(({ id }) => id),
      [apples],
    );
    assert.equal((await user.run("run", "--chat", apples.slice(0, 8), "More")).stdout, "I remember 1.\n");
    assert.match((await user.run("export")).stdout, /About apples[\s\S]*I remember 0[\s\S]*More[\s\S]*I remember 1/);
    assert.equal((await user.run("delete", "")).code, 1);
    assert.equal((await user.run("delete", apples)).code, 0);
    assert.deepEqual(
      (await runJson(user, "history")).map(({ id }) => id),
      [pears],
    );
  });

  it("belong to one folder, and can follow it when it moves", async () => {
    const user = new CliUser(pairOf(remembering()));
    await user.run("run", "Hello");
    const old = user.folder;
    user.folder = `${old}-moved`;
    renameSync(old, user.folder);
    const lost = await user.run("run", "--continue", "Again");
    assert.equal(lost.code, 1);
    assert.ok(lost.stderr.includes("fusion adopt") && lost.stderr.includes(old), lost.stderr);
    assert.equal((await user.run("adopt", old)).stdout, "Brought over 1 chat.\n");
    assert.equal((await user.run("run", "--continue", "Again")).stdout, "I remember 1.\n");
  });

  it("have one writer: a second run is refused while the first goes on", async () => {
    const lead = scriptedAgent({ turns: (turn) => turn.gate("go").then(() => "First.") });
    const user = new CliUser(pairOf(lead));
    const first = user.start("run", "One");
    await lead.reached("go");
    assert.equal((await user.run("run", "--continue", "Two")).code, 1);
    lead.open("go");
    assert.equal((await first.result).stdout, "First.\n");
    assert.equal(lead.prompts().length, 1);
  });
});
