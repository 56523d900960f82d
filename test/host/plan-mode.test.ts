import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { COMMANDS } from "../../src/fusion/model/command-list.ts";
import { EDITED_PLAN, isPlanning, proposedPlan } from "../../src/fusion/model/plan-mode.ts";
import { submit } from "../../src/fusion/pair/commands.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { converse, nextQuestion, noticesOf } from "../support/host.ts";
import { assertEachExtendsTheLast } from "../support/model/prefix.ts";
import { call } from "../support/model/server.ts";
import { cleanEnv } from "../support/process.ts";
import { closePairs, inRole, startPair } from "./pair.ts";

const write = (path) => call("write", { path, content: "x" });
const bash = (command) => call("bash", { command });
const brief = (message, more = {}) => call("sidekick", { message, ...more });

async function type(chat, text) {
  await submit(chat, { text });
  await chat.idle();
}

describe("plan mode", () => {
  afterEach(closePairs);

  for (const permissions of ["all", "auto"]) {
    it(`lets both roles read and neither change a file, with permissions "${permissions}"`, async () => {
      const attempts = (name) => [
        write(`${name}.txt`),
        call("edit", { path: "a.txt", edits: [{ oldText: "needle", newText: name }] }),
        bash(`grep needle a.txt > ${name}.log`),
        bash("git status --short && grep -n needle a.txt"),
      ];
      const { chat, host, state, leadHeard, sidekickHeard } = await startPair({
        config: { permissions, commands: { allow: ["grep", "touch"] } },
        files: { "a.txt": "needle\n" },
        lead: [...attempts("lead"), brief("Look", { check: "touch checked" }), "1. Do it."],
        sidekick: [...attempts("sidekick"), "FOUND"],
      });
      execFileSync("git", ["init", "-q"], { cwd: host.root, env: cleanEnv() });
      await type(chat, "/plan Mend it");
      assert.deepEqual(readdirSync(host.root).sort(), [".git", "a.txt"]);
      assert.equal(readFileSync(join(host.root, "a.txt"), "utf8"), "needle\n");
      assert.match(leadHeard()[0], /Mend it.*\[Fusion\] Plan mode is on/s);
      for (const refusal of leadHeard().slice(1, 4)) assert.match(refusal, /Nothing may change in plan mode/);
      for (const heard of [leadHeard(), sidekickHeard()]) assert.match(heard[4], /\?\? a\.txt\n1:needle/);
      assert.match(leadHeard()[5], /FOUND/);
      assert.equal(proposedPlan(state), "1. Do it.");
      assert.ok(!chat.feed.events.some(({ type }) => type === "question"));
    });
  }

  it("keeps both caches, and the plan, through a reload, going ahead and a fork", async () => {
    const { host, model, leadHeard, sidekickHeard, ...first } = await startPair({
      lead: ["Hello.", brief("Look"), "1. Write a.", brief("Write"), "Done.", write("forked.txt"), "2. Still a plan."],
      sidekick: ["Looked.", write("a.txt"), "Written."],
    });
    await type(first.chat, "Hello");
    await type(first.chat, "/plan");
    assert.equal(proposedPlan(first.state), undefined);
    await type(first.chat, "Mend it");
    await host.reload();
    const chat = await host.host.openChat(first.chat.id);
    const { state } = chat.feed;
    assert.equal(proposedPlan(state), "1. Write a.");

    await chat.planMode.goAhead({ edited: "1. Write a, with care." });
    await chat.idle();
    assert.ok(existsSync(join(host.root, "a.txt")) && !isPlanning(state));
    assert.match(leadHeard()[3], /as I have edited it:\s+1\. Write a, with care\..*You may change files again/s);
    assert.match(sidekickHeard()[1], /You may change files again/);
    for (const role of ["strong", "cheap"]) assertEachExtendsTheLast(model.turns(role));

    const fork = await host.host.forkChat(chat, state.turns.at(-1).id);
    assert.equal(proposedPlan(fork.feed.state), "1. Write a.");
    await converse(fork, "Think again");
    assert.ok(!existsSync(join(host.root, "forked.txt")));
    assert.equal(proposedPlan(fork.feed.state), "2. Still a plan.");
  });

  it("carries out the edited plan that comes with /go", async () => {
    const { chat, leadHeard } = await startPair({ lead: ["1. Write a.", "Done."] });
    await type(chat, "/plan Mend it");
    await submit(chat, {
      text: "/go but fast",
      attachments: [{ type: "text", label: EDITED_PLAN, text: "1. Write b." }],
    });
    await chat.idle();
    assert.match(leadHeard()[1], /as I have edited it:\s+1\. Write b\.\s+but fast/);
    assert.doesNotMatch(leadHeard()[1], /Attached/);
  });

  it("proposes the plan and not just a closing remark, also after the mode was off", async () => {
    const todo = call("todo", { steps: ["Write a"] });
    const plan = "1. Write a.\n2. Test it well.";
    const { chat, state } = await startPair({
      lead: [
        { ...bash("ls"), text: "First I will have a good look at all the files." },
        { ...todo, text: "A list." },
        { ...todo, text: plan },
        "The plan is above.",
        "1. Write b.",
      ],
    });
    await type(chat, "/plan Mend it");
    assert.equal(proposedPlan(state), `${plan}\n\nThe plan is above.`);
    await type(chat, "Shorter");
    await type(chat, "/plan off");
    await type(chat, "/plan");
    assert.equal(proposedPlan(state), "1. Write b.");
  });

  it("holds for a call that was already waiting for the user", async () => {
    const { chat, host } = await startPair({ config: { permissions: "ask" }, lead: [write("a.txt"), "Could not."] });
    chat.send({ text: "Write" });
    const { id } = await nextQuestion(chat);
    chat.planMode.enter();
    chat.answer(id, { choice: "allow" });
    await chat.idle();
    assert.ok(!existsSync(join(host.root, "a.txt")));
  });

  it("goes ahead only with a plan, and is left without a model call", async () => {
    const { chat, state, model } = await startPair({ config: { strategy: "sidekick-first" }, lead: ["1. Do it."] });
    await assert.rejects(type(chat, "/go"), /Plan mode is off/);
    await type(chat, "/plan");
    await assert.rejects(type(chat, "/go"), /not finished a plan/);
    await type(chat, "Mend it");
    await assert.rejects(chat.planMode.goAhead({ edited: " " }), /plan is empty/);
    await type(chat, "/plan off");
    assert.deepEqual([isPlanning(state), proposedPlan(state), model.requests.length], [false, undefined, 1]);
  });

  it("is refused, before any start, for a lead that cannot be kept from writing", async () => {
    const agent = scriptedAgent({});
    const { chat, state } = await startPair({ config: inRole("lead", agent) });
    const refusal = /cannot be kept from writing, so it cannot lead in plan mode/;
    await assert.rejects(type(chat, "/plan Mend it"), refusal);
    assert.deepEqual([isPlanning(state), state.turns, agent.pids()], [false, [], []]);
    await chat.change("lead.agent", "builtin");
    await type(chat, "/plan");
    await assert.rejects(chat.change("lead.agent", "scripted"), refusal);
  });
});

describe("/help", () => {
  afterEach(closePairs);

  it("lists every command without a model call", async () => {
    const { chat, model } = await startPair({});
    await type(chat, "/help");
    assert.deepEqual(
      noticesOf(chat)[0].match(/(?<=^- \/)\w+/gm),
      COMMANDS.map(({ name }) => name),
    );
    assert.deepEqual(model.requests, []);
  });
});
