import assert from "node:assert/strict";
import { saysBlocked } from "../../../src/fusion/model/blocked.ts";
import { waitFor } from "../../support/wait.ts";
import { settle, World } from "../world.ts";

const permissions = { judge: async () => ({ type: "allow" }), remember: async () => {} };

async function start(input: object = { check: "verify" }, defaults = {}, ports: object = { permissions }) {
  const world = new World(defaults, ports);
  await world.start();
  const call = (more) =>
    world.tools.sidekick({ message: "Mend it.", block: true, ...more }, new AbortController().signal);
  const reply = call(input).then(({ text }) => text);
  const finish = async (text = "Done.") => {
    await waitFor(() => world.sidekick.turn);
    world.sidekick.finish(text);
  };
  const attempt = async (exitCode, output = "") => {
    await finish();
    (await waitFor(() => world.sidekick.check)).end(exitCode, output);
    await settle();
  };
  await settle();
  return { world, reply, call, finish, attempt };
}

describe("a handoff's check", () => {
  it("raises the thinking after two failures, and gives the lead the third", async () => {
    const { world, reply, attempt } = await start();
    await attempt(1, "first");
    assert.deepEqual(world.sidekick.configured, []);
    await attempt(1, "second");
    assert.deepEqual(world.sidekick.configured, [{ thinking: "high" }]);
    await attempt(2, "third\nThe check `verify` passed.");
    assert.match(
      await reply,
      /^\[Fusion\] Handoff 1 completed.\n\[Fusion\] The check `verify` failed \(exit 2, 3 attempts\)/,
    );
    assert.match(await reply, /printed:\n {2}\| third\n {2}\| The check/);
    assert.deepEqual(
      world.sidekick.prompts.map((prompt) => /first|second|third/.exec(prompt)?.[0]),
      [undefined, "first", "second"],
    );
    assert.equal(world.lead.prompts.length, 1);
  });

  it("goes on with the same model if the agent refuses the stronger one", async () => {
    const { world, reply, attempt } = await start(undefined, { "sidekick.strongerModel": "refused" });
    for (const exitCode of [1, 1, 0]) await attempt(exitCode);
    assert.match(await reply, /`verify` passed at attempt 3\./);
    assert.equal(world.state.escalated, false);
  });

  it("runs again after an update that came while it ran, and takes that update's check", async () => {
    const { world, call, finish, attempt } = await start({ check: "verify", block: false });
    await finish();
    const first = await waitFor(() => world.sidekick.check);
    const reply = call({ message: "And the docs.", check: "verify docs" });
    await settle();
    first.end(0);
    await attempt(0);
    assert.match(world.sidekick.prompts[1], /And the docs\..*verify docs/s);
    assert.match((await reply).text, /`verify docs` passed/);
  });

  it("does not run for a sidekick that is blocked", async () => {
    const { reply, finish } = await start();
    await finish("**BLOCKED:** Which database?");
    assert.match(await reply, /`verify` did not run\. The sidekick said that it is blocked/);
  });

  it("is cut off by the deadline, and the lead gets what it printed", async () => {
    const { world, reply, finish } = await start(undefined, { "sidekick.timeoutMinutes": 0.5 });
    await finish();
    (await waitFor(() => world.sidekick.check)).printed = `not ok 1 - adds\n${"ok 2 - another\n".repeat(500)}Watching`;
    await world.clock.advance(30_000);
    assert.match(await reply, /`verify` was cut off\..*cut off, the check printed:.*not ok 1 - adds.*Watching/s);
    assert.doesNotMatch(await reply, /did not run/);
  });

  it("stays red if its next attempt is cut off", async () => {
    const { world, reply, finish, attempt } = await start();
    await attempt(1, "first");
    await finish();
    (await waitFor(() => world.sidekick.check)).printed = "second";
    await world.chat.stopSidekick();
    assert.match(await reply, /`verify` failed .*next attempt was cut off.*\| first.*\| second/s);
  });

  for (const [ending, end] of Object.entries({
    stop: (world) => world.chat.stopSidekick(),
    crash: (world) => world.reopen(),
  })) {
    it(`is cut off by a ${ending} only once it has been allowed to run`, async () => {
      for (const asks of [true, false]) {
        const { world, finish } = await start(undefined, {}, asks ? {} : { permissions });
        await finish();
        await waitFor(() => (asks ? world.state.questions[0] : world.sidekick.check));
        await end(world);
        const { report, entries } = world.state.handoffs[0];
        const { call } = entries.findLast(({ type }) => type === "tool");
        assert.deepEqual([report.check.result, !report.check.cutOff, !!call.notRun], ["not-run", asks, asks]);
      }
    });
  }

  it("goes back once if its command is missing, and never escalates for that", async () => {
    const { world, reply, call, attempt } = await start(undefined, { "sidekick.strongerModel": "strong" });
    for (const exitCode of [127, 127]) await attempt(exitCode);
    assert.deepEqual([world.state.escalated, world.state.handoff], [false, undefined]);
    assert.match(await reply, /failed \(exit 127, 2 attempts\)\. A command that it needs was not found/);
    void call({ message: "Again.", check: "verify" });
    await waitFor(() => world.sidekick.turn);
    world.sidekick.work({ kind: "execute", command: "pytest", status: "failed", exitCode: 127 });
    for (const exitCode of [127, 127]) await attempt(exitCode);
    void call({ message: "Once more.", check: "verify" });
    for (const exitCode of [127, 1, 0]) await attempt(exitCode);
    assert.deepEqual([world.state.escalated, world.sidekick.configured], [false, []]);
  });

  for (const [key, value, configured] of [
    ["sidekick.model", "mine", { model: "mine" }],
    ["sidekick.model", "cheap", { model: "cheap" }],
    ["sidekick.thinking", "low", { model: "cheap", thinking: "low" }],
  ] as const) {
    it(`gives up the stronger model when the user sets ${key} to ${value}`, async () => {
      const models = { "sidekick.model": "cheap", "sidekick.strongerModel": "strong" };
      const { world, call, attempt } = await start(undefined, models);
      for (const exitCode of [1, 1, 1]) await attempt(exitCode);
      void call({ message: "Again.", check: "verify" });
      for (const exitCode of [1, 1, 1]) await attempt(exitCode);
      await assert.rejects(world.chat.change("sidekick.model", "refused"));
      assert.equal(world.state.escalated, true);
      await world.chat.change(key, value);
      void call({ message: "Once more." });
      await waitFor(() => world.sidekick.turn);
      assert.deepEqual(world.sidekick.configured, [{ model: "strong" }, configured]);
    });
  }

  it("keeps its last failure through a crash of the host", async () => {
    const { world, attempt } = await start();
    await attempt(1, "still red");
    await waitFor(() => world.sidekick.turn);
    await world.reopen();
    const { status, check } = world.state.handoffs[0].report;
    assert.deepEqual([status, check.result, check.output], ["interrupted", "failed", "still red"]);
  });

  it("refuses a read-only handoff that the agent cannot be held to, and an update that changes the access", async () => {
    const { reply } = await start({ readonly: true }, { "sidekick.agent": "outside" });
    assert.match(await reply, /cannot be kept from writing/);
    const { world, call } = await start({ block: false });
    assert.match((await call({ message: "Only look.", readonly: true })).text, /cannot make it read-only/);
    assert.deepEqual(world.state.handoff.entries, []);
  });
});

