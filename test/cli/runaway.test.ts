import assert from "node:assert/strict";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";

async function assertEnded(user: CliUser, reason: RegExp) {
  const { code, stdout, stderr } = await user.run("run", "--json", "Go");
  assert.equal(code, 1, stderr);
  assert.match(stderr, reason);
  assert.match(JSON.parse(stdout).error, reason);
}

describe("a fusion run that makes no progress", () => {
  let model: ModelServer | undefined;
  afterEach(() => model?.close());

  it("ends when the lead repeats a denied call, after one warning", async () => {
    model = await startModelServer(() => call("bash", { command: "touch a" }));
    const user = new CliUser({ ...scriptedSettings(model.url), "fusion.permissions": "ask" });
    await assertEnded(user, /The lead is making no progress\. Calls were denied again and again, last “touch a”/);
    assert.equal(model.turns().length, 8);
    assert.equal(model.turns().at(-1).text.split("You are making no progress").length, 2);
  });

  it("ends as a whole when the sidekick loops", async () => {
    const strong = [call("sidekick", { message: "Look" }), "All is well."];
    model = await startModelServer(steps({ strong, cheap: () => call("ls") }));
    await assertEnded(new CliUser(scriptedSettings(model.url)), /The sidekick is making no progress/);
    assert.equal(model.turns("strong").length, 1);
  });

  it("ends when the lead restarts a handoff whose check stays red", async () => {
    let count = 0;
    const strong = () => call("sidekick", { message: `Try ${count}`, check: "exit 1" });
    const cheap = () => (++count % 2 ? call("write", { path: `${count}.txt`, content: "A" }) : "Done.");
    model = await startModelServer(steps({ strong, cheap }));
    const user = new CliUser({ ...scriptedSettings(model.url), "fusion.permissions": "all" });
    await assertEnded(user, /5 handoffs in a row came to nothing\. The last: The check “exit 1” failed/);
  });

  it("ends an outside agent that asks for nothing", async () => {
    const loop = async (turn) => {
      for (let n = 0; n < 5; n++) turn.tool({ title: "Read a", kind: "read", status: "completed" });
      await turn.hang();
    };
    const agent = scriptedAgent({ turns: [loop, loop] });
    await assertEnded(new CliUser(pairOf(agent)), /The lead is making no progress\. “Read a” gave the same result/);
  });
});
