import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { serveTools } from "../../src/mcp/server.ts";
import { call } from "../support/model/server.ts";
import { tempDir } from "../support/temp.ts";
import { userServer } from "../support/user-server.ts";
import { waitFor } from "../support/wait.ts";
import { afterTest, assertExtends, closeAll, start, sumTokens, useTools } from "./client.ts";

async function pairServer(sidekick) {
  const descriptions = { sidekick: "Hand over.", read_sidekick: "Read.", stop_sidekick: "Stop." };
  const served = await serveTools({ descriptions, sidekick, read: sidekick, stop: sidekick });
  afterTest(() => served.close());
  return {
    type: "http",
    name: "fusion",
    url: served.url,
    headers: [{ name: "Authorization", value: `Bearer ${served.token}` }],
  };
}

describe("the built-in agent's MCP servers", () => {
  afterEach(closeAll);

  it("calls the lead's tools unasked and unshown, and passes the whole report on", async () => {
    const report = "A long report. ".repeat(1600);
    const mcpServers = [await pairServer(async ({ message }) => ({ text: `${message}: ${report}` }))];
    const run = await start([], { mcpServers });
    assert.deepEqual(await useTools(run, ["sidekick", { message: "Brief" }]), [`Brief: ${report}`]);
    assert.deepEqual([run.agent.permissions, run.agent.calls.size], [[], 0]);
    assert.deepEqual(
      run.model.requests[0].tools.slice(10),
      ["read_sidekick", "sidekick", "stop_sidekick"].map((name) => `mcp__fusion__${name}`),
    );
  });

  it("asks before a tool of the user's own server, whatever its name, and gives that no key", async () => {
    const broken = { name: "broken", command: join(tempDir(), "absent"), args: [], env: [] };
    const run = await start([], { mcpServers: [userServer().server, broken], env: { OPENAI_API_KEY: "dummy" } });
    const { pid, env } = JSON.parse((await useTools(run, ["mcp__fusion__mine__tell", { a: 1 }]))[0]);
    assert.deepEqual(
      run.agent.permissions.map(({ kind, title }) => [kind, title]),
      [["other", 'fusion__mine: tell {"a":1}']],
    );
    assert.deepEqual([env.OWN, env.OPENAI_API_KEY], ["yes", undefined]);
    assert.match(run.agent.notices.join("|"), /^The MCP server "broken" could not be used: [^|]*$/);
    process.kill(pid);
  });

  it("hangs up on the lead's tool when cancelled", async () => {
    let waiting = undefined as AbortSignal | undefined;
    const wait = (_, signal) => {
      waiting = signal;
      return once(signal, "abort").then(() => ({ text: "Gone." }));
    };
    const { agent } = await start([call("sidekick", { message: "Brief" })], { mcpServers: [await pairServer(wait)] });
    const turn = agent.prompt("Go");
    await waitFor(() => waiting);
    await agent.cancel();
    assert.equal(await turn, "cancelled");
    await waitFor(() => waiting.aborted);
  });

  it("keeps the cache alive while the lead waits, counts each refresh, and stops when the chat is idle", async () => {
    const refreshes = () => model.requests.filter(({ kind }) => kind === "keep-alive");
    const wait = () => waitFor(() => refreshes().length >= 2).then(() => ({ text: "Report" }));
    // The agent's clock stands still, or a busy machine would make it find the cache expired.
    const env = { NODE_OPTIONS: "--import=data:text/javascript,Date.now=(t=>()=>t)(Date.now())" };
    const options = { mcpServers: [await pairServer(wait)], scripted: { strong: { cacheSeconds: 2 } }, env };
    const { agent, model } = await start([call("sidekick", { message: "Brief" }), "Done."], options);
    await agent.prompt("Go");
    assert.deepEqual(
      model.requests.map(({ kind }) => kind),
      ["turn", "keep-alive", "keep-alive", "turn"],
    );
    for (const refresh of refreshes()) assertExtends(model.requests[0], refresh);
    assert.deepEqual(sumTokens(agent.spends), sumTokens(model.requests.map(({ usage }) => usage)));
    assert.equal(agent.text, "Done.");

    // Between turns, it goes on only for as long as the client says that a handoff runs.
    const asked = [];
    agent.mayCallModel = () => asked.push(true) === 1;
    await waitFor(() => asked.length === 2);
    await agent.close();
    assert.deepEqual(
      model.requests.slice(4).map(({ kind }) => kind),
      ["keep-alive"],
    );
  });

  it("uses the one-hour tier only for a lead whose thinking rules out a keep-alive", async () => {
    const { agent, model } = await start(() => "Hi.", { mcpServers: [await pairServer(() => {})] });
    const access = { providers: { anthropic: { baseUrl: model.url } }, keys: { anthropic: "dummy" } };
    for (const name of ["claude-haiku-4-5", "claude-opus-5-5"]) {
      await agent.request("_fusion/configure", { ...access, model: `anthropic/${name}` });
      await agent.prompt("Hi");
    }
    assert.deepEqual(
      model.requests.map(({ raw }) => raw.includes('"ttl":"1h"')),
      [true, false],
    );
  });
});
