import assert from "node:assert/strict";
import { CliUser } from "../../support/cli.ts";
import { asLocalServer } from "../../support/model/local-server.ts";
import { call, PRICES, scriptedConfig } from "../../support/model/server.ts";
import { Agent, closeAll, startModel } from "../client.ts";

const LONG_TASK = Array.from({ length: 3000 }, (_, line) => `Step ${line}: mend it.`).join("\n");

async function local(setUp, script, entry = undefined) {
  const model = await startModel(script, setUp && { route: asLocalServer(setUp) });
  const providers = { local: { baseUrl: `${model.url}/v1`, models: entry && [entry] } };
  return { model, providers, open: (name = "coder") => new Agent({ providers, model: `local/${name}` }).open() };
}

describe("a local server's window", () => {
  afterEach(closeAll);

  it("is refused at Ollama's default, before any request, on the command line", async () => {
    const { model, providers } = await local({ kind: "Ollama", model: "coder", window: 4096 }, []);
    const user = new CliUser({ "fusion.providers": providers, "fusion.lead.model": "local/coder" });
    const { code, stderr } = await user.run("run", "Do it");
    assert.equal(code, 1);
    assert.match(stderr, /Ollama gives coder:latest a context window of 4,096 tokens.*OLLAMA_CONTEXT_LENGTH=64000/s);
    assert.deepEqual(model.requests, []);
  });

  it("is read again at each prompt, and wins over a larger one in the settings", async () => {
    const setUp = { kind: "Ollama", model: "coder", window: 4096 };
    const { model, open } = await local(setUp, ["One.", "Two."], { id: "coder", contextWindow: 32_768 });
    const agent = await open();
    assert.equal((await agent.failure()).accepted, false);
    for (setUp.window of [16_384, 65_536]) await agent.prompt("Go");
    assert.deepEqual(
      agent.all("context").map(({ size }) => size),
      [16_384, 32_768],
    );
    assert.deepEqual(
      model.requests.map(({ body }) => body.max_tokens),
      [4096, 8192],
    );
  });

  it("is read once LM Studio has loaded the model for the first request", async () => {
    const setUp = { kind: "LM Studio", model: "coder", window: 4096, loaded: false };
    const load = () => (Object.assign(setUp, { loaded: true }), call("ls"));
    const agent = await (await local(setUp, [load])).open();
    assert.match((await agent.failure()).message, /^LM Studio gives coder a context window of 4,096/);
  });

  it("stops the turn, and runs no call, when an unknown server has dropped most of the request", async () => {
    const write = { ...call("write", { path: "a", content: "a" }), usage: { input: 4096 } };
    const agent = await (await local(undefined, [write, "Read it all."])).open();
    assert.match((await agent.failure(LONG_TASK)).message, /^local\/coder read only 4,096 tokens of about 1\d,\d00/);
    assert.equal(agent.calls.size, 0);
    assert.equal(await agent.prompt("Again"), "end_turn");
  });

  it("takes no offence at a server that leaves its cached tokens out of the count", async () => {
    const counting = (input) => ({ text: "Yes.", usage: { input, cacheRead: 0, cacheWrite: 0 } });
    const agent = await (await local(undefined, [counting(20_000), counting(12), counting(2000)])).open();
    for (const prompt of [LONG_TASK, "More", LONG_TASK.slice(0, 8000)])
      assert.equal(await agent.prompt(prompt), "end_turn");
  });

  it("is known to have overflowed from a server's own words", async () => {
    const full = { fault: { kind: "status", status: 500, message: "Context size has been exceeded." } };
    const agent = await (await local(undefined, [call("ls"), full, "Done."])).open();
    await agent.prompt("Go");
    assert.equal(agent.all("compacted").length, 1);
  });

  it("takes no offence at a prompt that is mostly blanks, or at a server that counts nothing", async () => {
    const script = [
      { text: "One.", usage: { input: 2000 } },
      { text: "Two.", usage: { input: 0 } },
    ];
    const agent = await (await local(undefined, script)).open();
    assert.equal(await agent.prompt(`a${" ".repeat(100_000)}b`), "end_turn");
    assert.equal(await agent.prompt(LONG_TASK), "end_turn");
  });
});

describe("a local model in the ledger", () => {
  afterEach(closeAll);

  it("is free, so that a cloud lead with a local sidekick costs what the lead costs", async () => {
    const cloud = await startModel([call("sidekick", { message: "Look" }), "Done."]);
    const { providers } = await local({ kind: "vLLM", model: "coder", window: 32_768 }, [call("ls"), "Looked."]);
    const user = new CliUser({
      "fusion.providers": { ...scriptedConfig(cloud.url).providers, ...providers },
      "fusion.lead.model": "scripted/strong",
      "fusion.sidekick.model": "local/coder",
    });
    const { lead, sidekick } = JSON.parse((await user.run("run", "--json", "Go")).stdout).usage;
    assert.deepEqual([sidekick.cost, sidekick.basis, sidekick.input > 0], [0, "estimated", true]);
    assert.ok(
      Math.abs(lead.cost - (lead.input * PRICES.strong.input + lead.output * PRICES.strong.output) / 1e6) < 1e-9,
    );
  });

  it("has no known price if Ollama passes it on to the cloud", async () => {
    const agent = await (await local({ kind: "Ollama", model: "coder", window: 4096 }, ["Hi."])).open("big:cloud");
    await agent.prompt("Go");
    assert.equal(agent.spends[0].basis, "unknown");
  });
});

describe("a provider that lists no models", () => {
  afterEach(closeAll);

  it("takes any name from /model, as it does from the setting", async () => {
    const { model, providers } = await local(undefined, () => "Hi.");
    const user = new CliUser({ "fusion.providers": providers, "fusion.lead.model": "local/first" });
    await user.run("run", "Hello");
    for (const text of ["/model lead local/other", "Again"]) {
      const { code, stderr } = await user.run("run", "--continue", text);
      assert.equal(code, 0, stderr);
    }
    assert.deepEqual(
      model.turns().map(({ model }) => model),
      ["first", "other"],
    );
    assert.match((await user.run("run", "/model lead nobody/other")).stderr, /there is no provider "nobody"/);
  });
});
