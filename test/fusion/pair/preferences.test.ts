import assert from "node:assert/strict";
import { readConfig } from "../../../src/fusion/model/settings.ts";
import { submit } from "../../../src/fusion/pair/commands.ts";
import { noticesOf } from "../../support/host.ts";
import { settle, World } from "../world.ts";

describe("reading settings", () => {
  const read = (values: Record<string, unknown>) => {
    const warnings: string[] = [];
    return {
      config: readConfig(
        (key) => values[key],
        (warning) => warnings.push(warning),
      ),
      warnings,
    };
  };

  it("takes the default for an invalid value, and names the setting", () => {
    const { config, warnings } = read({ "sidekick.timeoutMinutes": 241, "sidekick.maxTurns": 0.5, permissions: "yes" });
    assert.deepEqual(
      [config["sidekick.timeoutMinutes"], config["sidekick.maxTurns"], config.permissions],
      [15, 80, "auto"],
    );
    assert.deepEqual(
      warnings.map((warning) => warning.split(" ")[0]),
      ["fusion.sidekick.timeoutMinutes", "fusion.sidekick.maxTurns", "fusion.permissions"],
    );
  });

  it("accepts fractions of a minute and another letter case", () => {
    const { config, warnings } = read({ "sidekick.timeoutMinutes": 0.05, "sidekick.tools": "ReadOnly" });
    assert.deepEqual([config["sidekick.timeoutMinutes"], config["sidekick.tools"], warnings], [0.05, "readonly", []]);
  });

  it("leaves out only the invalid entry of a table", () => {
    const { config, warnings } = read({ agents: { good: { command: "a" }, bad: { args: "b" } } });
    assert.deepEqual(Object.keys(config.agents), ["good"]);
    assert.match(warnings.join(), /"bad" in fusion.agents is invalid \(args: /);
  });
});

describe("a chat's preferences", () => {
  const changes: [string, string, unknown][] = [
    ["/off", "enabled", false],
    ["/model lead a/b", "lead.model", "a/b"],
    ["/model 4", "sidekick.model", "4"],
    ["/THINKING Lead High", "lead.thinking", "high"],
    ["/tools readonly", "sidekick.tools", "readonly"],
    ["/timeout 0.5", "sidekick.timeoutMinutes", 0.5],
    ["/timeout 5m", "sidekick.timeoutMinutes", 5],
    ["/timeout 90 Seconds", "sidekick.timeoutMinutes", 1.5],
    ["/timeout 1h30", "sidekick.timeoutMinutes", 90],
    ["/timeout 2 min 30s", "sidekick.timeoutMinutes", 2.5],
    ["/turns 1,000", "sidekick.maxTurns", 1000],
    ["/budget none", "budget", null],
    ["/turns 7", "sidekick.maxTurns", 7],
    ["/reminders off", "reminders", false],
    ["/routing jev", "routing", "jev"],
    ["/budget $2.50", "budget", 2.5],
  ];
  for (const [text, key, value] of changes) {
    it(`${text} changes the chat and the default, and reaches no agent`, async () => {
      const world = new World();
      await submit(world.chat, { text });
      assert.equal(world.chat.settings[key], value);
      assert.deepEqual(world.defaults, { [key]: value });
      assert.deepEqual(world.lead.prompts, []);
    });
  }

  it("changes nothing when the value is invalid or the agent refuses it", async () => {
    const world = new World();
    await world.start();
    const before = world.chat.settings;
    await assert.rejects(submit(world.chat, { text: "/turns 1001" }), /fusion.sidekick.maxTurns/);
    await assert.rejects(submit(world.chat, { text: "/timeout soon" }), /fusion.sidekick.timeoutMinutes/);
    await assert.rejects(submit(world.chat, { text: "/model lead refused" }), /No such model/);
    await assert.rejects(submit(world.chat, { text: "/assign" }), /Usage: \/assign <task>/);
    assert.deepEqual([world.chat.settings, world.defaults], [before, {}]);
  });

  for (const [text, takes] of [
    ["/tools none", "coding or readonly"],
    ["/thinking none", "off, minimal, low, medium, high, xhigh or max"],
    ["/reminders none", "on or off"],
    ["/timeout none", "a time up to 240 minutes, such as 15, 5m, 90s or 1h"],
    ["/timeout 5h", "a time up to 240 minutes, such as 15, 5m, 90s or 1h"],
    ["/turns $5", "a whole number from 1 to 1000"],
    ["/budget 0,50", "US dollars above 0, or none"],
  ]) {
    it(`${text} is refused with what the command takes`, async () => {
      const world = new World({ "sidekick.tools": "readonly" });
      const before = world.chat.settings;
      await assert.rejects(submit(world.chat, { text }), ({ message }) => message.endsWith(` takes ${takes}.`));
      assert.deepEqual([world.chat.settings, world.defaults], [before, { "sidekick.tools": "readonly" }]);
    });
  }

  it("names the new model in the status as soon as it is changed", async () => {
    const world = new World();
    await world.start();
    world.lead.spec.client.update({ type: "model", model: "a/old" });
    world.lead.finish();
    for (const text of ["/status", "/model lead a/new", "/status"]) await submit(world.chat, { text });
    assert.deepEqual(
      noticesOf(world.chat)
        .join()
        .match(/(?<=Lead \(builtin, )[^,]+/g),
      ["a/old", "a/new"],
    );
  });

  it("never writes a default for stop, reset, status or a reload", async () => {
    const world = new World({}, { saveDefault: () => assert.fail("a default was written") });
    for (const text of ["/stop", "/reset", "/status"]) await submit(world.chat, { text });
    await world.start();
    await world.reopen();
    assert.match(noticesOf(world.chat).join("\n"), /Lead \(builtin, default model, thinking medium\): idle/);
  });

  it("sends a path or an unknown command to the lead as it is", async () => {
    const world = new World({ reminders: false });
    await submit(world.chat, { text: "/status/page is broken" });
    await settle();
    assert.deepEqual(world.lead.prompts, ["/status/page is broken"]);
  });

  it("follows the defaults until the first message, and keeps its own copy after it", async () => {
    const world = new World();
    world.defaults["sidekick.maxTurns"] = 5;
    await world.start();
    world.defaults["sidekick.maxTurns"] = 9;
    await world.reopen();
    await world.start();
    assert.equal(world.chat.settings["sidekick.maxTurns"], 5);
  });

  it("refuses readonly for an agent that cannot be held to it, either way round", async () => {
    const outside = new World({ "sidekick.agent": "outside" });
    await assert.rejects(outside.chat.change("sidekick.tools", "readonly"), /Outside cannot be kept from writing/);
    const readonly = new World({ "sidekick.tools": "readonly" });
    await assert.rejects(readonly.chat.change("sidekick.agent", "outside"), /Outside cannot be kept from writing/);
    assert.equal(readonly.chat.settings["sidekick.agent"], "builtin");
  });

  it("hands a new lead agent the transcript, and not the last one's model", async () => {
    const world = new World({ "lead.model": "a/b" });
    await world.start("First question");
    world.lead.finish("First answer");
    await world.chat.idle();
    await world.chat.change("lead.agent", "outside");
    await world.start("Second question");
    assert.deepEqual([world.lead.spec.agent, world.lead.settings?.model], ["outside", null]);
    assert.match(world.lead.prompts[1], /User: First question\n\nYou: First answer\n\n.*\nSecond question$/);
  });

  it("refuses an invocation lead for a stored chat", async () => {
    const world = new World();
    await world.start();
    world.lead.finish();
    await world.chat.idle();
    await assert.rejects(world.chat.change("lead.agent", "passing"), /Start a new chat/);
  });

  it("gives a lead that works alone no tools, and never takes them from one that has them", async () => {
    const world = new World({ enabled: false });
    await world.start();
    assert.deepEqual(
      [world.lead.spec.tools, world.lead.spec.instructions, world.lead.prompts],
      [undefined, "", ["Go"]],
    );
    world.lead.finish();
    await submit(world.chat, { text: "/on" });
    await world.start();
    world.lead.finish();
    await submit(world.chat, { text: "/off" });
    await world.start();
    assert.equal(world.lead.specs.length, 2);
    assert.match(world.lead.prompts[2], /switched the sidekick off/);
    assert.match(await (await world.dispatch("Work")).reply, /switched off/);
    assert.deepEqual(world.state.handoffs, []);
  });

  it("moves to the stronger model after two failed handoffs, and back only at a compaction", async () => {
    const world = new World({ "sidekick.model": "cheap", "sidekick.strongerModel": "better" });
    await world.start();
    const handOff = async (exitCode: number) => {
      const { reply } = await world.dispatch(`Try ${world.state.handoffs.length}`);
      world.sidekick.work({ kind: "execute", command: "npm test", exitCode });
      world.sidekick.finish();
      await reply;
    };
    for (const exitCode of [1, 0, 1, 1]) await handOff(exitCode);
    assert.deepEqual(world.sidekick.configured, []);
    for (const exitCode of [0, 0]) await handOff(exitCode);
    assert.deepEqual(world.sidekick.configured, [{ model: "better" }]);
    await world.chat.compact("sidekick");
    await handOff(0);
    assert.deepEqual(world.sidekick.configured, [{ model: "better" }, { model: "cheap" }]);
  });
});
