import assert from "node:assert/strict";
import { isContextOverflow } from "@earendil-works/pi-ai";
import { complete } from "@earendil-works/pi-ai/compat";
import { call, type ModelServer, PRICES, scriptedConfig, startModelServer, steps } from "./server.ts";

const tools = ["mcp__fusion__read_sidekick", "mcp__fusion__sidekick"].map((name) => ({
  name,
  description: name,
  parameters: { type: "object", properties: {} },
}));

for (const format of ["anthropic", "chat", "responses", "gemini"]) {
  describe(`the scripted model, read by a real ${format} client`, () => {
    let server: ModelServer;
    before(async () => {
      server = await startModelServer(steps({}));
    });
    after(() => server.close());

    function ask(messages = []) {
      const { api, baseUrl } = scriptedConfig(server.url, { format }).providers.scripted;
      const limits = { contextWindow: 200_000, maxTokens: 8000 };
      const model = {
        id: "strong",
        provider: "scripted",
        api,
        baseUrl,
        input: ["text"],
        cost: PRICES.strong,
        ...limits,
      };
      const context = { systemPrompt: "Be brief.", tools, messages: [{ role: "user", content: "Hello" }, ...messages] };
      return complete(model, context, { apiKey: "dummy", maxRetries: 0 });
    }

    it("carries thinking, text, a plainly named call and usage, and records the result", async () => {
      const usage = { input: 11, output: 7, cacheRead: 5 };
      const first = { ...call("sidekick", { message: "Go" }, "On it 😀"), chunkSize: 1, thinking: "Hm.", usage };
      server.use(steps({ strong: [first, "Done."] }));

      const reply = await ask();
      const [thought, said, called] = reply.content;
      assert.deepEqual(
        [thought.thinking.trim(), said.text, called.name, called.arguments],
        ["Hm.", "On it 😀", "mcp__fusion__sidekick", { message: "Go" }],
      );
      assert.partialDeepStrictEqual(reply.usage, usage);

      const content = [{ type: "text", text: "Report" }];
      await ask([reply, { role: "toolResult", toolCallId: called.id, toolName: called.name, content }]);
      const request = server.turns("strong").at(-1);
      assert.deepEqual([request.format, request.system, request.latest], [format, "Be brief.", "Report"]);
      assert.deepEqual(
        request.messages.map(({ role }) => role),
        ["user", "assistant", "tool"],
      );
      assert.deepEqual(request.messages[1].calls[0].args, { message: "Go" });
    });

    it("fails as a provider does", async () => {
      const refusal = { kind: "status", status: 401, message: "Wrong key" };
      server.use(
        steps({ "*": [{ fault: { kind: "overflow" } }, { fault: refusal }, { text: "Hal", fault: { kind: "cut" } }] }),
      );
      assert.ok(isContextOverflow(await ask()));
      assert.match((await ask()).errorMessage, /Wrong key/);
      assert.partialDeepStrictEqual(await ask(), { stopReason: "error", content: [{ text: "Hal" }] });
      assert.match((await ask()).errorMessage, /no step 4/);
    });
  });
}
