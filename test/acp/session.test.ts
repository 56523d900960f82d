import assert from "node:assert/strict";
import { join } from "node:path";
import { readFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { closeFixtures, Fixture, TOOLS } from "./fixture.ts";

const text = (words) => [{ type: "text", text: words }];
const select = (id, category, ...values) => ({
  id,
  name: id,
  category,
  type: "select",
  currentValue: values[0],
  options: values.map((value) => ({ value, name: value.toUpperCase() })),
});

describe("a turn", () => {
  afterEach(closeFixtures);

  it("is told in the core's words, without the calls of Fusion's own tools", async () => {
    const turns = async (turn) => {
      await turn.think("Hm.");
      await turn.plan(["First"]);
      const [a, b] = [turn.tool({ title: "A" }), turn.tool({ title: "B" })];
      await a.done("a");
      await b.fail("b");
      await turn.sidekick("it");
      turn.tool({ title: "Left open" });
      await turn.update({ sessionUpdate: "usage_update", used: 5, size: 10 });
      await turn.wire.notify("_vendor/anything", {});
      await turn.wire.notify("session/update", {
        sessionId: "other",
        update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "no" } },
      });
      return "Done.";
    };
    const f = new Fixture(
      { turns, commands: [{ name: "review", description: "Review", input: { hint: "what" } }] },
      { spec: { tools: TOOLS } },
    );
    await f.prompt();
    assert.deepEqual([f.text, f.of("thought")[0].text], ["Done.", "Hm."]);
    assert.deepEqual(f.of("plan")[0].steps, [{ text: "First", status: "pending" }]);
    assert.deepEqual(
      f.calls.map(({ title, status, output }) => [title, status, output]),
      [
        ["A", "done", "a"],
        ["B", "failed", "b"],
        ["Left open", "cancelled", undefined],
      ],
    );
    assert.equal(f.of("round").length, 2);
    assert.deepEqual(f.of("context"), [{ type: "context", used: 5, size: 10 }]);
    assert.deepEqual(f.of("options").at(-1).commands, [{ name: "review", description: "Review", hint: "what" }]);
  });

  it("fails with the cause that the agent gave, or with why it stopped short", async () => {
    const turns = [
      () => Promise.reject({ message: "Internal error", data: { details: "Quota used up" } }),
      () => ({ stopReason: "max_tokens" }),
    ];
    const f = new Fixture({ turns });
    assert.deepEqual(await f.prompt(), {
      type: "failed",
      message: "custom (the lead) failed: Internal error: Quota used up",
    });
    assert.deepEqual([f.accepted, f.checkpoint], [false, undefined]);
    assert.match(await f.failure(), /limit on output/);
  });

  it("carries the policy in its first prompt only, never in front of a command", async () => {
    const f = new Fixture({ commands: [{ name: "status", description: "" }] }, { spec: { instructions: "POLICY" } });
    f.session.warm();
    await waitFor(() => f.of("options").at(-1).commands.length > 0);
    for (const words of ["/status", "One", "Two"]) await f.prompt(words);
    assert.deepEqual(
      f.agent.prompts().map((prompt) => prompt.includes("POLICY")),
      [false, true, false],
    );
  });

  it("takes an image, or says that the agent does not", async () => {
    const image = [{ type: "image", mimeType: "image/png", base64: "AAAA" }];
    const f = new Fixture();
    await f.prompt(image);
    assert.deepEqual(f.agent.received("session/prompt")[0].prompt, [
      { type: "image", mimeType: "image/png", data: "AAAA" },
    ]);
    const blind = new Fixture({ on: { initialize: () => ({ protocolVersion: 1 }) } });
    assert.match((await blind.prompt(image)).message, /takes no images/);
  });

  it("puts an agent's form to the user, and opens only web links", async () => {
    const turns = async (turn) => {
      await turn.elicit(
        "Which?",
        {
          size: { type: "string", enum: ["S", "L"], default: "S" },
          tags: { type: "array", items: { anyOf: [{ const: "a", title: "A" }] } },
          n: { type: "integer", title: "Count" },
        },
        ["size"],
      );
      for (const url of ["file:///a", "https://example.com/"])
        await turn.request("elicitation/create", { mode: "url", message: "Go", elicitationId: "e", url });
    };
    const opened = [];
    const f = new Fixture({ turns }, { editor: { openUrl: async (url) => void opened.push(url) } });
    f.answer = () => ({ choice: "accept", values: { size: "L" } });
    await f.prompt();
    assert.deepEqual(f.questions[0].fields, [
      {
        id: "size",
        label: "size",
        type: "choice",
        required: true,
        initial: "S",
        choices: [
          { value: "S", label: "S" },
          { value: "L", label: "L" },
        ],
      },
      { id: "tags", label: "tags", type: "choices", required: false, choices: [{ value: "a", label: "A" }] },
      { id: "n", label: "Count", type: "number", required: false },
    ]);
    assert.deepEqual(f.answers("elicitation/create"), [
      { action: "accept", content: { size: "L" } },
      { action: "decline" },
      { action: "accept" },
    ]);
    assert.deepEqual(opened, ["https://example.com/"]);
  });

  it("answers Devin's request for diagnostics from the editor", async () => {
    const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 1 } };
    const editor = {
      diagnostics: () => [{ path: join(import.meta.dirname, "a.ts"), message: "Bad", severity: "error", range }],
    };
    const f = new Fixture(
      { turns: (turn) => turn.request("_cognition.ai/request_diagnostics") },
      { name: "devin", editor },
    );
    await f.prompt();
    assert.equal(f.agent.received("initialize")[0].clientCapabilities._meta["cognition.ai/requestDiagnostics"], true);
    assert.deepEqual(f.answers("_cognition.ai/request_diagnostics"), [
      { items: [{ uri: import.meta.resolve("./a.ts"), message: "Bad", severity: 1, range }] },
    ]);
  });
});

