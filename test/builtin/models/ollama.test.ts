import assert from "node:assert/strict";
import { provideOllama } from "../../../scripts/provision.js";
import { discoverServers } from "../../../src/builtin/models/local-servers.ts";
import { startOllama } from "../../support/model/real-servers.ts";
import { Agent, afterTest, closeAll } from "../client.ts";

const program = provideOllama();

(program ? describe : describe.skip)("the real Ollama, with a model that babbles", () => {
  afterEach(closeAll);

  async function serve(window) {
    const { port, baseUrl, close } = await startOllama(program, window);
    afterTest(close);
    const providers = { local: { baseUrl, models: [{ id: "tiny", maxTokens: 16 }] } };
    return { port, agent: await new Agent({ providers }).open() };
  }

  it("is found, and refused with the window that it has by default on most machines", async () => {
    const { port, agent } = await serve(4096);
    const [{ kind, models }] = await discoverServers([port]);
    assert.deepEqual([kind.name, models], ["Ollama", [{ id: "tiny:latest", window: undefined, remote: false }]]);
    assert.match((await agent.failure()).message, /window of 4,096 tokens.*OLLAMA_CONTEXT_LENGTH/);
  });

  it("answers for free in a larger window, and stops the turn when it cuts a request silently", async () => {
    const { agent } = await serve(8192);
    await agent.prompt("Hello");
    assert.match(agent.text, /^[a-z]{16}$/);
    assert.deepEqual([agent.all("context").at(-1).size, agent.spends[0].cost], [8192, 0]);
    assert.match((await agent.failure("word ".repeat(7000))).message, /read only [\d,]+ tokens.*OLLAMA_CONTEXT_LENGTH/);
  });
});
