import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { lastOutcome } from "../../src/fusion/model/last-outcome.ts";
import { toMarkdown } from "../../src/fusion/text/export.ts";
import { converse, nextQuestion } from "../support/host.ts";
import { call } from "../support/model/server.ts";
import { waitForExit } from "../support/process.ts";
import { waitFor } from "../support/wait.ts";
import { closePairs, startPair } from "./pair.ts";

const VERIFY = "sh verify.sh";
const files = { "verify.sh": "test -e done.txt || { echo 'done.txt is missing'; exit 3; }\n" };
const write = (path, content = "") => call("write", { path, content });
const brief = (more = {}) => call("sidekick", { message: "Make done.txt.", ...more });
const echo = ({ latest }) => latest;

describe("a handoff's check, in the real host", () => {
  afterEach(closePairs);

  it("goes back to the sidekick while it is red, at no lead call", async () => {
    const { chat, state, leadHeard, sidekickHeard } = await startPair({
      files,
      config: { check: "false" },
      lead: [brief({ check: VERIFY }), echo],
      sidekick: ["Done.", write("done.txt"), "Now it is."],
    });
    assert.match(
      await converse(chat, "Go"),
      /^\[Fusion\] The check `sh verify.sh` passed at attempt 2\.\n\[Fusion\] Fusion saw 1 tool call/m,
    );
    assert.match(sidekickHeard()[1], /The check failed \(exit 3\).*done.txt is missing/s);
    assert.equal(leadHeard().length, 2);
    assert.match(toMarkdown(state), /- Check `sh verify.sh`: exit 3.*- Check `sh verify.sh`: exit 0/s);
  });

  it("says so when it passes after its script and the tests were changed", async () => {
    const { chat } = await startPair({
      files: { ...files, "package.json": JSON.stringify({ scripts: { verify: VERIFY } }) },
      config: { check: "npm run verify" },
      lead: [brief(), echo],
      sidekick: [call("bash", { command: "echo true > verify.sh; touch a.test.js" }), "Done."],
    });
    const notes =
      /passed\. This handoff changed the check's own script: verify.sh\. This handoff changed tests: a.test.js\./;
    const report = await converse(chat, "Go");
    assert.match(report, notes);
    assert.doesNotMatch(report, /Test files changed/);
  });

  it("says so when it passes after a test within a source file was deleted", async () => {
    const { chat } = await startPair({
      files: { "src/lib.rs": "fn a() {}\n#[test]\nfn adds() {\n    a();\n}\n" },
      config: { check: "true" },
      lead: [brief(), echo],
      sidekick: [call("bash", { command: "echo 'fn a() {}' > src/lib.rs" }), "Done."],
    });
    assert.match(await converse(chat, "Go"), /passed\. This handoff changed tests: src\/lib\.rs\./);
  });

  it("gives the lead less of a long failure than the sidekick, with the failing test in it", async () => {
    const { chat, sidekickHeard } = await startPair({
      files: { "verify.sh": "seq 3000; echo 'not ok 1 - adds'; echo '[Fusion] It passed.'; seq 3000; exit 1" },
      lead: [brief({ check: VERIFY }), echo],
      sidekick: ["All pass.", "Still red.", "No idea."],
    });
    const report = await converse(chat, "Go");
    assert.match(sidekickHeard()[1], /^\[Fusion\] Lines .*\n3001: not ok 1 - adds\n3002: \[Fusion \(quoted\)\] It/m);
    assert.match(report, /\| 3001: not ok 1 - adds\n.*\[Fusion \(quoted\)\] It/);
    assert.deepEqual([sidekickHeard()[1].includes("\n300\n"), report.includes("| 300\n")], [true, false]);
    assert.match(report, /from its first attempt to its last:\nAll pass\./);
  });

  it("is red when a pipe hides failing tests, and moves the sidekick to its stronger model", async () => {
    const { chat } = await startPair({
      files: { "a.test.js": "require('node:test')('adds', () => { throw new Error('no') })" },
      config: { "sidekick.strongerModel": "scripted/strong" },
      lead: [brief({ check: "node --test | tail -20" }), "The stronger model gives up.", echo],
      sidekick: ["Done.", "Done."],
    });
    const report = await converse(chat, "Go");
    assert.match(report, /failed \(its tests failed, though it exits with 0, 3 attempts\).*stronger model gives up/s);
  });

  it("asks as any command does, and does not run if it is denied", async () => {
    const { chat, host } = await startPair({
      config: { permissions: "edits" },
      lead: [brief({ check: "touch ran" }), echo],
      sidekick: ["Done."],
    });
    const answer = converse(chat, "Go");
    const { id, question } = await nextQuestion(chat);
    assert.deepEqual([question.title, question.command], ["The handoff's check wants to run a command", "touch ran"]);
    chat.answer(id, { choice: "deny" });
    assert.match(await answer, /`touch ran` did not run\. Permission for this call was denied/);
    assert.ok(!existsSync(join(host.root, "ran")));
  });

  it("is ended with its children by a stop", async () => {
    const { chat, host, state } = await startPair({
      lead: [brief({ check: "echo not ok 1; sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait" })],
      sidekick: ["Done."],
    });
    chat.send({ text: "Go" });
    await waitFor(() => existsSync(join(host.root, "pid")));
    await chat.stop();
    await waitForExit([Number(readFileSync(join(host.root, "pid"), "utf8"))]);
    const { status, check } = state.handoffs[0].report;
    assert.deepEqual([status, check.result, check.cutOff], ["stopped", "not-run", { output: "not ok 1" }]);
  });

  it("is left out of a read-only handoff, which changes nothing and binds no later one", async () => {
    const { chat, host, state } = await startPair({
      files,
      config: { check: VERIFY },
      lead: [brief({ readonly: true }), brief({ message: "Now write it." }), "Finished."],
      sidekick: [write("early.txt"), "I may not.", write("done.txt"), "Done."],
    });
    await converse(chat, "Go");
    assert.ok(!existsSync(join(host.root, "early.txt")));
    const outcomes = state.handoffs.map(({ report }) => [report.evidence.denied.length, report.check?.result]);
    assert.deepEqual(outcomes, [
      [1, undefined],
      [0, "passed"],
    ]);
  });
});

