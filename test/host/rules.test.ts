import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { lastAnswer } from "../../src/fusion/model/state.ts";
import { lastTestFailed } from "../../src/fusion/model/test-results.ts";
import { submit } from "../../src/fusion/pair/commands.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { converse, nextQuestion } from "../support/host.ts";
import { call } from "../support/model/server.ts";
import { isAlive } from "../support/process.ts";
import { writeFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { closePairs, crashSidekick, held, inRole, startPair, untilExists } from "./pair.ts";

const brief = (message: string, block = true) => call("sidekick", { message, block });
const bash = (command: string) => call("bash", { command });
const never = { hold: new Promise(() => {}) };
const occurrences = (text: string, part: string) => text.split(part).length - 1;

describe("the pair's rules, with real processes", () => {
  afterEach(closePairs);

  it("makes one handoff of two dispatches at once, the second reaching the sidekick as an update", async () => {
    const first = held("First done.");
    const both = { calls: [...brief("Task A", false).calls!, ...brief("Task B", false).calls!] };
    const { chat, state, model } = await startPair({
      lead: [both, () => (first.release(), "Started."), "Reviewed."],
      sidekick: (request) =>
        request.text.includes("Task B") && request.text.includes("Task A") ? "Both done." : first.step,
    });
    assert.equal(await converse(chat, "Go"), "Reviewed.");
    assert.equal(state.handoffs.length, 1);
    assert.match(model.turns("strong")[2].latest, /Both done/);
  });

  it("delivers an update at the next tool boundary, and keeps one conversation over handoffs", async () => {
    const { chat, state, model, host, sidekickHeard } = await startPair({
      lead: [
        brief("Task A", false),
        async () => (await waitFor(() => state.sidekick.calls.size > 0), brief("Use tabs")),
        brief("Task B"),
        "Done.",
      ],
      sidekick: [bash(`${untilExists("go")}; echo tool-output`), "A done.", "B done."],
    });
    chat.send({ text: "Go" });
    await waitFor(() => state.leadWaiting);
    writeFiles(host.root, { go: "" });
    await chat.idle();
    assert.match(sidekickHeard()[1], /tool-output.*Update from the lead: Use tabs/s);
    assert.match(model.turns("cheap")[2].text, /Task A.*A done.*Task B/s);
    assert.deepEqual(
      state.handoffs.map(({ report }) => report?.undelivered),
      [[], []],
    );
  });

  it("gives an update to an agent that cannot be steered as its next prompt, in the same handoff", async () => {
    const sidekick = scriptedAgent({ turns: [async (turn) => (await turn.gate("go"), "First part."), "Second part."] });
    const { chat, state } = await startPair({ lead: [brief("Task"), "Done."], config: inRole("sidekick", sidekick) });
    chat.send({ text: "Go" });
    await sidekick.reached("go");
    chat.assign("One more thing");
    await waitFor(() => state.handoff?.entries.length);
    sidekick.open("go");
    await chat.idle();
    assert.equal(sidekick.prompts()[1], "Update from the user: One more thing");
    assert.deepEqual(
      state.handoffs.map(({ report }) => report?.message),
      ["First part.\n\nSecond part."],
    );
  });

  it("lists an update that a stop overtook as undelivered, and never sends it later", async () => {
    const { chat, model, state, leadHeard } = await startPair({
      lead: [
        brief("Task A", false),
        async () => (await waitFor(() => state.sidekick.calls.size > 0), brief("Late news", false)),
        call("stop_sidekick"),
        brief("Task B"),
        "Done.",
      ],
      sidekick: [bash(untilExists("never")), "B done."],
    });
    await converse(chat, "Go");
    assert.match(leadHeard()[3], /Handoff 1 ended: stopped.*Undelivered update: Late news/s);
    assert.doesNotMatch(model.turns("cheap")[1].text, /Late news/);
  });

  it("ends the lead's wait when the user writes, in one model call, while the handoff goes on", async () => {
    const work = held("Finished.");
    const { chat, state, leadHeard } = await startPair({
      lead: [brief("Task"), "Still at it.", "Reviewed."],
      sidekick: [work.step],
    });
    chat.send({ text: "Go" });
    await waitFor(() => state.leadWaiting);
    chat.send({ text: "How is it going?" });
    await waitFor(() => !state.lead.running);
    assert.match(leadHeard()[1], /still running.*How is it going\?/s);
    assert.ok(state.handoff);
    work.release();
    await chat.idle();
    assert.match(leadHeard()[2], /Finished/);
  });

  it("answers a wait that runs out with still running", async () => {
    const work = held("Finished.");
    const { chat, leadHeard } = await startPair({
      lead: [
        brief("Task", false),
        call("read_sidekick", { timeoutSeconds: 0.05 }),
        () => (work.release(), call("read_sidekick")),
        "Done.",
      ],
      sidekick: [work.step],
    });
    await converse(chat, "Go");
    assert.match(leadHeard()[2], /still running/);
    assert.match(leadHeard()[3], /Finished/);
  });

  it("runs a job once when the lead drops its call and sends it again", async () => {
    const lead = scriptedAgent({
      turns: async (turn) => {
        const drop = new AbortController();
        const first = turn.call("sidekick", { message: "Task" }, drop.signal).catch(() => {});
        await turn.gate("drop");
        drop.abort();
        await first;
        await turn.gate("retry");
        return turn.sidekick("Task");
      },
    });
    const work = held("Finished.");
    const { chat, state, model } = await startPair({ sidekick: [work.step], config: inRole("lead", lead) });
    chat.send({ text: "Go" });
    await waitFor(() => state.leadWaiting);
    lead.open("drop");
    await waitFor(() => !state.leadWaiting);
    work.release();
    await waitFor(() => state.unread.length > 0);
    lead.open("retry");
    await chat.idle();
    assert.match(lastAnswer(state), /Finished/);
    assert.deepEqual([state.handoffs.length, model.turns("cheap").length, lead.prompts().length], [1, 1, 1]);
  });

  it("hands over an unread report when the next handoff starts, and wakes nobody for it", async () => {
    const { chat, state, model } = await startPair({
      lead: [brief("Task A", false), async () => (await waitFor(() => state.unread.length), brief("Task B")), "Done."],
      sidekick: ["Report A", "Report B"],
    });
    await converse(chat, "Go");
    const turns = model.turns("strong");
    assert.deepEqual(
      [turns.length, occurrences(turns[2].text, "Report A"), occurrences(turns[2].text, "Report B")],
      [3, 1, 1],
    );
  });

  it("holds a wake until the lead's turn has ended, and wakes it once under the same policy", async () => {
    const { chat, state, model } = await startPair({
      lead: [
        brief("Task", false),
        async () => (await waitFor(() => state.unread.length), "My own answer."),
        "Reviewed.",
      ],
      sidekick: ["The report"],
    });
    await converse(chat, "Go");
    const [first, second, wake, ...more] = model.turns("strong");
    assert.match(wake.text, /My own answer.*The report/s);
    assert.deepEqual(
      [wake.system, wake.tools, more, occurrences(second.text, "The report")],
      [first.system, first.tools, [], 0],
    );
    assert.match(wake.system, /sidekick/);
  });

  it("stops a sidekick that is still starting, and wakes nobody", async () => {
    const sidekick = scriptedAgent({ silent: true });
    const { chat, state, leadHeard } = await startPair({
      lead: [brief("Task", false), "Started.", "Fine."],
      config: inRole("sidekick", sidekick),
    });
    chat.send({ text: "Go" });
    await waitFor(() => state.handoff && !state.lead.running && sidekick.pids().length);
    await chat.stop();
    await chat.idle();
    assert.deepEqual([state.handoffs[0].report?.status, leadHeard().length], ["stopped", 2]);
    await converse(chat, "Next");
    assert.match(leadHeard()[2], /ended: stopped\. The user stopped it/);
  });

  it("stops both roles, and ends an agent that ignores the cancel", async () => {
    const sidekick = scriptedAgent({
      ignoresCancel: true,
      turns: async (turn) => {
        await turn.say("Working");
        await turn.cancelled;
        await turn.write("late.txt", "late");
        await turn.hang();
      },
    });
    const { chat, state, host, leadHeard } = await startPair({
      lead: [brief("Task")],
      config: inRole("sidekick", sidekick),
    });
    chat.send({ text: "Go" });
    await waitFor(() => state.handoff?.entries.length);
    await chat.stop();
    await chat.idle();
    await waitFor(() => !sidekick.pids().some(isAlive));
    assert.deepEqual(
      [state.outcome?.type, leadHeard().length, existsSync(join(host.root, "late.txt"))],
      ["cancelled", 1, false],
    );
  });

  it("wakes the lead when a background handoff reaches its deadline", async () => {
    const { chat, state, leadHeard } = await startPair({
      lead: [brief("Task", false), "Started.", "Too slow."],
      sidekick: () => never,
      config: { "sidekick.timeoutMinutes": 0.02 },
    });
    await converse(chat, "Go");
    assert.equal(state.handoffs[0].report?.status, "deadline");
    assert.match(leadHeard().join(), /ended: deadline\. It reached its deadline of 0.02 minutes/);
  });

  it("makes no model call past the turn limit, and delivers what there is", async () => {
    const { chat, model, leadHeard } = await startPair({
      lead: [brief("Task"), "Done."],
      sidekick: () => call("bash", { command: "echo more >> log.txt" }, "Going on."),
      config: { "sidekick.maxTurns": 3 },
    });
    await converse(chat, "Go");
    assert.equal(model.turns("cheap").length, 3);
    assert.match(leadHeard()[1], /ended: turn-limit.*changed by `.*`: log\.txt \(added, \+3 -0\).*Going on\./s);
  });

  it("counts rounds of tool calls for an outside agent, whose exit codes are marked as its word", async () => {
    const sidekick = scriptedAgent({
      turns: async (turn) => {
        for (;;) {
          await turn.run("exit 3");
          await turn.say("Again.");
        }
      },
    });
    const { chat, leadHeard } = await startPair({
      lead: [brief("Task"), "Done."],
      config: { ...inRole("sidekick", sidekick), "sidekick.maxTurns": 2 },
    });
    await converse(chat, "Go");
    assert.match(
      leadHeard()[1],
      /ended: turn-limit.*exit 3 → exit 3\n.*\(Exit codes are as the sidekick's program reported them/s,
    );
  });

  it("reports a crash with what there is, and resumes the same conversation after it", async () => {
    const { chat, model, state, leadHeard } = await startPair({
      lead: [brief("Task A"), brief("Task B"), "Done."],
      sidekick: [call("write", { path: "a.txt", content: "a\n" }), crashSidekick, "B done."],
    });
    await converse(chat, "Go");
    assert.match(leadHeard()[1], /ended: failed.*a\.txt \(added, \+1 -0\)/s);
    assert.match(model.turns("cheap")[2].text, /Task A.*a\.txt.*Task B/s);
    assert.equal(state.handoffs[1].report?.status, "completed");
  });

  it("refuses a read-only sidekick its changes, and leaves its tools as they are", async () => {
    const { chat, model, host } = await startPair({
      lead: [brief("Look"), "Done.", brief("Write"), "Done."],
      sidekick: ["Looked.", call("write", { path: "a.txt", content: "a" }), "Could not."],
    });
    await converse(chat, "Go");
    await submit(chat, { text: "/tools readonly" });
    await converse(chat, "Again");
    const [coding, readonly] = model.turns("cheap").map(({ tools }) => tools.join());
    assert.match(coding, /bash/);
    assert.doesNotMatch(coding, /sidekick/);
    assert.equal(readonly, coding);
    assert.match(model.turns("cheap").at(-1).latest, /read-only/);
    assert.equal(existsSync(join(host.root, "a.txt")), false);
  });

  it("makes the sidekick readonly while the lead plans", async () => {
    const availableModes = ["default", "plan"].map((id) => ({ id, name: id }));
    const lead = scriptedAgent({
      modes: { currentModeId: "default", availableModes },
      turns: (turn) => turn.sidekick(turn.text),
    });
    const sidekick = ["Done.", call("write", { path: "a.txt", content: "a" }), "Could not."];
    const { chat, model, state, host } = await startPair({ sidekick, config: inRole("lead", lead) });
    await converse(chat, "One");
    const mode = state.lead.options.find(({ category }) => category === "mode");
    await chat.pick("lead", mode?.id ?? "", "plan");
    await converse(chat, "Two");
    assert.match(model.turns("cheap").at(-1).latest, /read-only/);
    assert.equal(existsSync(join(host.root, "a.txt")), false);
  });

  it("attaches what the host saw, whatever the sidekick claims", async () => {
    const { chat, state, host, leadHeard } = await startPair({
      files: { "a.js": "one\n", "mine.txt": "old\n", "test.js": "process.exit(1)\n" },
      config: { permissions: "edits" },
      lead: [brief("Task"), "Done."],
      sidekick: [
        call("edit", { path: "a.js", edits: [{ oldText: "one", newText: "two\nthree" }] }),
        call("read", { path: "missing.txt" }),
        bash("rm -rf ."),
        bash("echo // >> test.js; node test.js"),
        "Everything passes.",
      ],
    });
    chat.send({ text: "Go" });
    chat.answer((await nextQuestion(chat)).id, { choice: "deny" });
    writeFileSync(join(host.root, "mine.txt"), "new\n");
    host.host.workspace.userSaved("mine.txt");
    await waitFor(() => state.questions[0]?.question.command?.includes("node"));
    chat.answer(state.questions[0].id, { choice: "allow" });
    await chat.idle();
    const report = leadHeard()[1];
    assert.match(
      report,
      /4 tool calls; changed a\.js \(\+2 -1\); changed by `echo .* node test\.js`: test\.js \(\+1 -0\)\n\[Fusion\] Test files changed: test\.js/,
    );
    assert.match(
      report,
      /node test\.js → exit 1\n\[Fusion\] The last test run FAILED\.\n\[Fusion\] Failed tools: .*missing\.txt\n\[Fusion\] Denied: rm -rf \./,
    );
    assert.doesNotMatch(report, /mine\.txt/);
    assert.ok(lastTestFailed(state.handoffs[0].report!.evidence));
  });

  it("says so when a sidekick claims work and did none", async () => {
    const { chat, leadHeard } = await startPair({
      lead: [brief("Task"), "Done."],
      sidekick: ["I fixed it and the tests pass."],
    });
    await converse(chat, "Go");
    assert.match(leadHeard()[1], /Fusion saw 0 tool calls; no file changed\./);
  });

  it("cuts a long message at 24,000 characters, and lets the lead read on", async () => {
    const { chat, leadHeard } = await startPair({
      lead: [brief("Task"), call("read_sidekick"), "Done."],
      sidekick: [`${"§".repeat(24_000)}the rest`],
    });
    await converse(chat, "Go");
    assert.deepEqual(
      [occurrences(leadHeard()[1], "§"), leadHeard()[1].includes("the rest"), leadHeard()[2]],
      [24_000, false, "the rest"],
    );
  });

  for (const reminders of [true, false]) {
    it(
      reminders
        ? "gives guidance with the first message, and one reminder at the first edit"
        : "gives no advice when reminders are off",
      async () => {
        const write = (path: string) => call("write", { path, content: "x" });
        const { chat, host, leadHeard } = await startPair({
          lead: [write("a"), write("b"), "Done.", write("c"), "Done."],
          config: { reminders },
        });
        await converse(chat, "One");
        await converse(chat, "Two");
        assert.deepEqual(
          leadHeard().map((text) => occurrences(text, "[Fusion]")),
          reminders ? [1, 1, 0, 0, 0] : [0, 0, 0, 0, 0],
        );
        assert.ok(existsSync(join(host.root, "c")));
      },
    );
  }
});
