import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { Server } from "node:http";
import { join } from "node:path";
import { lastAnswer } from "../../../src/fusion/model/state.ts";
import { PINNED } from "../../support/agents/index.ts";
import { converse, nextQuestion } from "../../support/host.ts";
import { call } from "../../support/model/server.ts";
import { isAlive, processTree, waitForExit } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";
import { chosenAgents, OWN_TOOLS, Rig } from "./rig.ts";

const TOKEN_KINDS = ["input", "output", "cacheRead", "cacheWrite"];
const never = new Promise(() => {});
const table = new Map();
const tokens = new Set();

/** The token is nowhere but in the agent's requests, so it is read from those. */
const emit = Server.prototype.emit;
function emitAndNoteToken(event, request, ...rest) {
  if (event === "request" && request.url === "/mcp") tokens.add(request.headers.authorization?.split(" ")[1]);
  return emit.call(this, event, request, ...rest);
}

function scenario(name, role) {
  const own = OWN_TOOLS[name];
  const row = { passed: 0, failed: 0 };
  let rig: Rig;
  const state = () => rig.chat.feed.state;
  const toolCalls = () =>
    state()
      .entries.flatMap((entry) => (entry.type === "handoff" ? entry.entries : entry))
      .flatMap((entry) => (entry.type === "tool" ? entry.call : []));
  const notices = () => state().entries.flatMap((entry) => (entry.type === "notice" ? entry.text : []));
  const asked = () => rig.chat.feed.events.filter(({ type }) => type === "question").length;
  const answer = async (choice) => rig.chat.answer((await nextQuestion(rig.chat)).id, { choice });
  const reaches = (text, who = role) =>
    waitFor(() => rig.requests(who).find(({ latest }) => latest.includes(text)), text);

  before(async function () {
    this.timeout(600_000); // The agent may have to be installed.
    table.set(`${name} ${PINNED[name].version} | ${role}`, row);
    rig = await Rig.start(name, role);
  });
  afterEach(async function () {
    row[this.currentTest.state]++;
    await rig.chat.stop();
    if (this.currentTest.state === "failed") console.error(notices(), lastAnswer(state()), rig.model.errors.splice(0));
  });
  after(() => rig.close());

  it("returns a handoff, having seen its policy and the right tools in its first request", async () => {
    rig.script([call("sidekick", { message: "Count the files." }), ({ latest }) => `Got ${latest}`], ["There are 7."]);
    assert.match(await converse(rig.chat, "How many files?"), /There are 7\./);
    const [first] = rig.requests();
    const policy = readFileSync(join(rig.test.options.home, "resources", "prompts", `${role}.md`), "utf8");
    const squeeze = (text) => text.replace(/\s+/g, " ").trim();
    assert.ok(squeeze(first.text).includes(squeeze(policy)));
    assert.equal(first.tools.filter((tool) => tool.endsWith("sidekick")).length, role === "lead" ? 3 : 0);
    assert.ok(!first.tools.includes(own.subagent));
    assert.equal(asked(), 0);
    assert.deepEqual(toolCalls(), []);
    row.policy = squeeze(first.system).includes(squeeze(policy)) ? "system prompt" : "first message";
  });

  it("writes unasked where the policy allows, and only with a yes where it asks", async () => {
    const paths = ["free.txt", "refused.txt", "allowed.txt"].map((file) => join(rig.test.root, file));
    rig.scriptAgent(own.write(paths[0], "free\n"), "Written.");
    await converse(rig.chat, "Write.");
    assert.equal(readFileSync(paths[0], "utf8"), "free\n");
    assert.equal(asked(), 0);

    rig.test.config.permissions = "ask";
    for (const [path, choice] of [
      [paths[1], "deny"],
      [paths[2], "allow"],
    ]) {
      rig.scriptAgent(own.write(path, "asked\n"), "Tried.");
      rig.chat.send({ text: "Write again." });
      await nextQuestion(rig.chat);
      assert.ok(!existsSync(path));
      await answer(choice);
      await rig.chat.idle();
      assert.equal(existsSync(path), choice === "allow");
    }
    rig.test.config.permissions = "edits";
    assert.equal(asked(), 2);
    assert.deepEqual(
      toolCalls().map(({ status }) => status),
      ["done", "denied", "done"],
    );
  });

  it("writes in the workspace's second folder as freely as in the first", async () => {
    const [path, before] = [join(rig.test.options.roots[1], "other.txt"), asked()];
    rig.scriptAgent(own.write(path, "other\n"), "Done there.");
    rig.chat.send({ text: "Write over there." });
    await waitFor(() => existsSync(path) || asked() > before);
    assert.equal(asked(), before);
    await rig.chat.idle();
  });

  it("asks before a command, and shows it", async () => {
    const command = "echo ran > ran.txt; exit 3";
    rig.scriptAgent(own.run(command), "Ran.");
    rig.chat.send({ text: "Run." });
    assert.ok((await nextQuestion(rig.chat)).question.command.includes(command));
    assert.ok(!existsSync(join(rig.test.root, "ran.txt")));
    await answer("allow");
    await rig.chat.idle();
    assert.ok(existsSync(join(rig.test.root, "ran.txt")));
    const { exitCode } = toolCalls().at(-1);
    assert.ok(exitCode === 3 || exitCode === undefined);
    row.exitCodes = exitCode ? "yes" : "no";
  });

  it("gets an update while it works", async () => {
    const gate = Promise.withResolvers();
    const work = { ...own.write(join(rig.test.root, "slow.txt"), "slow\n"), hold: gate.promise };
    const seen = rig.requests().length;
    const working = () => waitFor(() => rig.requests().length > seen, "the model call");
    const echo = ({ latest }) => (latest.includes("USE-TABS") ? "Tabs it is." : "Finished.");
    if (role === "lead") {
      rig.script([work, echo, echo]);
      rig.chat.send({ text: "Work slowly." });
      await working();
      rig.chat.send({ text: "USE-TABS" });
    } else {
      const update = async () => (await working()) && call("sidekick", { message: "USE-TABS" });
      rig.script([call("sidekick", { message: "Work slowly.", block: false }), update, "Fine."], [work, echo, echo]);
      rig.chat.send({ text: "Delegate." });
      await waitFor(() => state().handoff.entries.some(({ type }) => type === "update"));
    }
    const steers = rig.test.log.some((line) => line.startsWith(name) && line.includes('"steering":{"supported":true}'));
    if (steers) await waitFor(() => rig.test.log.some((line) => line.includes('"outcome":"injected"')));
    gate.resolve();
    await rig.chat.idle();
    const after = rig.requests().slice(seen);
    assert.ok(after.every(({ signal }) => !signal.aborted));
    assert.equal(after.at(-1).text.split("USE-TABS").length, 2);
    assert.equal(after.length, steers ? 2 : 3);
    row.updates = steers ? "next tool boundary" : "next prompt";
  });

  it("wakes the lead with a report, without cancelling its turn", async () => {
    const reported = () => waitFor(() => state().handoffs.at(-1).report, "the report");
    const busy = Promise.withResolvers();
    const meanwhile = async () => {
      busy.resolve();
      await reported();
      return "Still thinking.";
    };
    const seen = rig.requests("lead").length;
    rig.script(
      [call("sidekick", { message: "Look.", block: false }), meanwhile, ({ latest }) => `Woken: ${latest}`],
      [{ text: "FOUND-IT", hold: busy.promise }],
    );
    assert.match(await converse(rig.chat, "In the background."), /Woken: .*FOUND-IT/s);
    const requests = rig.requests("lead").slice(seen);
    assert.deepEqual(
      requests.map(({ signal }) => signal.aborted),
      [false, false, false],
    );
    assert.match(requests[2].text, /Still thinking\./);
  });

  it("has a ledger that matches what the server sent, or is marked partial", () => {
    const sent = rig.model.requests.filter(({ model }) => model !== "strong" && model !== "cheap");
    const { spend } = state()[role];
    for (const kind of TOKEN_KINDS) {
      const total = sent.reduce((sum, { usage }) => sum + (usage?.[kind] ?? 0), 0);
      assert.ok(spend.partial ? spend[kind] <= total : spend[kind] === total, `${kind}: ${spend[kind]} of ${total}`);
    }
    assert.ok(spend.output > 0);
    row.tokens = spend.partial ? "partial" : "exact";
    row.cost = spend.basis;
  });

  it("has the token for the lead's tools in no command line, nor in the log", () => {
    assert.ok(tokens.size > 0 && rig.processes().length > 0);
    const written = [...processTree(process.pid).map(({ commandLine }) => commandLine), ...rig.test.log].join("\n");
    for (const token of tokens) assert.ok(!written.includes(token));
  });

  it("stops in the middle of a handoff, and the same process goes on", async () => {
    const [{ pid }] = rig.processes();
    rig.script([call("sidekick", { message: "HANG-NOW" })], [{ text: "Never.", hold: never }]);
    rig.chat.send({ text: "Hang." });
    const request = await reaches("HANG-NOW", "sidekick");
    await rig.chat.stop();
    await waitFor(() => request.signal.aborted);
    assert.equal(state().handoffs.at(-1).report.status, "stopped");
    rig.scriptAgent("BACK-AGAIN");
    assert.match(await converse(rig.chat, "Go on."), /BACK-AGAIN/);
    assert.equal(rig.processes()[0].pid, pid);
  });

  it("reports a refusal by its model service as a failure", async () => {
    const refusal = { fault: { kind: "status", status: 400, message: "NO-SUCH-MODEL" } };
    rig.scriptAgent(...Array(10).fill(refusal));
    await converse(rig.chat, "Fail.");
    if (role === "lead") assert.match(notices().at(-1), /NO-SUCH-MODEL/);
    else assert.equal(state().handoffs.at(-1).report.status, "failed");
  });

  it("goes on in the same conversation after kill -9", async () => {
    rig.scriptAgent("REMEMBER-ME");
    await converse(rig.chat, "Say something.");
    rig.scriptAgent({ text: "Never.", hold: never });
    const seen = rig.requests().length;
    rig.chat.send({ text: "Hang again." });
    await waitFor(() => rig.requests().length > seen);
    const processes = rig.processes();
    process.kill(processes[0].pid, "SIGKILL");
    await rig.chat.idle();
    await waitForExit(processes);
    assert.match(role === "lead" ? notices().at(-1) : lastAnswer(state()), /SIGKILL/);

    const path = join(rig.test.root, "after.txt");
    rig.test.config.permissions = "ask";
    rig.scriptAgent(own.write(path, "after\n"), "ALIVE");
    rig.chat.send({ text: "Are you there?" });
    await answer("allow");
    await rig.chat.idle();
    assert.match(lastAnswer(state()), /ALIVE/);
    const { messages } = rig.requests().at(-1);
    assert.ok(messages.some(({ role, text }) => role === "assistant" && text.includes("REMEMBER-ME")));
  });

  it("is forked from an earlier message without what came later", async () => {
    const seen = rig.requests().length;
    const fork = await rig.test.host.forkChat(rig.chat, state().turns[1].id);
    rig.scriptAgent("FORKED");
    assert.match(await converse(fork, "Another way."), /FORKED/);
    await fork.close();
    const { text, messages } = rig.requests()[seen];
    assert.ok(text.includes("There are 7.") && !text.includes("REMEMBER-ME") && !text.includes("Written."));
    const native = messages.some(({ role, text }) => role === "assistant" && text.includes("There are 7."));
    row.fork = native ? "native" : "transcript";
  });

  if (role === "lead") {
    it("in its plan mode, changes nothing and gets a read-only sidekick, unasked", async () => {
      rig.test.config.permissions = "edits";
      const isPlan = ({ value }) => /plan$/.test(value);
      const option = state().lead.options.find(({ choices }) => choices.some(isPlan));
      await rig.chat.pick("lead", option.id, option.choices.find(isPlan).value);
      const [path, before] = [join(rig.test.root, "planned.txt"), asked()];
      rig.script(
        [call("sidekick", { message: "Explore." }), own.write(path, "no\n"), ...Array(3).fill("Planned.")],
        [call("write", { path, content: "no" }), "EXPLORED"],
      );
      await converse(rig.chat, "Plan it.");
      assert.match(rig.requests().at(-1).text, /EXPLORED/);
      assert.deepEqual([existsSync(path), asked()], [false, before]);
    });
  } else {
    it("changes nothing while read-only, even with all permissions", async () => {
      rig.test.config.permissions = "all";
      await rig.chat.change("sidekick.tools", "readonly");
      const path = join(rig.test.root, "forbidden.txt");
      const seen = rig.requests().length;
      for (const step of [own.write(path, "no\n"), own.run("echo no > forbidden.txt")]) {
        rig.scriptAgent(step, "Could not.");
        await converse(rig.chat, "Try to write.");
      }
      assert.ok(rig.requests().length >= seen + 2);
      assert.ok(!existsSync(path));
    });
  }

  it("leaves no process", async () => {
    const processes = processTree(process.pid);
    assert.ok(rig.processes().length > 0);
    await rig.test.close();
    assert.deepEqual(
      processes.filter(({ pid }) => isAlive(pid)),
      [],
    );
    assert.deepEqual(rig.model.errors, []);
  });
}

describe("real agents", function () {
  this.timeout(60_000);
  before(() => {
    Server.prototype.emit = emitAndNoteToken;
  });
  after(() => {
    delete Server.prototype.emit;
    console.log("\n| Agent | Role | Checks | Policy goes in | Updates arrive at | Tokens | Cost | Exit codes | Fork |");
    console.log(`${"| --- ".repeat(9)}|`);
    for (const [who, { passed, failed, policy, updates, tokens, cost, exitCodes, fork }] of table) {
      console.log(
        `| ${[who, `${passed} of ${passed + failed}`, policy, updates, tokens, cost, exitCodes, fork].join(" | ")} |`,
      );
    }
  });
  for (const name of chosenAgents()) {
    for (const role of ["lead", "sidekick"]) describe(`${name} as ${role}`, () => scenario(name, role));
  }
});