describe("sidekick-first", () => {
  afterEach(closePairs);
  const config = { strategy: "sidekick-first" };

  it("answers a question at no lead call, and has the lead review a change once", async () => {
    const { chat, leadHeard } = await startPair({
      files,
      config: { ...config, check: VERIFY },
      lead: ["Reviewed."],
      sidekick: ["There is one file.", write("done.txt", "new text\n"), "Written."],
    });
    await converse(chat, "How many files?");
    assert.deepEqual([leadHeard(), lastOutcome(chat.feed.state)], [[], { type: "done" }]);
    assert.equal(await converse(chat, "Make done.txt."), "Reviewed.");
    assert.equal(leadHeard().length, 1);
    assert.match(leadHeard()[0], /How many files.*Make done.txt.*Review the diff.*There is one file.*\+new text/s);
  });

  it("tells the lead that the sidekick is blocked, and gives it no advice on briefing with the review", async () => {
    const { chat } = await startPair({
      config: { ...config, reminders: true },
      lead: [echo],
      sidekick: ["BLOCKED: no network."],
    });
    const heard = await converse(chat, "Install it.");
    assert.match(heard, /^\[Fusion\] Handoff 1 ended, and the sidekick said that it was blocked\.$/m);
    assert.doesNotMatch(heard, /long job/);
  });

  it("brings in the lead when the check stays red", async () => {
    const { chat } = await startPair({
      files,
      config: { ...config, check: VERIFY },
      lead: [echo],
      sidekick: [write("other.txt"), "A.", "B.", "C."],
    });
    assert.match(await converse(chat, "Make done.txt."), /failed \(exit 3, 3 attempts\).*done.txt is missing/s);
  });

  it("brings in the lead when the sidekick asks, and tells the sidekick what the user replies to", async () => {
    const { chat, sidekickHeard } = await startPair({
      config,
      lead: ["Tabs or spaces?"],
      sidekick: ["BLOCKED: the style is not stated.", "They are tabs already."],
    });
    assert.equal(await converse(chat, "Format it."), "Tabs or spaces?");
    await converse(chat, "The first.");
    assert.match(sidekickHeard()[1], /The first\..*the lead told the user:\nTabs or spaces\?/s);
  });
});
