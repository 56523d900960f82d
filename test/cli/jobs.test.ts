import assert from "node:assert/strict";
import { CliUser } from "../support/cli.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";

describe("a job in a fusion run", () => {
  let model: ModelServer;
  const start = call("bash", { command: "sleep 600", background: true });
  const user = () => new CliUser({ ...scriptedSettings(model.url), "fusion.permissions": "all" });
  afterEach(() => model.close());

  it("ends with the run, which the user and the model are told", async () => {
    model = await startModelServer(steps({ strong: [start, "Up."] }));
    const { code, stderr } = await user().run("run", "Go");
    assert.equal(code, 0, stderr);
    assert.match(stderr, /Job 1 \(sleep 600\) is running[\s\S]*Job 1 \(sleep 600\) was ended/);
    assert.match(model.turns()[1].latest, /It ends with this run/);
  });

  it("is known to have ended after the run was killed", async () => {
    model = await startModelServer(steps({ strong: [start, call("bash", { command: "sleep 601" }), "Gone."] }));
    const same = user();
    const run = same.start("run", "Go");
    await run.shows(/\$ sleep 601/);
    run.child.kill("SIGKILL");
    await run.result;
    await same.run("run", "--continue", "And now?");
    assert.match(model.turns().at(-1).latest, /Job 1 \(sleep 600\) was ended/);
  });
});