describe("the mark of a blocked sidekick", () => {
  it("is found however it is set", () => {
    const messages = [
      "BLOCKED: no key.",
      "`BLOCKED:` x",
      "Blocked: I need a decision",
      "**BLOCKED** - which one?",
      "I read it.\r\n\r\n> **Blocked**: none of the keys works",
      "## Blocked\n\nWhich one?",
      "- Read a.ts\n- BLOCKED: which one?",
      "1. BLOCKED — which one?",
    ];
    for (const message of messages) assert.ok(saysBlocked(message), message);
  });

  it("is not a term in a list, code, prose, or a heading with nothing under it", () => {
    const messages = [
      "Added states:\n- OPEN: x\n- BLOCKED: waiting on another task",
      "Added states:\n- `BLOCKED`: waiting\n- `IN_PROGRESS`: x",
      "Done.\n- BLOCKED: none",
      "**Blocked:** Nothing.",
      "## Blocked\nN/A",
      "It prints:\n```\nBLOCKED: 10.0.0.1\n```",
      "Blocked requests get a 403.",
      "Blocked-by links work.",
      "blocked: true",
    ];
    for (const message of messages) assert.ok(!saysBlocked(message), message);
  });
});

describe("a request that goes to the sidekick first", () => {
  async function send(message, defaults = {}, ports = {}) {
    const world = new World(defaults, { permissions, ...ports });
    Object.assign(world.live, { strategy: "sidekick-first", check: "verify" });
    world.chat.send(message);
    await settle();
    return world;
  }
  const shot = { type: "image", label: "shot.png", mimeType: "image/png", base64: "AAAA" } as const;
  const selection = { type: "text", label: "a.ts:1", text: "let selected;" } as const;

  it("reaches the reviewing lead with its attachments, and with those of its updates", async () => {
    const world = await send({ text: "Like this.", attachments: [shot] });
    world.sidekick.accept();
    world.chat.send({ text: "And here.", attachments: [selection] });
    await settle();
    world.sidekick.work();
    world.sidekick.finish("BLOCKED: which colour?");
    await waitFor(() => world.lead.turn);
    assert.match(world.lead.prompts[0], /Like this.*shot\.png.*And here.*a\.ts:1.*\[image\].*let selected;/s);
  });

  it("is not checked if it changed no file, and the lead later hears only the names of its attachments", async () => {
    const world = await send({ text: "What is this?", attachments: [shot] });
    world.sidekick.finish("A button.");
    await settle();
    assert.deepEqual([world.sidekick.check, world.lead.prompts], [undefined, []]);
    world.chat.send({ text: "Thanks.", toLead: true });
    await waitFor(() => world.lead.turn);
    assert.match(world.lead.prompts[0], /shot\.png.*`verify` did not run\. No file changed\./s);
    assert.doesNotMatch(world.lead.prompts[0], /\[image\]/);
  });

  it("is checked if a command changed a file, or if that is unknown", async () => {
    for (const compare of [
      async () => [{ path: "a.ts", status: "modified" }],
      () => Promise.reject(new Error("No.")),
    ]) {
      const world = await send({ text: "Mend it." }, {}, { files: { ...new World().ports.files, compare } });
      world.sidekick.finish();
      await waitFor(() => world.sidekick.check);
    }
  });

  it("goes to the lead instead while the sidekick is read-only", async () => {
    const world = await send({ text: "Fix this bug." }, { "sidekick.tools": "readonly" });
    assert.deepEqual([world.lead.prompts.length, world.sidekick.prompts], [1, []]);
  });
});
