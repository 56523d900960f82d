import assert from "node:assert/strict";
import { call } from "../support/model/server.ts";
import { waitFor } from "../support/wait.ts";
import { closeAll, start, sumTokens } from "./client.ts";

const status = (status, headers = {}, message = undefined) => ({ fault: { kind: "status", status, headers, message } });
const WRONG = "dummy-wrong-key";
const AT_ONCE = { "retry-after": "0" };

describe("the built-in agent, when the model service fails", () => {
  afterEach(closeAll);

  for (const format of ["anthropic", "chat", "responses", "gemini"]) {
    it(`names a wrong key, takes the prompt back, and works once the key is right (${format})`, async () => {
      const { agent, model } = await start([status(401, {}, `Bad key ${WRONG}`), "Hi."], {
        scripted: { format },
        keys: { scripted: WRONG },
      });
      const { message, ...data } = await agent.failure("First try");
      assert.equal(message, "scripted refused the API key or sign-in (401 Bad key [key]).");
      assert.deepEqual(data, { accepted: false, remedy: "set-up-provider" });
      assert.deepEqual([agent.spends, agent.checkpoint], [[], undefined]);
      await agent.request("_fusion/configure", { keys: { scripted: "right" } });
      await agent.prompt("Second try");
      assert.match(JSON.stringify(model.requests[1].headers), /right/);
      assert.doesNotMatch(model.requests[1].text, /First try/);
    });

    it(`retries an overload and a cut stream, and compacts after an overflow (${format})`, async () => {
      const cut = { text: "Half", fault: { kind: "cut" } };
      const script = [status(529, AT_ONCE), call("ls"), cut, { fault: { kind: "overflow" } }, "Done."];
      const { agent, model } = await start(script, { scripted: { format } });
      assert.equal(await agent.prompt("The task"), "end_turn");
      assert.deepEqual(
        agent.notices.map((text) => /Retrying/.test(text)),
        [true, true, true],
      );
      assert.match(agent.notices[0], /529.*Retrying in 0 s/);
      assert.equal(agent.all("compacted").length, 1);
      assert.match(model.turns().at(-1).text, /The task/);
      assert.doesNotMatch(model.turns().at(-1).text, /Half/);
      assert.equal(agent.calls.size, 1);
    });
  }

  it("waits as long as Retry-After asks, and counts only the call that was answered", async () => {
    const { agent, model } = await start([status(429, { "retry-after": "0.3" }, "Slow down"), "Hi."]);
    await agent.prompt("Go");
    assert.deepEqual(agent.notices, ["scripted/strong failed: 429 Slow down. Retrying in 1 s."]);
    assert.ok(model.requests[1].receivedAt - model.requests[0].receivedAt >= 290);
    assert.deepEqual(sumTokens(agent.spends), sumTokens([model.requests[1].usage]));
  });

  it("can be cancelled while it waits to retry, and does not wait for hours", async () => {
    const { agent } = await start([status(429, { "retry-after": "100" }), status(429, { "retry-after": "7200" })]);
    const turn = agent.prompt("Go");
    await waitFor(() => agent.notices.length);
    await agent.cancel();
    assert.equal(await turn, "cancelled");
    assert.match((await agent.failure()).message, /asks for a wait of 120 minutes/);
  });

  it("gives up after five retries, with the work so far kept", async () => {
    const { agent, model } = await start([call("ls"), ...Array(6).fill(status(529, AT_ONCE, "Overloaded")), "Back."]);
    const { message, accepted } = await agent.failure("The task");
    assert.deepEqual([message, accepted], ["scripted/strong failed: 529 Overloaded.", true]);
    await agent.prompt("Go on");
    assert.match(model.turns().at(-1).text, /The task[\s\S]*nothing found[\s\S]*Go on/);
  });

  it("retries a stream that has stalled, and counts the stalled call", async () => {
    const script = [{ text: "Ha", fault: { kind: "stall" } }, "Done."];
    const { agent } = await start(script, { env: { FUSION_STALL_SECONDS: "1.5" } });
    assert.equal(await agent.prompt("Go"), "end_turn");
    assert.match(agent.notices[0], /timed out after 1.5 s of silence\. Retrying/);
    assert.equal(agent.spends.length, 2);
  });

  it("says so when one message is more than the model takes", async () => {
    const { agent } = await start([{ fault: { kind: "overflow" } }]);
    const { message, accepted } = await agent.failure();
    assert.match(message, /^The conversation is too long for scripted\/strong/);
    assert.equal(accepted, false);
  });

  it("names an address that nothing listens on", async () => {
    const { agent, model } = await start([]);
    await model.close();
    const { message, accepted } = await agent.failure();
    assert.ok(message.startsWith(`Could not reach scripted at ${model.url} (`), message);
    assert.equal(accepted, false);
  });

  it("names a model that the settings or the server do not know", async () => {
    const { agent } = await start([status(404), "Hi."], { model: "scripted/typo" });
    assert.deepEqual(await agent.failure(), {
      message: 'The model "scripted/typo" is unknown: scripted has strong, cheap.',
      accepted: false,
      remedy: "choose-agent",
    });
    await agent.request("_fusion/configure", { model: "Scripted/Strong" });
    assert.match((await agent.failure()).message, /^scripted does not know the model "strong"/);
    await assert.rejects(agent.request("_fusion/configure", { model: "nobody/x" }), /there is no provider "nobody"/);
    assert.equal(await agent.prompt("Go"), "end_turn");
  });
});