describe("steering", () => {
  afterEach(closeFixtures);

  async function steerAtOnce(f, signal = undefined) {
    const sent = Promise.withResolvers();
    const outcome = f.prompt("Go.", signal, () => sent.resolve(f.session.steer(text("Use tabs."))));
    return { outcome, ...(await sent.promise) };
  }

  it("reaches the running turn from the moment that the prompt is sent", async () => {
    const f = new Fixture({ steering: true, turns: (turn) => turn.steered() });
    const { outcome, queued, delivered } = await steerAtOnce(f);
    assert.deepEqual(
      [await queued, await delivered, await outcome, f.text],
      [true, true, { type: "done" }, "Use tabs."],
    );
    assert.equal(f.session.steer(text("Too late.")), undefined);
  });

  it("sends nothing to an agent that a second prompt would cancel", async () => {
    const f = new Fixture({ turns: (turn) => turn.gate("go") });
    const { outcome, queued, delivered } = await steerAtOnce(f);
    assert.deepEqual([queued, delivered], [undefined, undefined]);
    f.agent.open("go");
    assert.deepEqual([await outcome, f.agent.prompts()], [{ type: "done" }, ["Go."]]);
  });

  it("replaces a process that still holds a message which was reported as not delivered", async () => {
    const f = new Fixture({ steering: true, turns: [(turn) => turn.say("Hm").then(() => turn.hang()), "Done."] });
    const stop = new AbortController();
    const { outcome, queued, delivered } = await steerAtOnce(f, stop.signal);
    assert.equal(await queued, true);
    stop.abort();
    await outcome;
    assert.equal(await delivered, false);
    await f.prompt();
    assert.equal(f.agent.pids().length, 2);
  });
});

describe("an agent's options", () => {
  afterEach(closeFixtures);
  const configOptions = [
    select("model", "model", "big", "small"),
    select("effort", "thought_level", "low", "medium", "none"),
  ];
  const values = (f) =>
    f
      .of("options")
      .at(-1)
      .options.map(({ value }) => value);

  it("are set at the start, on a change, and again after a crash", async () => {
    const f = new Fixture(
      { configOptions, turns: ["One", (turn) => turn.wire.crash(1, ""), (turn) => turn.note(turn.session.options)] },
      { spec: { model: "Vendor/SMALL" } },
    );
    await f.prompt();
    assert.deepEqual(values(f), ["small", "medium"]);
    await f.change({ "lead.thinking": "off" });
    await f.prompt();
    await f.prompt();
    assert.deepEqual(f.agent.notes(), [{ model: "small", effort: "none" }]);
    await f.change({ "lead.model": null });
    assert.deepEqual(values(f), ["big", "none"]);
  });

  it("stay as they were when one value is refused", async () => {
    const f = new Fixture({ configOptions });
    await f.prompt();
    await assert.rejects(
      f.change({ "lead.model": "small", "lead.thinking": "max" }),
      /cannot use "max".*low, medium, none/,
    );
    await f.prompt();
    assert.deepEqual(values(f), ["big", "medium"]);
  });

  it("let no prompt go to another model than the one chosen", async () => {
    const f = new Fixture({ configOptions }, { spec: { model: "huge" } });
    assert.match(await f.failure(), /cannot use "huge".*big, small/);
    assert.deepEqual(f.agent.prompts(), []);
  });
});

