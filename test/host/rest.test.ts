import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { REST_AFTER_MS } from "../../src/fusion/role/rest.ts";
import { systemClock } from "../../src/host/clock.ts";
import { FakeClock } from "../fusion/world.ts";
import { type Script, scriptedAgent } from "../support/agent/index.ts";
import { converse, nextQuestion, noticesOf } from "../support/host.ts";
import { assertEachExtendsTheLast } from "../support/model/prefix.ts";
import { call } from "../support/model/server.ts";
import { isAlive, processTree, waitForExit } from "../support/process.ts";
import { userServer } from "../support/user-server.ts";
import { waitFor } from "../support/wait.ts";
import { closePairs, inRole, type PairSetUp, startPair } from "./pair.ts";

describe("An idle chat", () => {
  afterEach(closePairs);

  /** Short waits are real. Time for the long ones passes only when the test says so. */
  async function start(setUp: PairSetUp) {
    const skipped = new FakeClock();
    const clock = {
      now: () => Date.now() + skipped.time,
      after: (ms: number, run: () => void) => (ms > 60_000 ? skipped : systemClock).after(ms, run),
    };
    const before = processTree(process.pid).map(({ pid }) => pid);
    const processes = () => processTree(process.pid).filter(({ pid }) => !before.includes(pid));
    const pass = (rests: number) => skipped.advance(rests * REST_AFTER_MS + 1000);
    return { ...(await startPair({ ...setUp, options: { clock } })), processes, pass };
  }

  async function withOutsideLead(script: Script, more = {}) {
    const agent = scriptedAgent(script);
    const config = { ...inRole("lead", { config: { ...agent.config, ...more } }), enabled: false };
    return { agent, ...(await start({ config })) };
  }

  it("holds no process, and goes on with the same context, files seen and temporary folder", async function () {
    if (process.platform !== "linux") this.skip();
    const { chat, model, host, processes, pass, leadHeard } = await start({
      files: { "a.txt": "old\n" },
      config: { permissions: "auto", mcpServers: { mine: userServer().config } },
      lead: [
        call("read", { path: "a.txt" }),
        call("bash", { command: "echo kept > /tmp/note" }),
        call("mcp__fusion__sidekick", { message: "Look" }),
        "Ready.",
        call("write", { path: "a.txt", content: "new\n" }),
        call("bash", { command: 'sh -c "cat /tmp/note"' }),
        call("mcp__fusion__sidekick", { message: "Again" }),
        "Done.",
      ],
      sidekick: ["Seen.", "Seen again."],
    });
    await converse(chat, "Prepare");
    const held = processes();
    const scratch = held.map(({ commandLine }) => /fusion-scratch (\S+)/.exec(commandLine)?.[1]).find(Boolean) ?? "";
    assert.match(held.map(({ commandLine }) => commandLine).join(), /bwrap/);
    await pass(1);
    await waitForExit(held);
    assert.deepEqual(processes(), []);

    chat.prepare();
    await waitFor(() => processes().length > 0, "typing to start the lead");
    assert.equal(await converse(chat, "Go on"), "Done.");
    assert.equal(readFileSync(join(host.root, "a.txt"), "utf8"), "new\n");
    assert.match(leadHeard()[6], /^kept/);
    for (const role of ["strong", "cheap"]) assertEachExtendsTheLast(model.turns(role));
    assert.deepEqual(noticesOf(chat), []);

    const again = processes();
    await pass(1);
    await waitForExit(again);
    assert.ok(existsSync(scratch));
    await host.close();
    assert.ok(!existsSync(scratch));
  });

  it("ends an MCP server that it has called, and tells the model once of each restart", async () => {
    const tell = call("mcp__mine__tell");
    const { chat, model, processes, pass, leadHeard } = await start({
      config: { enabled: false, mcpServers: { mine: userServer().config, unused: userServer().config } },
      lead: [tell, "One.", "Two.", tell, "Three.", tell, "Four."],
    });
    await converse(chat, "Go");
    const held = processes();
    await pass(1);
    await waitForExit(held);
    await converse(chat, "Go on");
    await converse(chat, "Again");
    const pid = Number(/"pid":(\d+)/.exec(leadHeard()[4])[1]);
    process.kill(pid, "SIGKILL");
    await waitForExit([pid]);
    await converse(chat, "Once more");
    const told = leadHeard().map((text) => /\[Fusion\] MCP servers that were restarted.*: (.*)\.$/m.exec(text)?.[1]);
    assert.deepEqual(told.slice(0, 5), [undefined, undefined, '"mine"', undefined, undefined]);
    assert.deepEqual(told.slice(5).filter(Boolean), ['"mine"']);
    assertEachExtendsTheLast(model.turns("strong"));
  });

  it("tells an outside agent that its MCP servers were restarted", async () => {
    const agent = scriptedAgent({ turns: "Here." });
    const mcpServers = { mine: userServer().config };
    const { chat, pass } = await start({ config: { ...inRole("lead", agent), enabled: false, mcpServers } });
    await converse(chat, "Hello");
    await pass(1);
    await waitForExit(agent.pids());
    await converse(chat, "Go on");
    await converse(chat, "Again");
    assert.deepEqual(
      agent.prompts().map((text) => /restarted.*"mine"/.test(text)),
      [false, true, false],
    );
  });

  it("stays up while the user types, a question is open or a job runs", async () => {
    const { chat, processes, pass } = await start({
      config: { permissions: "ask", enabled: false },
      lead: [call("bash", { command: "sleep 600; touch a", background: true }), "Started.", "Here."],
    });
    const lead = () => processes().find(({ commandLine }) => /builtin.main\.js/.test(commandLine));
    chat.prepare();
    const { pid } = await waitFor(lead);
    await pass(0.9);
    chat.prepare();
    await pass(0.9);
    chat.send({ text: "Serve" });
    const question = await nextQuestion(chat);
    await pass(2);
    chat.answer(question.id, { choice: question.question.choices[0].id });
    await chat.idle();
    await pass(2);
    await converse(chat, "Still there?");
    assert.equal(lead()?.pid, pid);
    await chat.jobs.stop(1);
    await pass(1);
    await waitForExit([pid]);
  });

  it("resumes an outside agent's session, once a command that it left running has ended", async () => {
    const { chat, agent, pass } = await withOutsideLead({
      turns: [(turn) => turn.run("sleep 600 >/dev/null 2>&1 & echo $!").then(({ output }) => output), "Here."],
    });
    const server = Number(await converse(chat, "Serve"));
    await pass(2);
    await converse(chat, "Still there?");
    assert.deepEqual([agent.pids().length, isAlive(server)], [1, true]);
    process.kill(server);
    await waitForExit([server]);
    await pass(1);
    await waitForExit(agent.pids());
    await converse(chat, "Go on");
    assert.deepEqual([agent.received("session/load").length, agent.prompts().at(-1)], [1, "Go on"]);
  });

  for (const [kind, script, more] of [
    ["an invocation agent", {}, { lifetime: "invocation" }],
    ["an agent that cannot load a session", { load: false }, {}],
  ] as const) {
    it(`keeps the process of ${kind}`, async () => {
      const { chat, agent, pass } = await withOutsideLead({ ...script, turns: "Here." }, more);
      await converse(chat, "Hello");
      await pass(2);
      await converse(chat, "Go on");
      assert.deepEqual([agent.pids().length, agent.prompts().at(-1)], [1, "Go on"]);
    });
  }
});
