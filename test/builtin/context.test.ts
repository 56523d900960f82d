import assert from "node:assert/strict";
import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { call, steps } from "../support/model/server.ts";
import { readFiles, tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { Agent, assertExtends, closeAll, start, sumTokens, useTools } from "./client.ts";

const fileOf = ({ options, sessionId }) => join(options.contextDir, `${sessionId}.jsonl`);
const BRIEFS = ["Goal: mend `sum`.\n\n  Keep <b>this</b> spacing, and 猫.", "Now also handle NaN."];

describe("the built-in agent's context", () => {
  afterEach(closeAll);

  it("sends the same prefix after a reload, a fork and a change to AGENTS.md", async () => {
    const { agent, model } = await start([call("ls"), "One.", "Two.", "Three."], {
      files: { "AGENTS.md": "Old rules." },
    });
    await agent.prompt("First");
    const { checkpoint } = agent;
    await agent.kill();
    writeFileSync(join(agent.cwd, "AGENTS.md"), "New rules.");
    await (await agent.reload()).prompt("Second");
    await (await agent.fork(checkpoint)).prompt("Other");
    const [first, second, reloaded, forked] = model.requests;
    for (const [later, earlier] of [
      [second, first],
      [reloaded, second],
      [forked, second],
    ])
      assertExtends(later, earlier);
  });

  it("takes up a changed AGENTS.md once the cache is cold anyway", async () => {
    const { agent, model } = await start(["One.", "Two."], { files: { "AGENTS.md": "Old rules." } });
    await agent.prompt("First");
    writeFileSync(join(agent.cwd, "AGENTS.md"), "New rules.");
    await agent.request("_fusion/configure", { model: "scripted/cheap" });
    await agent.prompt("Second");
    assert.match(model.requests[1].system, /New rules\.$/);
  });

  it("resumes after kill -9 with the prompt, the finished results, and 'interrupted' for the open call", async () => {
    const calls = [
      { name: "read", args: { path: "a" } },
      { name: "bash", args: { command: "sleep 60" } },
    ];
    const { agent, model } = await start([{ calls }, "One.", "Two."], { files: { a: "contents" } });
    agent.prompt("The brief").catch(() => {});
    await waitFor(() => agent.lastCall?.kind === "execute");
    assert.equal(agent.checkpoint.sessionId, agent.sessionId);
    await agent.kill();
    appendFileSync(fileOf(agent), '{"type":"message","message":{"role":"toolRes');
    const resumed = await agent.reload();
    await resumed.prompt("Go on");
    assert.equal(model.requests[1].latest, "contents\ninterrupted\nGo on");
    assert.equal(resumed.spends.length, 1);
    await resumed.kill();
    await (await agent.reload()).prompt("And on");
    assertExtends(model.requests[2], model.requests[1]);
  });

  it("stores a prompt before the model has answered it", async () => {
    const { agent, model } = await start(["One.", { hold: new Promise(() => {}) }, "Two."]);
    await agent.prompt("First");
    agent.prompt("Second").catch(() => {});
    await waitFor(() => model.requests.length === 2);
    await agent.kill();
    await (await agent.reload()).prompt("Third");
    assert.equal(model.requests[2].latest, "Second\nThird");
  });

  it("forks with what came before the checkpoint and nothing later, privately, leaving the original alone", async () => {
    const run = await start([]);
    const { agent, model } = run;
    const [early] = await useTools(run, ["bash", { command: "seq 1 9000" }]);
    const { checkpoint } = agent;
    await useTools(run, ["bash", { command: "seq 1 9000; echo LATER" }]);
    const before = readFiles(agent.options.contextDir);
    const fork = await agent.fork(checkpoint);
    const [path] = /fusion:\S+\.log/.exec(early);
    assert.match((await useTools({ agent: fork, model }, ["read", { path, offset: 4000, limit: 1 }]))[0], /^4000\n/);
    assert.doesNotMatch(model.turns().at(-1).raw + JSON.stringify(readFiles(fork.options.contextDir)), /LATER/);
    assert.deepEqual(readFiles(agent.options.contextDir), before);
    if (process.platform === "win32") return;
    for (const { contextDir } of [agent.options, fork.options]) {
      for (const name of [".", ...readdirSync(contextDir, { recursive: true })])
        assert.equal(statSync(join(contextDir, name)).mode & 0o077, 0, name);
    }
  });

  it("opens a stored context of format 1, and leaves one of a newer format untouched", async () => {
    const id = "7f1d7c52-3a0e-4b7b-9a51-0c5d1f6e2a10";
    const stored = readFileSync(join(import.meta.dirname, "context-1.jsonl"), "utf8");
    const { agent, model } = await start(["Hi."]);
    const open = (contextDir) => new Agent({ ...agent.options, contextDir }).open("session/load", id);
    await (await open(tempDir({ [`${id}.jsonl`]: stored }))).prompt("Now");
    assert.match(model.requests[0].text, /An earlier summary\.\nRead it\.\n\[Moved\.\]\s+It greets\.\nNow$/);
    const newer = { [`${id}.jsonl`]: stored.replace('"version":1', '"version":99') };
    const folder = tempDir(newer);
    await assert.rejects(open(folder), /saved by a newer version/);
    assert.deepEqual(readFiles(folder), newer);
  });

  it("calls no model when the prompt cannot be stored", async () => {
    const { agent, model } = await start([], { contextDir: join(tempDir({ file: "" }), "file", "context") });
    const { message, accepted } = await agent.failure();
    assert.match(message, /^The agent's context could not be saved \(.*cannot be made/);
    assert.deepEqual([accepted, model.requests], [false, []]);
  });

  it("compacts on request from the warm cache, keeps the briefs word for word, and counts the call", async () => {
    const script = [call("read", { path: "a" }), "One.", "Two.", "Three.", "Four."];
    const { agent, model } = await start(script, {
      role: "sidekick",
      files: { a: "BULK" },
      server: { side: { summary: () => "THE SUMMARY" } },
    });
    for (const brief of BRIEFS) await agent.prompt(brief);
    await agent.request("_fusion/compact");
    assertExtends(model.requests[3], model.requests[2]);
    await agent.prompt("Third brief");
    await agent.request("_fusion/compact");
    assert.deepEqual(sumTokens(agent.spends), sumTokens(model.requests.map(({ usage }) => usage)));
    assert.equal(agent.all("compacted").length, 2);
    await (await agent.fork(agent.checkpoint)).prompt("Fourth");
    const { text } = model.requests.at(-1);
    for (const kept of [...BRIEFS, "Third brief", "THE SUMMARY"]) assert.equal(text.split(kept).length, 2, kept);
    assert.doesNotMatch(text, /BULK/);
  });

  it("compacts by itself in the middle of a long turn, and stays within the window", async () => {
    const reads = Array.from({ length: 24 }, (_, place) => call("read", { path: `${place}` }));
    const files = Object.fromEntries(
      reads.map((_, place) => [place, `file ${place} ${"some words here. ".repeat(300)}`]),
    );
    const { agent, model } = await start([...reads, "Done."], {
      role: "sidekick",
      files,
      scripted: { cheap: { contextWindow: 12_000 } },
    });
    assert.equal(await agent.prompt(BRIEFS[0]), "end_turn");
    assert.ok(agent.all("compacted").length >= 2);
    for (const { usage } of model.requests) assert.ok(usage.input + usage.cacheRead + usage.cacheWrite < 12_000);
    for (const [place, { text, latest }] of model.turns().entries()) {
      assert.ok(text.includes(BRIEFS[0]));
      if (place > 0)
        assert.ok(latest.startsWith(`file ${place - 1} `), `The result of read ${place - 1} was never seen.`);
    }
  });

  it("leaves the context as it was when a compaction is cancelled", async () => {
    const summary = () => ({ hold: new Promise(() => {}) });
    const { agent, model } = await start(steps({ "*": ["One.", "Two."] }), { server: { side: { summary } } });
    await agent.prompt("First");
    const compaction = assert.rejects(agent.request("_fusion/compact"), /Cancelled/);
    await model.waitFor(({ kind }) => kind === "summary");
    await agent.cancel();
    await compaction;
    await agent.prompt("Second");
    assertExtends(model.requests[2], model.requests[0]);
  });
});
