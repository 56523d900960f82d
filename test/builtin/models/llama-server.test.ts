import assert from "node:assert/strict";
import { provideLlamaServer } from "../../../scripts/provision.js";
import { discoverServers } from "../../../src/builtin/models/local-servers.ts";
import { CliUser } from "../../support/cli.ts";
import { startLlamaServer } from "../../support/model/real-servers.ts";
import { TRAINED_WINDOW } from "../../support/model/tiny-model.ts";
import { Agent, afterTest, closeAll } from "../client.ts";

const program = provideLlamaServer();
const ANSWER_TOKENS = 16;

(program ? describe : describe.skip)("the real llama-server, with a model that babbles", () => {
  afterEach(closeAll);

  async function serve(window) {
    const server = await startLlamaServer(program, window);
    afterTest(server.close);
    const providers = { local: { baseUrl: server.baseUrl, models: [{ id: "tiny", maxTokens: ANSWER_TOKENS }] } };
    return { ...server, providers };
  }

  it("is found with its loaded window, which the agent then works in, at its own token counts and for free", async () => {
    const { port, providers } = await serve(16_384);
    const [{ kind, models }] = await discoverServers([port]);
    assert.equal(kind.name, "llama.cpp");
    assert.deepEqual(models, [{ id: "tiny", window: 16_384, largestWindow: TRAINED_WINDOW, images: false }]);

    const agent = await new Agent({ providers }).open();
    await agent.prompt("Hello");
    assert.match(agent.text, new RegExp(`^[a-z]{${ANSWER_TOKENS}}$`));
    assert.equal(agent.all("context").at(-1).size, 16_384);
    await agent.prompt("x".repeat(100));
    const [first, second] = agent.spends;
    assert.deepEqual([first.output, first.cacheRead, first.cost, second.cost], [ANSWER_TOKENS, 0, 0, 0]);
    // Each character is a token, and the server has the first request in its cache.
    const added = "\n[user] \n[assistant] ".length + ANSWER_TOKENS + 100;
    assert.equal(second.input + second.cacheRead, first.input + added);
    assert.ok(second.cacheRead >= first.input);
  });

  it("names an overflow and gives the prompt back, or compacts and goes on where that helps", async () => {
    const { providers } = await serve(16_384);
    const agent = await new Agent({ providers }).open();
    const { message, accepted } = await agent.failure("word ".repeat(4000));
    assert.match(message, /^The conversation is too long for local\/tiny .*exceeds the available context size/);
    assert.equal(accepted, false);

    await agent.prompt("word ".repeat(40));
    const room = 16_384 - agent.all("context").at(-1).used;
    await agent.prompt("a".repeat(room / 2));
    await agent.prompt("b".repeat(room / 2));
    assert.equal(agent.all("compacted").length, 1);
  });

  it("is refused on the command line when its window is too small", async () => {
    const { providers } = await serve(4096);
    const { code, stderr } = await new CliUser({ "fusion.providers": providers }).run("run", "Hello");
    assert.equal(code, 1);
    assert.match(stderr, /llama\.cpp gives tiny a context window of 4,096 tokens.*--ctx-size/s);
  });
});
