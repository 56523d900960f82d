import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { standInDevin, windsurfOnly } from "../../support/agent/devin.ts";
import { scriptedAgent } from "../../support/agent/index.ts";
import { CliUser } from "../../support/cli.ts";
import { call, scriptedSettings, startModelServer, steps } from "../../support/model/server.ts";
import { processTree, waitForExit } from "../../support/process.ts";
import { readFiles, tempDir } from "../../support/temp.ts";

function userOf(devin, settings) {
  return new CliUser({ "fusion.permissions": "all", ...settings }, { env: { PATH: devin.PATH, TMPDIR: tempDir() } });
}

/** The names and contents of every file that the run could have written. */
function everythingOnDisk(user: CliUser): string {
  return JSON.stringify([user.state, user.folder, user.env.HOME, user.env.TMPDIR].map(readFiles));
}

function assertNowhereOnDisk(user, texts) {
  const disk = everythingOnDisk(user);
  assert.deepEqual(
    texts.filter((text) => disk.includes(text)),
    [],
  );
}

/** The process and the session that each prompt reached. */
const destinations = (agent) =>
  agent
    .recorded("received")
    .flatMap(({ pid, method, params }) => (method === "session/prompt" ? `${pid} ${params.sessionId}` : []));

describe("Devin, whose sessions last for one invocation", () => {
  it("works in both roles with one live child each, fresh in a new run, and leaves nothing on disk", async () => {
    const devin = standInDevin({
      turns: async (turn) => {
        await turn.think("private-thought");
        if (!turn.isLead) {
          await turn.tool({ title: "private-tool" }).done("private-output".repeat(5000));
          return `private-report ${turn.session.history.length}`;
        }
        if (turn.session.history.length > 0) return "private-answer";
        await turn.sidekick("private-brief one");
        await turn.sidekick("private-brief two", { block: false });
        return turn.gate("look");
      },
    });
    const user = userOf(devin, { "fusion.lead.agent": "devin", "fusion.sidekick.agent": "devin" });
    const running = user.start("run", "--json", "private-request");
    await devin.reached("look");
    await running.shows(/handoff 2 completed/);
    const tree = processTree(running.child.pid);
    const [bridge] = devin.received("session/new")[0].mcpServers;
    const token = bridge.env.find(({ name }) => name === "FUSION_MCP_TOKEN").value;
    assert.ok(tree.some(({ commandLine }) => commandLine.includes("bridge.js")));
    assert.ok(!tree.some(({ commandLine }) => commandLine.includes(token)));
    assertNowhereOnDisk(user, ["private-", ...devin.ids()]);
    devin.open("look");

    const { code, stdout, stderr } = await running.result;
    assert.equal(code, 0, stderr);
    const { answer, handoffs, usage, chat } = JSON.parse(stdout);
    assert.deepEqual([answer, chat, usage.lead.partial], ["private-answer", null, true]);
    assert.match(handoffs[1].report, /private-report 1/);
    assert.match(stderr.split("\n")[0], /memory|not (be )?(saved|stored)/);
    assert.doesNotMatch(stderr, /cognition/);
    const [lead, sidekick, ...rest] = destinations(devin);
    assert.deepEqual(rest, [sidekick, lead]);
    assert.deepEqual(
      devin.recorded("start").map(({ args }) => args),
      [["acp"], ["acp"]],
    );
    assert.deepEqual(
      devin.recorded("answer").map(({ result }) => result),
      Array(4).fill({}),
    );
    await waitForExit(tree);

    devin.rescript({ turns: (turn) => `Remembers ${turn.session.history.length}` });
    assert.equal((await user.run("run", "private-again")).stdout, "Remembers 0\n");
    assert.equal(new Set(destinations(devin)).size, 3);
    assert.deepEqual(devin.received("session/load"), []);
    assert.equal((await user.run("history", "--json")).stdout, "[]\n");
    assertNowhereOnDisk(user, ["private-", token, ...devin.ids()]);
  });

  it("keeps a built-in sidekick's context off the disk when it leads, and cannot be continued", async () => {
    const model = await startModelServer(
      steps({ cheap: [call("bash", { command: "echo private-output" }), "private-report"] }),
    );
    try {
      const devin = standInDevin({ turns: (turn) => turn.sidekick("private-brief") });
      const user = userOf(devin, {
        ...scriptedSettings(model.url),
        "fusion.lead.agent": "devin",
        "fusion.lead.model": null,
      });
      assert.match((await user.run("run", "private-request")).stdout, /private-report/);
      assertNowhereOnDisk(user, ["private-", ...devin.ids()]);
      const refused = await user.run("run", "--continue", "More");
      assert.deepEqual([refused.code, devin.pids().length], [1, 1]);
      assert.match(refused.stderr, /Devin.*cannot be continued/);
    } finally {
      await model.close();
    }
  });

  it("as the sidekick of a durable lead, leaves only briefs and reports, and starts fresh when the chat goes on", async () => {
    const lead = scriptedAgent({
      turns: async (turn) => (await turn.sidekick("kept-brief")) && `Lead remembers ${turn.session.history.length}`,
    });
    const devin = standInDevin({
      turns: async (turn) => {
        await turn.think("private-thought");
        await turn.say("private-aside");
        await turn.tool({ title: "private-tool" }).done("private-output".repeat(5000));
        return `kept-report ${turn.session.history.length}`;
      },
    });
    const user = userOf(devin, {
      "fusion.agents": { durable: lead.config },
      "fusion.lead.agent": "durable",
      "fusion.sidekick.agent": "devin",
    });
    await user.run("run", "Go");
    const { answer, handoffs, usage } = JSON.parse((await user.run("run", "--json", "--continue", "More")).stdout);
    assert.equal(answer, "Lead remembers 1");
    assert.match(handoffs[0].report, /kept-report 0/);
    assert.match(lead.prompts()[1], /fresh/);
    assert.equal(usage.sidekick.input, 200);
    assert.deepEqual(devin.received("session/load"), []);
    assertNowhereOnDisk(user, ["private-", ...devin.ids()]);
    const disk = everythingOnDisk(user);
    for (const kept of ["kept-brief", "kept-report", lead.recorded("session")[0].sessionId])
      assert.ok(disk.includes(kept), kept);
  });

  it("is not started as a sidekick that gets no brief", async () => {
    const lead = scriptedAgent({ turns: (turn) => turn.sleep(300) });
    const devin = standInDevin();
    const user = userOf(devin, {
      "fusion.agents": { durable: lead.config },
      "fusion.lead.agent": "durable",
      "fusion.sidekick.agent": "devin",
    });
    assert.equal((await user.run("run", "Go")).code, 0);
    assert.deepEqual(devin.pids(), []);
  });

  it("is allowed one command with its allow-once option, never with the one that bypasses all", async () => {
    const devin = standInDevin({ turns: (turn) => turn.run("echo hi").then(() => "Ran.") });
    const user = userOf(devin, { "fusion.lead.agent": "devin", "fusion.enabled": false });
    await user.run("run", "Go");
    const asked = devin.recorded("answer").filter(({ method }) => method === "session/request_permission");
    assert.deepEqual(
      asked.map(({ result }) => result.outcome.optionId),
      ["allow_once"],
    );
  });

  it("does not work unasked under the default permissions, since it writes without asking", async () => {
    const devin = standInDevin({ turns: (turn) => turn.write("made.txt", "x") });
    const user = userOf(devin, {
      "fusion.lead.agent": "devin",
      "fusion.enabled": false,
      "fusion.permissions": "edits",
    });
    assert.equal((await user.run("run", "Go")).code, 1);
    assert.deepEqual([readdirSync(user.folder), devin.prompts()], [[], []]);
  });

  it("has the user update it when an early build refuses the handshake", async () => {
    const devin = standInDevin(windsurfOnly);
    const { code, stderr } = await userOf(devin, { "fusion.lead.agent": "devin", "fusion.enabled": false }).run(
      "run",
      "Go",
    );
    assert.equal(code, 1);
    assert.match(stderr, /update Devin/i);
  });
});
