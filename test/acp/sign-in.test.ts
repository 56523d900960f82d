import assert from "node:assert/strict";
import { waitFor } from "../support/wait.ts";
import { closeFixtures, Fixture } from "./fixture.ts";

const inTerminal = { id: "login", name: "Log in", type: "terminal", args: ["--login"], env: { MODE: "login" } };

describe("signing in", () => {
  afterEach(closeFixtures);

  for (const [role, at] of [
    ["lead", "session"],
    ["sidekick", "prompt"],
  ]) {
    it(`is offered when the ${role}'s ${at} demands it, and the message then goes through`, async () => {
      const f = new Fixture({ auth: { at }, turns: (turn) => turn.text }, { spec: { role, instructions: "POLICY" } });
      f.session.warm();
      assert.deepEqual(await f.prompt("My draft"), { type: "done" });
      assert.match(f.text, /POLICY.*My draft/s);
      assert.deepEqual(
        f.questions.map(({ kind, title }) => [kind, title]),
        [["sign-in", `Sign in to custom (the ${role})`]],
      );
      assert.deepEqual(f.agent.received("authenticate"), [{ methodId: "scripted" }]);
    });
  }

  it("is tried once only, and leaves the message to be sent again", async () => {
    const f = new Fixture({ auth: { at: "prompt" }, on: { authenticate: () => ({}) } });
    const { message } = await f.prompt();
    assert.match(message, /the lead.*Authentication required/);
    assert.deepEqual([f.accepted, f.questions.length, f.checkpoint], [false, 1, undefined]);
  });

  it("runs in a terminal where the agent says so, and a new process follows", async () => {
    const ran = [];
    const runInTerminal = async (command) => {
      f.agent.open("signed-in");
      return ran.push(command) - 1;
    };
    const f = new Fixture({ auth: { at: "session", methods: [inTerminal] } }, { editor: { runInTerminal } });
    assert.deepEqual(await f.prompt(), { type: "done" });
    assert.deepEqual([ran[0].args, ran[0].env], [[...f.agent.config.args, "--login"], { MODE: "login" }]);
    assert.deepEqual([f.agent.pids().length, f.agent.received("authenticate")], [2, []]);
  });

  it("gives the command to run where there is no terminal", async () => {
    const f = new Fixture({ auth: { at: "session", methods: [inTerminal] } });
    assert.match(await f.failure(), /needs you to sign in.*Run `.*--login`/);
  });

  it("can be stopped while the agent waits for a browser", async () => {
    const f = new Fixture({ auth: { at: "session" }, on: { authenticate: () => new Promise(() => {}) } });
    const stop = new AbortController();
    const outcome = f.prompt("Go.", stop.signal);
    await waitFor(() => f.agent.received("authenticate").length > 0);
    stop.abort();
    assert.deepEqual([await outcome, f.accepted], [{ type: "cancelled" }, false]);
  });
});
