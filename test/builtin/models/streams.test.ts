import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { steps } from "../../support/model/server.ts";
import { closeAll, start } from "../client.ts";

const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const chunk = (delta, finish_reason = null) => event({ choices: [{ index: 0, delta, finish_reason }] });
const raw = (body, more = {}) => ({ fault: { kind: "raw", body, ...more } });
const DONE = "data: [DONE]\n\n";
const COUNTS = event({ choices: [], usage: { prompt_tokens: 1500, completion_tokens: 2 } });
const HI = chunk({ content: "Hi." });
const CHAT = { scripted: { format: "chat" } };

describe("a stream that strays from OpenAI's format", () => {
  afterEach(closeAll);

  it("is accepted at the first request if it is whole", async () => {
    const { agent, model } = await start([], CHAT);
    async function* leftOpen(signal) {
      yield* [HI, chunk({}, "stop"), DONE];
      await once(signal, "abort");
    }
    const whole = { choices: [{ message: { content: "Hi." }, finish_reason: "stop" }] };
    const forms = {
      "no finish reason": raw([HI, DONE]),
      "counts, and no other ending": raw([HI, COUNTS]),
      "a reason in other words": raw([HI, chunk({}, "EOS_TOKEN"), DONE]),
      "CRLF, a byte at a time": raw([...`: ping\n\n${HI}${DONE}`.replaceAll("\n", "\r\n")]),
      "text in parts": raw([chunk({ content: [{ type: "text", text: "Hi." }] }), DONE]),
      "no stream at all": raw([JSON.stringify(whole, undefined, 2)], { type: "application/json" }),
      "never closed": ({ signal }) => raw(leftOpen(signal)),
    };
    for (const [name, reply] of Object.entries(forms)) {
      model.use(steps({ "*": [reply] }));
      agent.text = "";
      assert.deepEqual([await agent.prompt("Go"), agent.text, agent.notices], ["end_turn", "Hi.", []], name);
    }
  });

  for (const [name, format, body] of [
    ["one line is garbled", "chat", [HI, 'data: {"choices":[{"del\n\n', chunk({}, "stop"), DONE]],
    ["one line is garbled", "anthropic", ['event: message_start\ndata: {"type":"mess\n\n']],
    ["one line is garbled", "responses", ['event: response.created\ndata: {"type":\n\n']],
    ["one line is garbled", "gemini", ['data: {"candidates":[{\n\n']],
    ["it breaks off with no sign of an end", "chat", [HI]],
  ]) {
    it(`is retried if ${name} (${format})`, async () => {
      const { agent } = await start([raw(body), "Whole."], { scripted: { format } });
      assert.equal(await agent.prompt("Go"), "end_turn");
      assert.match(agent.notices.join(), /Retrying/);
      assert.match(agent.text, /Whole\.$/);
    });
  }

  it("is taken as whole from a server that never marks an end, after one retry in all", async () => {
    const list = chunk({ tool_calls: [{ id: "a", function: { name: "ls", arguments: "{}" } }] });
    const { agent, model } = await start([raw([list]), raw([list]), raw([HI])], CHAT);
    assert.equal(await agent.prompt("Go"), "end_turn");
    assert.deepEqual([agent.text, agent.calls.size, model.requests.length], ["Hi.", 1, 3]);
  });

  it("is retried each time that it breaks off, if its server has marked an end before", async () => {
    const { agent } = await start(["One.", raw([HI]), raw([HI]), "Whole."], CHAT);
    await agent.prompt("Go");
    await agent.prompt("More");
    assert.match(agent.text, /Whole\.$/);
  });

  it("is ended, and not paid for again, if its text never ends", async () => {
    function* endless() {
      for (;;) yield chunk({ content: "and on ".repeat(2000) });
    }
    const { agent, model } = await start([raw(endless())], CHAT);
    assert.equal((await agent.failure()).message, "scripted/strong failed: its answer did not end, so it was stopped.");
    assert.deepEqual([model.requests.length, agent.spends[0].partial], [1, true]);
  });

  it("is retried if it sends nothing but empty chunks", async () => {
    async function* idle() {
      for (; ; await sleep(20)) yield chunk({});
    }
    const { agent } = await start([raw(idle()), "Hi."], { ...CHAT, env: { FUSION_STALL_SECONDS: "3" } });
    assert.equal(await agent.prompt("Go"), "end_turn");
    assert.match(agent.notices[0], /timed out after .*Retrying/);
  });

  it("has each of its tool calls run, whatever their ids, indexes and arguments", async () => {
    const { agent, model } = await start([], { ...CHAT, files: { a: "Text of A", b: "Text of B" } });
    const read = (args, more = {}) => ({ ...more, function: { name: "read", arguments: args } });
    const more = (args, more = {}) => ({ ...more, function: { arguments: args } });
    const [a, b] = ['{"path":"a"}', '{"path":"b"}'];
    const forms = {
      "no ids, one index": [read(a, { index: 0 }), read(b, { index: 0 })],
      "no ids, two indexes": [
        read("", { index: 0 }),
        read("", { index: 1 }),
        more(a, { index: 0 }),
        more(b, { index: 1 }),
      ],
      "neither, in pieces": [read(""), more('{"path":'), more('"a"}'), read('{"path"'), more(':"b"}')],
      "two ids, one index": [read(a, { id: "x", index: 0 }), read(b, { id: "y", index: 0 })],
      "one id, which is taken": [read(a, { id: "x", index: 0 }), read(b, { id: "x", index: 1 })],
      "the name in every piece": [read('{"path":', { index: 0 }), read('"a"}', { index: 0 }), read(b, { index: 1 })],
      objects: [read({ path: "a" }), read({ path: "b" })],
      "JSON in JSON": [read(JSON.stringify(a)), read(JSON.stringify(b))],
    };
    for (const [name, deltas] of Object.entries(forms)) {
      model.use(steps({ "*": [raw([...deltas.map((delta) => chunk({ tool_calls: [delta] })), DONE]), "Done."] }));
      await agent.prompt("Go");
      const [asked, ...results] = model.turns().at(-1).messages.slice(-3);
      assert.match(results.map(({ text }) => text).join(), /Text of A.*,.*Text of B/s, name);
      assert.deepEqual(
        asked.calls.map(({ id }) => id),
        results.map(({ callId }) => callId),
        name,
      );
    }
    assert.equal(agent.calls.size, Object.keys(forms).length * 2);
  });

  it("has no call run whose arguments break off", async () => {
    const write = { index: 0, id: "x", function: { name: "write", arguments: '{"path":"a","content":"Hal' } };
    const { agent, model } = await start([raw([chunk({ tool_calls: [write] }), DONE]), "Done."], CHAT);
    await agent.prompt("Go");
    assert.match(model.turns()[1].latest, /^Not run/);
  });
});
