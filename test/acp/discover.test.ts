import assert from "node:assert/strict";
import { scriptedAgent } from "../support/agent/index.ts";
import { cleanEnv, isAlive } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { closeFixtures, Fixture } from "./fixture.ts";

describe("finding agents", () => {
  afterEach(closeFixtures);
  const bare = () => new Fixture({}, { env: cleanEnv({ PATH: tempDir() }) });
  const byName = (statuses) => Object.fromEntries(statuses.map((status) => [status.name, status]));

  it("starts nothing to say what is installed, and offers the command for what is not", async () => {
    const f = bare();
    f.config.agents.empty = {};
    const { builtin, claude, devin, custom, empty } = byName(await f.provider.discover());
    assert.deepEqual([builtin.installed, custom.installed, claude.installed], [true, true, false]);
    assert.match(claude.install, /^npm install -g /);
    assert.deepEqual([devin.commandLine, devin.lifetime, devin.support], ["devin acp", "invocation", "unverified"]);
    assert.match(empty.problem, /has no command/);
    assert.deepEqual(f.agent.pids(), []);
  });

  it("shakes hands to learn who is signed in, sends no prompt, and leaves no process", async () => {
    const f = bare();
    const locked = scriptedAgent({ auth: { at: "session" } });
    const broken = scriptedAgent({ start: (wire) => wire.crash(5, "No good") });
    Object.assign(f.config.agents, { locked: locked.config, broken: broken.config });
    const found = byName(await f.provider.discover({ probe: true }));
    assert.deepEqual([found.builtin.signedIn, found.custom.signedIn, found.locked.signedIn], ["no", "yes", "no"]);
    assert.match(found.broken.problem, /exit code 5.*No good/s);
    assert.deepEqual([f.agent.prompts(), [...f.agent.pids(), ...locked.pids()].filter(isAlive)], [[], []]);
  });

  it("names the known agents for an unknown one, and never infers a lifetime from a command", () => {
    const f = bare();
    f.config.agents.alias = { command: "devin", args: ["acp"] };
    for (const name of ["nobody", "constructor"])
      assert.throws(() => f.provider.traits(name), /no agent named.*claude.*alias/);
    assert.deepEqual(
      ["alias", "Devin"].map((name) => f.provider.traits(name).lifetime),
      ["durable", "invocation"],
    );
    assert.equal(f.provider.identity("alias"), f.provider.identity("devin"));
  });

  it("reads the catalog once, and again when a provider has changed", async () => {
    const f = bare();
    assert.equal(await f.provider.catalog(), await f.provider.catalog());
    f.config.providers = { mine: { api: "openai-completions", baseUrl: "http://127.0.0.1:1", models: [{ id: "m" }] } };
    assert.equal((await f.provider.catalog()).defaults.lead, "mine/m");
  });

  it("gives the command for an agent's own terminal, but not for an invocation agent", () => {
    const f = bare();
    const { command, args } = f.provider.terminalCommand({ agent: "gemini", sessionId: "s1" });
    assert.deepEqual([command, ...args], ["gemini", "--resume", "s1"]);
    f.config.agents.gemini = { lifetime: "invocation" };
    for (const name of ["devin", "gemini"]) assert.throws(() => f.provider.checkTerminal(name), /invocation agent/);
    assert.throws(() => f.provider.checkTerminal("custom"), /no terminal interface/);
  });
});