describe("a durable session", () => {
  afterEach(closeFixtures);
  const crashOnce = ["One.", (turn) => turn.wire.crash(9, "Out of memory"), "Two.", "Three."];

  it("is loaded after a crash, without its replay being told again", async () => {
    const f = new Fixture({ turns: crashOnce });
    await f.prompt();
    assert.match(await f.failure(), /exit code 9.*Out of memory/s);
    await f.prompt("Next");
    assert.equal(f.agent.received("session/load")[0].sessionId, f.checkpoint.sessionId);
    assert.deepEqual([f.text, f.agent.prompts().at(-1)], ["One.Two.", "Next"]);
  });

  it("starts from the recap, once, when it cannot be loaded or is gone", async () => {
    const f = new Fixture({ load: false, turns: crashOnce });
    for (const words of ["a", "b", "c", "d"]) await f.prompt(words);
    assert.deepEqual(f.prompts, ["a", "b", "RECAP\nc", "d"]);
    const gone = new Fixture({}, { spec: { resume: { checkpoint: { agent: "custom", sessionId: "gone" } } } });
    await gone.prompt("a");
    assert.deepEqual(gone.prompts, ["RECAP\na"]);
  });

  it("is forked only at a place that the agent has named, since a fork must see nothing later", async () => {
    const anchor = { type: "agent_message", messageId: "m", position: "after" };
    const turns = (turn) =>
      turn.update({
        sessionUpdate: "cursor_update",
        cursorId: `c${turn.index}`,
        capabilities: { fork: {} },
        anchor: turn.data,
      });
    const f = new Fixture({ fork: true, turns, data: anchor });
    await f.prompt("a");
    const { checkpoint } = f;
    f.open({ resume: { checkpoint, fork: { contextDir: f.root } } });
    await f.prompt("b");
    assert.notEqual(f.checkpoint.sessionId, checkpoint.sessionId);
    f.open({ resume: { checkpoint: { ...checkpoint, at: undefined }, fork: { contextDir: f.root } } });
    await f.prompt("c");
    assert.deepEqual(
      f.agent.received("session/fork").map(({ cursorId }) => cursorId),
      ["c0"],
    );
    assert.deepEqual(f.prompts, ["a", "b", "RECAP\nc"]);
  });

  it("goes on under a second name of the same command, but not under one of the other lifetime", async () => {
    const f = new Fixture();
    await f.prompt();
    const resume = { checkpoint: f.checkpoint };
    Object.assign(f.config.agents, { twin: f.agent.config, brief: { ...f.agent.config, lifetime: "invocation" } });
    f.open({ agent: "brief", role: "sidekick", resume });
    assert.match(await f.failure(), /never pass between durable and invocation/);
    assert.equal(f.agent.pids().length, 1);
    f.open({ agent: "twin", resume });
    await f.prompt();
    assert.equal(f.agent.received("session/load").length, 1);
  });

  it("is compacted by the agent's own command, or not at all", async () => {
    const f = new Fixture({ commands: [{ name: "compress", description: "" }] });
    await f.prompt();
    await f.session.compact();
    assert.deepEqual([f.agent.prompts().at(-1), f.of("compacted").length], ["/compress", 1]);
    const plain = new Fixture();
    await plain.prompt();
    await assert.rejects(plain.session.compact(), /offers no command/);
    assert.deepEqual(
      [f, plain].map((each) => each.of("options").at(-1).cannotCompact),
      [undefined, true],
    );
  });
});

describe("an invocation session", () => {
  afterEach(closeFixtures);

  it("is inert until its first prompt, and leaves no id or text in a checkpoint, log, failure or file", async () => {
    const turns = [
      async (turn) => {
        await turn.wire.raw(`PRIVATE ${turn.session.id}\n`);
        return "PRIVATE";
      },
      (turn) => Promise.reject({ message: `No ${turn.session.id}` }),
      (turn) => turn.wire.crash(1, `PRIVATE ${turn.session.id}`),
      "Again.",
    ];
    const f = new Fixture({ turns }, { entry: { lifetime: "invocation" } });
    f.session.warm();
    await f.provider.discover({ probe: true }).then(() => assert.deepEqual(f.agent.pids(), []));
    await f.prompt("PRIVATE");
    const written = JSON.stringify([await f.failure(), await f.failure(), f.log, readFiles(f.globalDir)]);
    assert.ok(!written.includes("PRIVATE") && !written.includes(f.agent.recorded("session")[0].sessionId));
    await f.prompt("Next");
    assert.deepEqual(
      [f.checkpoint, f.agent.received("session/load"), f.prompts.at(-1)],
      [undefined, [], "RECAP\nNext"],
    );
  });
});
