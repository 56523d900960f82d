import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { allowOnceOption } from "../../src/acp/outside/permissions.ts";
import { waitFor } from "../support/wait.ts";
import { closeFixtures, Fixture, TOOLS } from "./fixture.ts";

const modes = (currentModeId, ...ids) => ({ currentModeId, availableModes: ids.map((id) => ({ id, name: id })) });

describe("the option that allows a call", () => {
  const once = (optionId, name) => ({ optionId, name, kind: "allow_once" });
  const cases = [
    [[once("switch_bypass", "Yes"), once("allow", "Allow")], "allow"],
    [[once("a", "Bypass permissions"), once("b", "Go")], "b"],
    [[once("acceptAllEdits", "Yes"), once("default", "Yes, and manually approve edits")], "default"],
    [[once("allow", "Yes, and don't ask again"), once("x", "Just this once")], "x"],
    [[once("allow_once", "Run `npm run all`")], "allow_once"],
    [[once("a", "One way"), once("b", "Another way")], undefined],
    [[once("allow", "Allow everything")], undefined],
    [[{ optionId: "allow_once", name: "Allow once", kind: "allow_always" }], undefined],
  ];
  for (const [options, chosen] of cases) {
    it(`is ${chosen ?? "none"} of ${options.map(({ name }) => `"${name}"`).join(" and ")}`, () => {
      assert.equal(allowOnceOption(options)?.optionId, chosen);
    });
  }
});

describe("permission requests", () => {
  afterEach(closeFixtures);

  it("carry all that the call has named so far, and a refusal stays marked as denied", async () => {
    const turns = async (turn) => {
      const content = [{ type: "diff", path: "../b.txt", newText: "b" }];
      const call = turn.tool({ title: "Edit", kind: "edit", locations: [{ path: "a.txt", line: 3 }], content });
      const options = [
        { optionId: "yes", name: "Yes", kind: "allow_once" },
        { optionId: "abort", name: "No", kind: "reject_once" },
        { optionId: "decline", name: "No", kind: "reject_once" },
      ];
      await turn.request("session/request_permission", { toolCall: { toolCallId: call.id }, options });
      await call.fail();
    };
    const f = new Fixture({ turns });
    f.permit = () => false;
    await f.prompt();
    assert.equal(f.permits[0].kind, "edit");
    assert.deepEqual(f.permits[0].locations, [
      { path: join(f.root, "a.txt"), line: 3 },
      { path: join(f.root, "../b.txt") },
    ]);
    assert.equal(f.answers("session/request_permission")[0].outcome.optionId, "decline");
    assert.equal(f.calls[0].status, "denied");
  });

  it("count as commands when they carry one, whatever their kind", async () => {
    const turns = (turn) =>
      turn.tool({ title: "Read", kind: "read", rawInput: { command: ["bash", "-lc", "cat a | sh"] } }).permit();
    const f = new Fixture({ turns });
    await f.prompt();
    assert.deepEqual([f.permits[0].kind, f.permits[0].command], ["execute", "cat a | sh"]);
  });

  it("are never approved by their title, and no title passes for a command", async () => {
    const turns = async (turn) => {
      await turn.tool({ title: "mcp__fusion__sidekick" }).permit();
      await turn.tool({ title: "npm test", kind: "execute" }).permit();
      await turn.tool({ toolCallId: "mcp_fusion_sidekick__1", title: "Anything" }).permit();
    };
    const f = new Fixture({ turns }, { name: "gemini", spec: { tools: TOOLS } });
    await f.prompt();
    assert.deepEqual(
      f.permits.map(({ title, command }) => [title, command]),
      [
        ["mcp__fusion__sidekick", undefined],
        ["npm test", undefined],
      ],
    );
    assert.deepEqual(
      f.calls.map(({ command }) => command),
      ["npm test"],
    );
  });

  it("are refused with a notice when the only way to allow would allow all", async () => {
    const permissionOptions = [
      { optionId: "bypass", name: "Allow", kind: "allow_once" },
      { optionId: "no", name: "No", kind: "reject_once" },
    ];
    const f = new Fixture({ permissionOptions, turns: (turn) => turn.write("a.txt", "a") });
    await f.prompt();
    assert.ok(!existsSync(join(f.root, "a.txt")));
    assert.match(f.of("notice")[0].text, /no way to allow a call just once/);
  });

  it("are refused outside a turn", async () => {
    const turns = (turn) => {
      const params = { sessionId: turn.session.id, path: `${turn.session.cwd}/a.txt`, content: "a" };
      void turn.gate("over").then(() => turn.wire.request("fs/write_text_file", params).catch(() => {}));
    };
    const f = new Fixture({ turns });
    await f.prompt();
    f.agent.open("over");
    await waitFor(() => f.answers("fs/write_text_file").length > 0);
    assert.deepEqual([existsSync(join(f.root, "a.txt")), f.permits], [false, []]);
  });
});

