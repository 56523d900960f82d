import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { testResultOf } from "../../src/fusion/model/test-results.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { SERVER } from "../support/job-server.ts";
import { call } from "../support/model/server.ts";
import { waitForExit } from "../support/process.ts";
import { waitFor } from "../support/wait.ts";
import { closePairs, inRole, startPair, untilExists } from "./pair.ts";
import { git } from "./sandbox/confined.ts";

const bash = (command, more = {}) => call("bash", { command, ...more });
const readJob = call("read", { path: "job:1" });
const files = { "server.js": SERVER };

async function ask(chat, text = "Go") {
  chat.send({ text });
  await chat.idle();
}

async function visit({ chat, state }, path) {
  const port = await chat.jobs.reach(1, await waitFor(() => state.jobs[0]?.ports[0]));
  assert.equal(await (await fetch(`http://127.0.0.1:${port}${path}`)).text(), "served");
  await waitFor(() => chat.jobs.latest(1).includes(path));
  return port;
}

describe("jobs", () => {
  afterEach(closePairs);

  for (const permissions of process.platform === "linux" ? ["all", "auto"] : ["all"]) {
    for (const start of [bash("node server.js", { background: true }), bash("node server.js &")]) {
      it(`serves, logs and stops with ${JSON.stringify(start.calls[0].args)} under ${permissions}`, async () => {
        const pair = await startPair({
          files,
          config: { permissions },
          sidekick: [start, "Started."],
          lead: [
            call("sidekick", { message: "Serve" }),
            "Up.",
            readJob,
            "Read.",
            readJob,
            readJob,
            bash("kill %1"),
            "Down.",
          ],
        });
        const { chat, state, leadHeard, sidekickHeard } = pair;
        await ask(chat);
        assert.match(sidekickHeard()[1], /Still running, as job 1\. read job:1/);
        assert.match(leadHeard()[1], /went on as job:1/);
        assert.match(leadHeard()[1], /^\[Fusion\] Job 1 is running/m);
        await visit(pair, "/first");
        await ask(chat);
        const port = await visit(pair, "/second");
        await ask(chat);
        const [first, , second, third, stopped] = leadHeard().slice(3);
        assert.match(first, /^listening\nasked for \/first\n\[Fusion\] Job 1 is running, on port \d+\.$/);
        assert.match(second, /^asked for \/second\n\[Fusion\] Job/);
        assert.match(third, /^\(no new output\)/);
        assert.match(stopped, /\[Fusion\] Job 1 was stopped\.$/);
        assert.deepEqual([state.jobs.length, state.entries.filter(({ type }) => type === "question")], [1, []]);
        await assert.rejects(fetch(`http://127.0.0.1:${port}`));
      });
    }

    it(`leaves no index.lock on Stop under ${permissions}`, async () => {
      const commit = bash("GIT_EDITOR='touch editing; sleep 600; :' git commit -a", { access: ["git"] });
      const { chat, host, state } = await startPair({ lead: [commit], files: { a: "1" }, config: { permissions } });
      for (const args of ["init", "config user.name t", "config user.email t@example.invalid", "add a"])
        git(host.root, ...args.split(" "));
      chat.feed.subscribe((event) => event.type === "question" && chat.answer(event.id, { choice: "allow" }));
      chat.send({ text: "Go" });
      await waitFor(() => existsSync(join(host.root, "editing")));
      assert.ok(existsSync(join(host.root, ".git/index.lock")));
      await chat.stop();
      assert.deepEqual([existsSync(join(host.root, ".git/index.lock")), state.jobs], [false, []]);
    });
  }

  for (const [code, result] of [
    [0, "unknown"],
    [1, "failed"],
  ]) {
    it(`reports tests that passed their time and then exit with ${code} as ${result}`, async () => {
      const { chat, state, sidekickHeard } = await startPair({
        files: { "test.sh": `${untilExists("go")}; echo late; exit ${code}` },
        lead: [call("sidekick", { message: "Test" }), "Done."],
        sidekick: [bash("bash test.sh", { timeout: 0.05 }), bash("touch go"), bash("wait %1"), "All green."],
      });
      await ask(chat);
      assert.equal(sidekickHeard()[3], `late\n[Fusion] Job 1 ended with exit code ${code}.`);
      assert.equal(testResultOf(state.handoffs[0].report.evidence), result);
    });
  }

  it("tells the model with its next command, once, that a job has ended", async () => {
    const job = bash(`${untilExists("go")}; exit 3`, { background: true });
    const lead = [job, bash(untilExists("ended")), bash("echo again"), "Done."];
    const { chat, host, state, leadHeard } = await startPair({ lead });
    const asked = ask(chat);
    await waitFor(() => state.jobs[0]);
    writeFileSync(join(host.root, "go"), "");
    await waitFor(() => state.jobs[0].status === "exited");
    writeFileSync(join(host.root, "ended"), "");
    await asked;
    assert.match(leadHeard()[2], /^\(no output\)\n\[Fusion\] Job 1 \(.*\) ended with exit code 3\.$/);
    assert.equal(leadHeard()[3], "again");
  });

  it("spares polling, and ends only the turn's own jobs on Stop, which the model is told", async () => {
    const job = bash("sleep 600", { background: true });
    const { chat, state, leadHeard } = await startPair({
      lead: [job, ...Array(12).fill(readJob), "Up.", job, bash("wait %2"), call("read", { path: "job:7" }), "Yes."],
    });
    await ask(chat);
    chat.send({ text: "Another" });
    await waitFor(() => state.entries.at(-1).call?.title === "Wait for job 2");
    await chat.stop();
    assert.deepEqual(
      state.jobs.map(({ status }) => status),
      ["running", "stopped"],
    );
    await ask(chat);
    assert.match(leadHeard().at(-2), /Job 2 \(sleep 600\) was stopped/);
    assert.equal(leadHeard().at(-1), "There is no job 7. Job 1 (sleep 600) is running.");
    assert.doesNotMatch(leadHeard().join(), /no progress/);
  });

  it("tells the user and the model, once, that a job ended with a reload", async () => {
    const { chat, host, leadHeard } = await startPair({
      files,
      lead: [bash(`node server.js & ${untilExists("pid")}`), "Up.", "Oh.", "Well."],
    });
    await ask(chat);
    await chat.close();
    await waitForExit([Number(readFileSync(join(host.root, "pid"), "utf8"))]);
    const reopened = await host.host.openChat(chat.id);
    assert.match(reopened.feed.state.entries.findLast(({ type }) => type === "notice").text, /^Job 1 .* was ended/);
    await ask(reopened);
    await ask(reopened);
    assert.deepEqual(
      leadHeard().map((text) => /Job 1 .* was ended/.test(text)),
      [false, false, true, false],
    );
  });

  it("says what the sandbox stopped after the command had become a job", async function () {
    if (process.platform !== "linux") this.skip();
    const late = bash(`${untilExists("go")}; touch .git/made`, { background: true });
    const lead = [late, bash("touch go"), bash("wait %1"), "Blocked."];
    const { chat, host, leadHeard } = await startPair({ lead, config: { permissions: "auto" } });
    git(host.root, "init");
    await ask(chat);
    assert.match(
      leadHeard()[3],
      /\[Fusion\] Sandbox: .*access \["outside"\].*\n\[Fusion\] Job 1 ended with exit code 1/,
    );
  });

  it("leaves a job with the original of a fork, and tells the fork's lead", async () => {
    const lead = [bash("sleep 600", { background: true }), "Up.", "Yes.", "Forked."];
    const { chat, host, state, leadHeard } = await startPair({ lead });
    await ask(chat);
    await ask(chat);
    await ask(await host.host.forkChat(chat, state.turns[1].id));
    assert.match(leadHeard().at(-1), /Job 1 .* stayed with the chat/);
    assert.equal(state.jobs[0].status, "running");
  });

  it("waits for no editor and no pager", async () => {
    const commands = "git commit -q --amend && git rebase -qi --root && git var GIT_PAGER; printf '1%%\\r99%%\\r'";
    const { chat, host, leadHeard } = await startPair({ lead: [bash(commands), "Done."] });
    git(host.root, "init");
    writeFileSync(join(host.root, "a"), "");
    git(host.root, "add", "a");
    git(host.root, "commit", "-m", "One");
    const settings = { "user.name": "t", "user.email": "t@example.invalid" };
    for (const key of ["core.editor", "sequence.editor", "core.pager"]) settings[key] = "sleep 600; :";
    for (const [key, value] of Object.entries(settings)) git(host.root, "config", key, value);
    await ask(chat);
    assert.equal(leadHeard()[1], "cat\n99%");
  });

  it("lists the terminal that an outside agent leaves running", async () => {
    const agent = scriptedAgent({
      turns: [async (turn) => void (await turn.request("terminal/create", { command: "node server.js" }))],
    });
    const pair = await startPair({ files, config: inRole("lead", agent) });
    await ask(pair.chat);
    await visit(pair, "/outside");
    await pair.chat.jobs.stop(1);
    assert.equal(pair.state.jobs[0].status, "stopped");
  });
});
