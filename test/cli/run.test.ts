import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startJev } from "../jev/server.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { processTree, waitForExit } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";

const delegating = () =>
  scriptedAgent({
    turns: async (turn) => {
      await turn.say("Handing over.");
      await turn.sidekick("Write a.txt");
      await turn.usage({ inputTokens: 100, outputTokens: 10 });
      return "It is written.";
    },
  });

describe("fusion run", () => {
  it("prints only the answer on stdout, and both roles and the ledger on stderr", async () => {
    const sidekick = scriptedAgent({ turns: async (turn) => (await turn.write("a.txt", "a\n")) && "Wrote it." });
    const user = new CliUser(pairOf(delegating(), sidekick), {
      folder: join(tempDir({ "a b/é 猫/x": "" }), "a b/é 猫"),
    });
    const { code, stdout, stderr } = await user.run("run", "Please", "write");
    assert.deepEqual([code, stdout], [0, "It is written.\n"], stderr);
    assert.equal(readFileSync(join(user.folder, "a.txt"), "utf8"), "a\n");
    const progress = [
      "lead: Handing over.",
      "lead: handoff 1: Write a.txt",
      "  sidekick: Write a.txt",
      "  sidekick: Wrote it.",
      "  sidekick: handoff 1 completed; changed a.txt",
      "lead: It is written.",
    ];
    assert.deepEqual(stderr.split("\n").slice(0, progress.length), progress);
    assert.match(stderr, /^Lead .*110 tokens, cost unknown/m);
  });

  it("ends only after a background handoff has woken the lead", async () => {
    const lead = scriptedAgent({
      turns: [async (turn) => (await turn.sidekick("Work", { block: false })) && "Started.", "Reviewed."],
    });
    const sidekick = scriptedAgent({ turns: (turn) => turn.gate("go").then(() => "Worked.") });
    const running = new CliUser(pairOf(lead, sidekick)).start("run", "--json", "Go");
    await running.shows(/Started\./);
    sidekick.open("go");
    const { answer, handoffs, usage } = JSON.parse((await running.result).stdout);
    assert.equal(answer, "Reviewed.");
    assert.equal(handoffs[0].status, "completed");
    assert.match(handoffs[0].report, /Worked\./);
    assert.deepEqual([usage.lead.cost, usage.lead.basis], [null, "unknown"]);
  });

  it("reads stdin when there is no prompt, or where a dash stands", async () => {
    const lead = scriptedAgent();
    const user = new CliUser(pairOf(lead));
    for (const args of [[], ["Review this", "-"]]) {
      const running = user.start("run", ...args);
      running.child.stdin.end("\uFEFFpiped 猫\n");
      assert.equal((await running.result).code, 0);
    }
    assert.match(lead.prompts()[0], /(^|\n)piped 猫/);
    assert.match(lead.prompts()[1], /Review this\n\npiped 猫/);
  });

  it("refuses stdin that is empty, not UTF-8, or too long, before any agent starts", async () => {
    const lead = scriptedAgent();
    for (const [input, message] of [
      [" \n", /Say what to do/],
      [Buffer.from("\uFEFFhi", "utf16le"), /not UTF-8/],
      ["x".repeat(17 * 2 ** 20), /more than 16 MiB/],
    ]) {
      const running = new CliUser(pairOf(lead)).start("run");
      running.child.stdin.end(input);
      const { code, stderr } = await running.result;
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
    assert.deepEqual(lead.pids(), []);
  });

  it("lets no control code of an agent's reach either stream", async () => {
    const hostile = "a\u001b[2Jb\u001b]52;c;ZXZpbA==\u0007c\rd\u009b1me\u202ef\u0008";
    const script = {
      data: hostile,
      turns: async (turn) => {
        await turn.say(turn.data, { size: 1 });
        await turn.run(turn.data);
        await turn.tool({ title: turn.data }).fail(turn.data);
        if (turn.isLead) await turn.sidekick(turn.data);
        return turn.data;
      },
    };
    const user = new CliUser(pairOf(scriptedAgent(script)));
    const [text, json] = await Promise.all([user.run("run", "--trace", "Go"), user.run("run", "--json", "Go")]);
    assert.equal(text.stdout, "abcdef\n");
    assert.equal(JSON.parse(json.stdout).answer, hostile);
    assert.doesNotMatch(text.stderr + json.stdout + json.stderr, /[^\P{Cc}\n\t]|\u202e/u);
  });

  it("declines a command when there is no terminal, and says why", async () => {
    const lead = scriptedAgent({ turns: async (turn) => `Ran: ${Boolean(await turn.run("echo x > made"))}` });
    const user = new CliUser(pairOf(lead));
    const running = user.start("run", "Go");
    running.child.stdin.write("1\n");
    const { stdout, stderr } = await running.result;
    assert.equal(stdout, "Ran: false\n");
    assert.match(stderr, /declined, with no terminal.*echo x > made[\s\S]*fusion\.permissions/);
    assert.ok(!existsSync(join(user.folder, "made")));
  });

  it("takes the mode from --permissions, which no deny rule yields to", async () => {
    const lead = scriptedAgent({
      turns: async (turn) => {
        const ran = [];
        for (const command of ["echo reads", "touch made", "env touch forbidden"])
          ran.push(Boolean(await turn.run(command)));
        return ran.join();
      },
    });
    const user = new CliUser({ ...pairOf(lead), "fusion.commands": { deny: ["touch forbidden"] } });
    assert.equal((await user.run("run", "Go")).stdout, "true,false,false\n");
    assert.equal((await user.run("run", "--permissions", "edits", "Go")).stdout, "false,false,false\n");
    assert.equal((await user.run("run", "--permissions=All", "Go")).stdout, "true,true,false\n");
    const wrong = await user.run("run", "--permissions", "some", "Go");
    assert.equal(wrong.code, 2);
    assert.match(wrong.stderr, /--permissions takes ask, edits, auto, all, not "some"/);
  });

  it("runs slash commands, and exits 1 for one that is refused", async () => {
    const sidekick = scriptedAgent({ turns: "Assigned work done." });
    const user = new CliUser(pairOf(scriptedAgent({ turns: "Noted." }), sidekick));
    assert.match((await user.run("run", "/status")).stdout, /^Lead \(lead,.*idle/);
    const assigned = JSON.parse((await user.run("run", "--json", "/assign Tidy up")).stdout);
    assert.match(assigned.handoffs[0].report, /Assigned work done/);
    assert.match(sidekick.prompts()[0], /Tidy up/);
    const refused = await user.run("run", "/turns 0");
    assert.equal(refused.code, 1);
    assert.match(refused.stderr, /fusion\.sidekick\.maxTurns cannot be "0"/);
  });

  it("passes Jev's advice to the lead, and sends Jev the request alone", async () => {
    const jev = await startJev();
    try {
      const lead = scriptedAgent();
      const env = { TYPESAFE_API_KEY: "dummy", TYPESAFE_BASE_URL: jev.url };
      await new CliUser(pairOf(lead), { env }).run("run", "Rename it");
      assert.equal(jev.requests.length, 0);
      await new CliUser({ ...pairOf(lead), "fusion.routing": "jev" }, { env }).run("run", "Rename it");
      assert.deepEqual(
        jev.requests.map(({ body }) => body.state),
        ["Rename it"],
      );
      assert.ok(lead.prompts()[1].length > lead.prompts()[0].length);
    } finally {
      await jev.close();
    }
  });

  describe("when it is interrupted", () => {
    before(function () {
      if (process.platform === "win32") this.skip();
    });

    async function startHandoff(sidekickScript = {}) {
      const sidekick = scriptedAgent({
        ...sidekickScript,
        turns: (turn) => turn.wire.spawnChild() && turn.gate("never"),
      });
      const running = new CliUser(pairOf(delegating(), sidekick)).start("run", "--json", "Go");
      await sidekick.reached("never");
      return { running, tree: processTree(running.child.pid) };
    }

    it("stops both roles on Ctrl+C, prints what there is, and exits 130", async () => {
      const { running, tree } = await startHandoff();
      running.child.kill("SIGINT");
      const { code, stdout } = await running.result;
      assert.equal(code, 130);
      assert.equal(JSON.parse(stdout).handoffs[0].status, "stopped");
      await waitForExit(tree);
    });

    it("leaves no process when a second Ctrl+C will not wait for a stubborn agent", async () => {
      const { running, tree } = await startHandoff({ stubborn: true, ignoresCancel: true });
      const impatience = setInterval(() => running.child.kill("SIGINT"), 200);
      const { code, stdout } = await running.result.finally(() => clearInterval(impatience));
      assert.deepEqual([code, stdout], [130, ""]);
      await waitForExit(tree);
    });

    it("stops when the reader of its progress has gone", async () => {
      const lead = scriptedAgent({ turns: (turn) => turn.stream(100_000, () => "more\n", { everyMs: 5 }) });
      const running = new CliUser(pairOf(lead)).start("run", "Go");
      await running.shows(/more/);
      running.child.stderr.destroy();
      assert.equal((await running.result).code, 141);
      await waitForExit(lead.pids());
    });

    it("takes a closed stdout quietly, and a full disk as a failure", async function () {
      const user = new CliUser(pairOf(scriptedAgent()));
      const running = user.start("run", "Go");
      running.child.stdout.destroy();
      const { code, stderr } = await running.result;
      assert.deepEqual([code, stderr], [0, "lead: Done.\n"]);

      if (!existsSync("/dev/full")) this.skip();
      const [node, ...args] = user.commandLine("run", "Go");
      const full = spawnSync(node, args, {
        cwd: user.folder,
        env: user.env,
        stdio: ["ignore", openSync("/dev/full", "w")],
      });
      assert.equal(full.status, 1);
      assert.match(`${full.stderr}`, /could not be written.*ENOSPC/);
    });
  });
});
