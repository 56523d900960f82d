import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { builtinProviders } from "@earendil-works/pi-ai/providers/all";
import { PI_PROVIDERS } from "../../src/builtin/models/defaults.ts";
import { cleanEnv, projectRoot } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { Agent, afterTest, closeAll, start, startModel } from "./client.ts";

function catalog(access, env = {}) {
  const input = JSON.stringify({ providers: {}, keys: {}, ...access });
  const args = [join(projectRoot, "dist/builtin/main.js"), "--catalog"];
  return JSON.parse(
    execFileSync(process.execPath, args, { input: `{"access":${input}}`, env: cleanEnv(env), encoding: "utf8" }),
  );
}

/** A server that records what reaches it and refuses all of it. */
async function refusingServer() {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.resume());
    response
      .writeHead(400, { "content-type": "application/json" })
      .end('{"message":"Seen","error":{"message":"Seen"}}');
  });
  server.on("connect", (request, socket) => {
    seen.push(request);
    socket.end("HTTP/1.1 403 Seen\r\n\r\n");
  });
  server.on("upgrade", (_, socket) => socket.end("HTTP/1.1 400 No\r\n\r\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  return { seen, url: `http://127.0.0.1:${server.address().port}` };
}

const signIn = (access, expires = Date.now() + 3_600_000) => ({ access, refresh: "", expires });

describe("the built-in agent's providers", () => {
  afterEach(closeAll);

  it("knows a strong and a cheaper model of every provider of chat models that Pi has", () => {
    // Copilot's client, and the sign-in of one that takes no key, pose as their vendor's program.
    const providers = builtinProviders().filter(
      (provider) => provider.getModels().length > 0 && provider.auth.apiKey && provider.id !== "github-copilot",
    );
    assert.deepEqual(Object.keys(PI_PROVIDERS).sort(), providers.map(({ id }) => id).sort());
    for (const provider of providers) {
      const [strong, cheap] = PI_PROVIDERS[provider.id].map((id) =>
        provider.getModels().find((model) => model.id === id),
      );
      assert.ok(strong && cheap && strong.cost.output >= cheap.cost.output, provider.id);
    }
  });

  it("sends a request with the key to each of them, from a copy that has no node_modules", async () => {
    const home = tempDir();
    for (const part of ["dist/builtin", "resources/prompts/builtin"])
      cpSync(join(projectRoot, part), join(home, part), { recursive: true });
    writeFileSync(join(home, "package.json"), '{"type":"module"}');
    const { seen, url } = await refusingServer();
    const env = {
      CLOUDFLARE_ACCOUNT_ID: "a",
      CLOUDFLARE_GATEWAY_ID: "g",
      AWS_BEDROCK_FORCE_HTTP1: "1",
      AWS_REGION: "us-east-1",
      AWS_EC2_METADATA_DISABLED: "true",
      HTTPS_PROXY: url,
    };
    const agent = await new Agent({ home, env }).open();
    const token = "dummy-token";
    for (const id of Object.keys(PI_PROVIDERS)) {
      await agent.request("_fusion/configure", {
        providers: { [id]: { baseUrl: `${url}/${id}` } },
        keys: { [id]: token },
      });
      const { message } = await agent.failure();
      const requests = seen.splice(0);
      assert.deepEqual(
        requests.map(({ method, url }) => [method, url.split("/")[1]]),
        [["POST", id]],
        `${id}: ${message}`,
      );
      assert.ok(JSON.stringify(requests[0].headers).includes(token), id);
      assert.doesNotMatch(requests[0].headers["user-agent"], /copilot|claude/i, id);
    }
  });

  it("says that no provider is set up, and goes on in the same session once one is", async () => {
    const agent = await new Agent({}).open();
    const { message, ...data } = await agent.failure();
    assert.match(message, /^No model provider is set up\./);
    assert.deepEqual(data, { accepted: false, remedy: "set-up-provider" });
    const model = await startModel(["Hi."]);
    await agent.request("_fusion/configure", {
      providers: { local: { baseUrl: `${model.url}/v1` } },
      model: "local/any/name",
    });
    await agent.prompt("Hi");
    assert.deepEqual([model.requests[0].model, agent.spends[0].cost], ["any/name", null]);
  });

  for (const format of ["anthropic", "chat", "responses", "gemini"]) {
    it(`sends no other provider's key to a server that takes none (${format})`, async () => {
      const names = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"];
      const env = Object.fromEntries(names.map((name) => [name, "dummy-secret"]));
      const { agent, model } = await start(["Hi."], { env, scripted: { format }, model: "scripted/strong" });
      await agent.prompt("Hi");
      assert.doesNotMatch(JSON.stringify([model.requests[0].headers, model.requests[0].path]), /dummy-secret/);
    });
  }

  it("names a missing key variable rather than turning to another provider", async () => {
    const { url, seen } = await refusingServer();
    const env = { ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: url };
    const { agent } = await start([], { env, scripted: { apiKeyEnv: "MY_GATEWAY" } });
    assert.equal((await agent.failure()).message, 'The provider "scripted" has no API key: MY_GATEWAY is not set.');
    await agent.request("_fusion/configure", { providers: {} });
    await agent.failure();
    assert.deepEqual(
      seen.map(({ headers }) => headers["x-api-key"]),
      ["dummy"],
    );
  });

  const PLAN_TOKEN = "sk-ant-oat01-dummy";

  it("passes over a Claude plan's token for the API key", async () => {
    const { url, seen } = await refusingServer();
    const tokens = { ANTHROPIC_OAUTH_TOKEN: PLAN_TOKEN, ANTHROPIC_AUTH_TOKEN: PLAN_TOKEN };
    await (
      await new Agent({ env: { ...tokens, ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: url } }).open()
    ).failure();
    assert.equal(seen[0].headers["x-api-key"], "dummy");
    assert.doesNotMatch(JSON.stringify(seen[0].headers), /claude-cli|sk-ant-oat/);
  });

  it("sends a Claude plan's token nowhere, however it is given, and says what to use", async () => {
    const { url, seen } = await refusingServer();
    const agent = await new Agent({ env: { ANTHROPIC_API_KEY: PLAN_TOKEN, ANTHROPIC_BASE_URL: url } }).open();
    const own = { baseUrl: url, api: "anthropic-messages" };
    const advice = /Choose the claude agent, or use an API key/;
    assert.match((await agent.failure()).message, advice);
    for (const access of [
      { model: "anthropic/claude-opus-5-5" },
      { providers: { own: { ...own, apiKeyEnv: "ANTHROPIC_API_KEY" } }, model: "own/any" },
      { providers: { own }, keys: { own: PLAN_TOKEN }, model: "own/any" },
    ])
      await assert.rejects(agent.request("_fusion/configure", access), advice);
    assert.equal(seen.length, 0);
  });

  it("leaves Copilot's token to its agent, and says how to reach Copilot", async () => {
    const { url, seen } = await refusingServer();
    const env = { COPILOT_GITHUB_TOKEN: "dummy", HTTPS_PROXY: url };
    assert.equal(catalog({ keys: { "github-copilot": "dummy" } }, env).defaults, undefined);
    const agent = await new Agent({ env }).open();
    const advice = /editor's own models.*copilot agent/;
    assert.match((await agent.failure()).message, advice);
    for (const providers of [{}, { "github-copilot": {} }])
      await assert.rejects(agent.request("_fusion/configure", { providers, model: "github-copilot/any" }), advice);
    assert.equal(seen.length, 0);
  });

  it("follows the proxy variables, except to this machine", async () => {
    const { url, seen } = await refusingServer();
    const { agent, model } = await start(["Hi."], { env: { HTTP_PROXY: url, HTTPS_PROXY: url } });
    assert.equal(await agent.prompt("Hi"), "end_turn");
    assert.equal(seen.length, 0);
    // The same server, under an address that is not among the exceptions.
    const far = `[::ffff:7f00:1]:${new URL(model.url).port}`;
    await agent.request("_fusion/configure", { providers: { far: { baseUrl: `http://${far}/v1` } }, model: "far/x" });
    await agent.failure();
    assert.equal(seen[0].url, far);
  });

  it("asks the client for a new token when a sign-in is about to expire", async () => {
    const model = await startModel(["Hi."]);
    const providers = { xai: { baseUrl: `${model.url}/v1` } };
    const agent = new Agent({ providers, signIns: { xai: signIn("old", Date.now() + 1000) } });
    agent.freshAccess = () => ({ providers, keys: {}, signIns: { xai: signIn("new") } });
    await (await agent.open()).prompt("Hi");
    assert.equal(model.requests[0].headers.authorization, "Bearer new");
  });

  it("prints a catalog that says what is ready and which models are the defaults, without any key", () => {
    const bare = catalog({});
    assert.deepEqual([bare.defaults, bare.providers.filter(({ ready }) => ready)], [undefined, []]);
    const env = { ANTHROPIC_API_KEY: "dummy-secret", HF_TOKEN: "dummy-secret" };
    assert.deepEqual(catalog({}, env).defaults, {
      lead: "anthropic/claude-opus-5-5",
      sidekick: "anthropic/claude-haiku-5-5",
    });
    const stored = catalog({ keys: { openai: "dummy-secret" } }, env);
    assert.equal(stored.defaults.lead, "openai/gpt-6.2-sol");
    assert.deepEqual(
      stored.providers.filter(({ ready }) => ready).map(({ id }) => id),
      ["openai", "anthropic", "huggingface"],
    );
    assert.doesNotMatch(JSON.stringify(stored), /dummy-secret/);
  });
});
