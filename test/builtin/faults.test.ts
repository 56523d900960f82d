import assert from "node:assert/strict";
import { call } from "../support/model/server.ts";
import { waitFor } from "../support/wait.ts";
import { closeAll, PIXEL, start, sumTokens } from "./client.ts";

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

  it("goes on, after a reload too, without an image that the provider refuses", async () => {
    const refused = status(400, {}, "messages.2.content.0.image: dimensions exceed max allowed size: 8000 pixels");
    const files = { "tall.png": Buffer.from(PIXEL, "base64") };
    const { agent, model } = await start([call("read", { path: "tall.png" }), refused, "Done.", "Again."], { files });
    assert.equal(await agent.prompt("Look"), "end_turn");
    assert.match(agent.notices.join(), /refused an image/);
    await (await agent.reload()).prompt("More");
    assert.deepEqual(
      model.requests.map(({ body }) => JSON.stringify(body).includes(PIXEL)),
      [false, true, false, false],
    );
  });

  it("gives back a prompt whose own image is refused", async () => {
    const { agent, model } = await start([status(400, {}, "This model does not support image input")]);
    await assert.rejects(agent.prompt("Look", { type: "image", mimeType: "image/png", data: PIXEL }), {
      message: /does not support image input/,
      data: { remedy: "choose-model", refused: true },
    });
    assert.equal(agent.accepted, false);
    assert.equal(model.requests.length, 1);
  });

  it("goes on without earlier reasoning whose signature is refused, and tries that only once", async () => {
    const refused = status(400, {}, "messages.1.content.0: Invalid `signature` in `thinking` block");
    const { agent, model } = await start([{ thinking: "Musing", text: "One." }, refused, refused, "Two."]);
    await agent.prompt("First");
    assert.match((await agent.failure()).message, /Invalid `signature`/);
    await agent.prompt("Second");
    assert.deepEqual(
      model.requests.map(({ body }) => JSON.stringify(body).includes("Musing")),
      [false, true, false, false],
    );
  });

  it("fills in an answer for a server that takes no prompt straight after a tool result", async () => {
    const refused = status(400, {}, "Unexpected role 'user' after role 'tool'");
    const script = [call("ls"), status(400, {}, "No."), refused, "Done."];
    const { agent, model } = await start(script, { scripted: { format: "chat" } });
    await agent.failure();
    assert.equal(await agent.prompt("Go on"), "end_turn");
    assert.deepEqual(
      model.requests[3].body.messages.slice(1).map(({ role }) => role),
      ["user", "assistant", "tool", "assistant", "user"],
    );
  });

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
    const { agent } = await start(script, { env: { FUSION_STALL_SECONDS: "3" } });
    assert.equal(await agent.prompt("Go"), "end_turn");
    assert.match(agent.notices[0], /timed out after 3 s of silence\. Retrying/);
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
      remedy: "choose-model",
    });
    await agent.request("_fusion/configure", { model: "Scripted/Strong" });
    assert.match((await agent.failure()).message, /^scripted does not know the model "strong"/);
    await assert.rejects(agent.request("_fusion/configure", { model: "nobody/x" }), /there is no provider "nobody"/);
    assert.equal(await agent.prompt("Go"), "end_turn");
  });
});
