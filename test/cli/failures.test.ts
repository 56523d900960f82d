import assert from "node:assert/strict";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { type ModelServer, scriptedSettings, startModelServer } from "../support/model/server.ts";

async function assertFails(user: CliUser, cause: RegExp) {
  const { code, stdout, stderr } = await user.run("run", "--json", "My precious words");
  assert.equal(code, 1, stderr);
  assert.match(stderr, cause);
  assert.doesNotMatch(stderr, /^\s+at .*:\d+/m);
  assert.match(JSON.parse(stdout).error, cause);
  return stderr;
}

describe("a failed fusion run", () => {
  let model: ModelServer | undefined;
  afterEach(() => model?.close());

  it("says what to do when no provider is set up", async () => {
    assert.match(await assertFails(new CliUser(), /provider/i), /ANTHROPIC_API_KEY.*fusion\.providers/);
  });

  it("points to another model, not another agent, when the conversation is too long", async () => {
    model = await startModelServer(() => ({ fault: { kind: "overflow" } }));
    const stderr = await assertFails(new CliUser(scriptedSettings(model.url)), /too long/);
    assert.match(stderr, /\/model lead NAME/);
    assert.doesNotMatch(stderr, /fusion agents/);
  });

  it("names a wrong key, and takes the prompt up again once the key is right", async () => {
    model = await startModelServer(({ headers }) =>
      headers["x-api-key"] === "right"
        ? "Answered."
        : { fault: { kind: "status", status: 401, message: "invalid x-api-key" } },
    );
    const user = new CliUser(scriptedSettings(model.url, { apiKeyEnv: "MY_KEY" }), { env: { MY_KEY: "wrong-dummy" } });
    assert.doesNotMatch(await assertFails(user, /key/i), /wrong-dummy/);
    user.env.MY_KEY = "right";
    const again = user.start("run", "--continue");
    again.child.stdin.end();
    assert.equal((await again.result).stdout, "Answered.\n");
    assert.equal(
      model
        .turns()
        .at(-1)
        .text.match(/My precious words/g).length,
      1,
    );
  });

  it("names a server that cannot be reached", async () => {
    const gone = await startModelServer(() => "");
    await gone.close();
    await assertFails(new CliUser(scriptedSettings(gone.url)), new RegExp(new URL(gone.url).host));
  });

  it("names a missing program, and an unknown agent", async () => {
    await assertFails(new CliUser(pairOf({ config: { command: "no-such-program" } })), /no-such-program/);
    await assertFails(new CliUser({ "fusion.lead.agent": "cluade" }), /cluade.*claude/s);
  });

  it("gives a crash's exit code and last words, and the chat goes on", async () => {
    const lead = scriptedAgent({ turns: [(turn) => turn.wire.crash(7, "out of cheese"), "Back again."] });
    const user = new CliUser(pairOf(lead));
    await assertFails(user, /\b7\b[\s\S]*out of cheese/);
    assert.equal((await user.run("run", "--continue", "Go on")).stdout, "Back again.\n");
  });

  it("is a wrong call to retry a turn that ended normally, and no fault that the default lead is unknown", async () => {
    const lead = scriptedAgent();
    const user = new CliUser(pairOf(lead));
    await user.run("run", "Go");
    const again = user.start("run", "--continue");
    again.child.stdin.end();
    assert.deepEqual([(await again.result).code, lead.prompts().length], [2, 1]);
    user.configure({ ...pairOf(lead), "fusion.lead.agent": "typo" });
    assert.equal((await user.run("run", "--continue", "More")).stdout, "Done.\n");
  });

  it("is not one when the lead has dealt with a failed handoff", async () => {
    const lead = scriptedAgent({ turns: async (turn) => (await turn.sidekick("Go")) && "I did it myself." });
    const user = new CliUser(pairOf(lead, scriptedAgent({ turns: (turn) => turn.wire.crash() })));
    const { code, stdout } = await user.run("run", "--json", "Go");
    assert.deepEqual([code, JSON.parse(stdout).handoffs[0].status], [0, "failed"]);
  });

  it("is one when the budget runs out with nobody to raise it", async () => {
    model = await startModelServer(() => ({ calls: [{ name: "read", args: { path: "x" } }], usage: { output: 1e5 } }));
    const { code, stderr } = await new CliUser({ ...scriptedSettings(model.url), "fusion.budget": 1 }).run("run", "Go");
    assert.deepEqual([code, model.turns().length], [1, 1]);
    assert.match(stderr, /budget/);
  });
});
