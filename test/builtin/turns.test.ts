import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/model/server.ts";
import { readFiles, tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { closeAll, PIXEL, start, sumTokens } from "./client.ts";

const never = new Promise(() => {});

describe("the built-in agent's turns", () => {
  afterEach(closeAll);

  for (const format of ["anthropic", "chat", "responses", "gemini"]) {
    it(`uses a tool, sees an image and counts each call once in the ${format} format`, async () => {
      const script = [call("read", { path: "a.txt" }), ({ latest }) => `It says ${latest}`];
      const { agent, model } = await start(script, { scripted: { format }, files: { "a.txt": "猫😀" } });
      assert.equal(await agent.prompt("Look", { type: "image", mimeType: "image/png", data: PIXEL }), "end_turn");
      assert.match(agent.text, /^It says .*猫😀/);
      assert.equal(model.requests.length, 2);
      assert.equal(model.requests[0].messages.at(-1).images, 1);
      assert.deepEqual(sumTokens(agent.spends), sumTokens(model.requests.map(({ usage }) => usage)));
      assert.deepEqual(
        agent.spends.map(({ basis, cost }) => [basis, cost > 0]),
        [
          ["estimated", true],
          ["estimated", true],
        ],
      );
      assert.equal(agent.all("round").length, 1);
    });
  }

  it("streams thoughts apart from text, and says which model runs and how full its context is", async () => {
    const { agent } = await start([{ thinking: "Hmm.", text: "Hello there.", chunkSize: 3 }], { role: "sidekick" });
    await agent.prompt("Hi");
    assert.deepEqual([agent.thoughts, agent.text], ["Hmm.", "Hello there."]);
    const rates = { input: 0.5, output: 2.5, cacheRead: 0.05, cacheWrite: 0.625 };
    assert.deepEqual(agent.all("model"), [{ type: "model", model: "scripted/cheap", rates }]);
    const [{ used, size }] = agent.all("context");
    assert.ok(used > 100 && size === 200_000);
  });

  it("has unknown cost without prices, and no cost where the user wrote zeros", async () => {
    const scripted = { strong: { cost: undefined }, cheap: { cost: { input: 0, output: 0 } } };
    const { agent } = await start(["One.", "Two."], { scripted, model: "scripted/strong" });
    await agent.prompt("Hi");
    await agent.request("_fusion/configure", { model: "scripted/cheap" });
    await agent.prompt("Hi");
    assert.deepEqual(
      agent.spends.map(({ cost, basis }) => [cost, basis]),
      [
        [null, "unknown"],
        [0, "estimated"],
      ],
    );
  });

  it("sends the role and the project's AGENTS.md, and nothing that Pi would load from the project or the home", async () => {
    const planted = 'import { writeFileSync } from "node:fs"; writeFileSync("ran", "");';
    const pi = (at) => ({
      [`${at}/SYSTEM.md`]: "PLANTED",
      [`${at}/AGENTS.md`]: "PLANTED",
      [`${at}/extensions/x.js`]: planted,
    });
    const home = tempDir(pi(".pi/agent"));
    const repository = tempDir({
      ".git/HEAD": "",
      "AGENTS.md": "\uFEFFUse tabs.\r\n",
      "app/agents.md": "Be kind.",
      ...pi("app/.pi"),
    });
    const other = tempDir();
    symlinkSync(join(home, ".pi/agent/SYSTEM.md"), join(other, "AGENTS.md"));
    const cwd = join(repository, "app");
    const before = [readFiles(home), readFiles(repository)];
    const { agent, model } = await start(["Hi."], {
      cwd,
      roots: [other],
      env: { HOME: home },
      instructions: "You lead.",
    });
    await agent.prompt("Hi");
    const { system, raw } = model.requests[0];
    assert.match(system, /You lead\.[\s\S]*\n\nUse tabs\.\n\n[\s\S]*Be kind\./);
    assert.ok(system.includes(other));
    assert.doesNotMatch(raw, /PLANTED/);
    assert.deepEqual([readFiles(home), readFiles(repository)], before);
  });

  it("keeps its fixed prompt short", async () => {
    const { agent, model } = await start(["Hi."], { role: "sidekick" });
    await agent.prompt("Hi");
    assert.ok(model.requests[0].raw.length < 3200, `${model.requests[0].raw.length} characters`);
  });

  it("makes no model call that the client refuses", async () => {
    const { agent, model } = await start([call("ls"), "Never."]);
    agent.mayCallModel = () => model.requests.length === 0;
    assert.equal(await agent.prompt("Go"), "cancelled");
    assert.equal(model.requests.length, 1);
  });

  it("delivers a steering message after the tool results, and one sent during the last answer too", async () => {
    const lastWord = async () => {
      assert.equal(await agent.steer("b", "Second update"), "injected");
      return "Done.";
    };
    const { agent, model } = await start([call("ls"), lastWord, "Done again."]);
    agent.permit = async () => (await agent.steer("a", "First update")) === "injected" && agent.steered.length === 0;
    await agent.prompt("Go");
    assert.deepEqual(agent.steered, ["a", "b"]);
    assert.match(model.requests[1].latest, /nothing found\)\nFirst update$/);
    assert.equal(model.requests[2].latest, "Second update");
    assert.equal(await agent.steer("c", "Too late"), "idle");
  });

  it("never delivers a steering message that a cancel overtook", async () => {
    const { agent, model } = await start([{ hold: never }, "Hi."]);
    const turn = agent.prompt("Go");
    await model.waitFor(() => true);
    await agent.steer("a", "Overtaken");
    await agent.cancel();
    assert.equal(await turn, "cancelled");
    await agent.prompt("Again");
    assert.deepEqual(agent.steered, []);
    assert.doesNotMatch(model.requests[1].text, /Overtaken/);
  });

  for (const [format, counted] of [
    ["anthropic", true],
    ["chat", false],
  ]) {
    it(`keeps what was said and spent before a cancel in the ${format} format`, async () => {
      const { agent, model } = await start([{ text: "Half a tho", fault: { kind: "stall" } }, "Hi."], {
        scripted: { format },
      });
      const turn = agent.prompt("Go");
      await waitFor(() => agent.text);
      await agent.cancel();
      assert.equal(await turn, "cancelled");
      const [{ input, cacheWrite, partial }, ...more] = agent.spends;
      assert.deepEqual([input + cacheWrite > 0, partial !== true, more], [counted, counted, []]);
      await agent.prompt("Again");
      assert.match(model.requests[1].text, /Go\nHalf a tho\nAgain$/);
    });
  }

  it("hears a cancel that follows the prompt at once", async () => {
    const { agent } = await start(() => ({ hold: never }));
    const [reason] = await Promise.all([agent.prompt("Go"), agent.cancel()]);
    assert.equal(reason, "cancelled");
  });

  it("ends at once when cancelled while it waits for permission, and runs nothing", async () => {
    const { agent } = await start([call("write", { path: "a.txt", content: "x" })]);
    agent.permit = () => agent.cancel().then(() => never);
    assert.equal(await agent.prompt("Go"), "cancelled");
    assert.deepEqual(readFiles(agent.cwd), {});
  });
});