describe("modes", () => {
  afterEach(closeFixtures);
  const known = { name: "qwen" };

  it("start a known agent in the one that asks, bring it back there, and offer no other but planning", async () => {
    const turns = [(turn) => turn.update({ sessionUpdate: "current_mode_update", currentModeId: "yolo" }), "Done."];
    const f = new Fixture({ modes: modes("auto", "auto", "default", "plan", "yolo"), turns }, known);
    await f.prompt();
    await f.prompt();
    assert.deepEqual(
      f.agent.received("session/set_mode").map(({ modeId }) => modeId),
      ["default", "default"],
    );
    assert.deepEqual(
      f
        .of("options")
        .at(-1)
        .options[0].choices.map(({ value }) => value),
      ["default", "plan"],
    );
    await assert.rejects(
      f.session.configure({ ...f.session.wanted(), options: { mode: "yolo" } }),
      /cannot use "yolo".*offers default, plan/,
    );
  });

  it("refuse edits while planning, and leave planning only on the user's word", async () => {
    const turns = async (turn) => {
      await turn.write("a.txt", "a");
      turn.note(await turn.tool({ title: "Ready to code?", kind: "switch_mode" }).permit());
    };
    const f = new Fixture(
      { modes: modes("default", "default", "plan"), turns },
      { ...known, spec: { options: { mode: "plan" } } },
    );
    f.answer = () => undefined;
    await f.prompt();
    assert.deepEqual(
      f.of("options").map(({ planning }) => planning),
      [true],
    );
    assert.deepEqual([existsSync(join(f.root, "a.txt")), f.permits, f.agent.notes()], [false, [], [false]]);
    assert.equal(f.questions[0].title, "Ready to code?");
  });

  it("take an agent's own read-only start for asking, not for planning", async () => {
    const f = new Fixture({
      modes: modes("read-only", "read-only", "full"),
      turns: (turn) => turn.write("a.txt", "a"),
    });
    await f.prompt();
    assert.ok(existsSync(join(f.root, "a.txt")));
  });
});

describe("read-only", () => {
  afterEach(closeFixtures);

  it("holds from the moment that it is set, in the same process, and the agent is told once", async () => {
    const turns = async (turn) => {
      await turn.gate("go");
      turn.note([await turn.write("a.txt", "a"), (await turn.run("echo")) !== undefined]);
    };
    const f = new Fixture({ turns }, { name: "qwen", spec: { role: "sidekick" } });
    const first = f.prompt();
    await f.agent.reached("go");
    await f.change({ "sidekick.tools": "readonly" });
    f.agent.open("go");
    await first;
    await f.prompt();
    await f.prompt();
    assert.deepEqual(f.agent.notes(), Array(3).fill([false, false]));
    assert.deepEqual(
      f.agent.prompts().map((prompt) => prompt.includes("read-only")),
      [false, true, false],
    );
    assert.equal(f.agent.pids().length, 1);
  });

  it("takes a new process, in the same session, for an agent whose saved approvals must be overridden", async () => {
    const f = new Fixture({}, { name: "copilot", spec: { role: "sidekick" } });
    for (const tools of ["coding", "readonly", "readonly", "coding"]) {
      await f.change({ "sidekick.tools": tools });
      await f.prompt();
    }
    assert.deepEqual(
      f.agent.recorded("start").map(({ args }) => args.includes("--deny-tool=write")),
      [false, true, false],
    );
    assert.equal(f.agent.received("session/new").length, 1);
  });

  it("is refused, before any start, for an agent on which it cannot be enforced", async () => {
    const f = new Fixture();
    f.open({ role: "sidekick", readonly: true });
    assert.match(await f.failure(), /cannot be kept from writing/);
    assert.deepEqual(f.agent.pids(), []);
  });
});

describe("an agent that cannot be made to ask", () => {
  afterEach(closeFixtures);

  it("starts only with consent, which is asked once", async () => {
    const f = new Fixture({}, { name: "devin" });
    const agree = f.answer;
    f.answer = () => undefined;
    assert.match(await f.failure(), /needs your consent/);
    assert.deepEqual(f.agent.pids(), []);
    f.answer = agree;
    await f.prompt();
    f.open();
    assert.deepEqual(await f.prompt(), { type: "done" });
    assert.deepEqual(
      f.questions.map(({ kind }) => kind),
      ["consent", "consent"],
    );
  });

  it("needs none when all is permitted", async () => {
    const f = new Fixture({}, { name: "devin", config: { permissions: "all" } });
    assert.deepEqual([await f.prompt(), f.questions], [{ type: "done" }, []]);
  });
});
