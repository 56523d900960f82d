import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { priceOf } from "../../src/fusion/model/usage.ts";
import { submit } from "../../src/fusion/pair/commands.ts";
import { converse, nextQuestion } from "../support/host.ts";
import { call, PRICES } from "../support/model/server.ts";
import { cleanEnv } from "../support/process.ts";
import { waitFor } from "../support/wait.ts";
import { closePairs, startPair } from "./pair.ts";

const brief = (message: string) => call("sidekick", { message });

describe("commands and the ledger, with real processes", () => {
  afterEach(closePairs);

  it("assign gives the sidekick a task directly, and the lead is told and reviews", async () => {
    const { chat, leadHeard, sidekickHeard } = await startPair({ lead: ["Looks right."], sidekick: ["Renamed."] });
    await submit(chat, { text: "/assign Rename it" });
    await chat.idle();
    assert.deepEqual(sidekickHeard(), ["Rename it"]);
    assert.match(leadHeard()[0], /The user gave the sidekick this task: Rename it.*Renamed\./s);
  });

  it("the user can stop the sidekick alone, and the waiting lead is told", async () => {
    const { chat, state, model, leadHeard } = await startPair({
      lead: [brief("Task"), "Understood."],
      sidekick: [{ hold: new Promise(() => {}) }],
    });
    chat.send({ text: "Go" });
    await model.waitFor(({ model }) => model === "cheap");
    await chat.stopSidekick();
    await chat.idle();
    assert.match(leadHeard()[1], /The user stopped it/);
    assert.equal(state.outcome?.type, "done");
  });

  it("reset gives the sidekick a fresh context, after a reload too", async () => {
    const { chat, host, model, leadHeard } = await startPair({
      lead: [brief("Task A"), "Done.", brief("Task B"), "Done."],
      sidekick: ["A.", "B."],
    });
    await converse(chat, "One");
    await submit(chat, { text: "/reset" });
    await host.reload();
    await converse(await host.host.openChat(chat.id), "Two");
    assert.match(leadHeard()[2], /starts fresh/);
    assert.doesNotMatch(model.turns("cheap")[1].text, /Task A/);
  });

  it("compact shortens the sidekick's context, keeps its briefs word for word, and is paid for", async () => {
    const read = call("read", { path: "big.txt" });
    const { chat, model, state } = await startPair({
      files: { "big.txt": "filler filler filler filler filler\n".repeat(1200) },
      lead: [brief("Keep  *exactly* this"), brief("And this"), "Done.", brief("Task C"), "Done."],
      sidekick: [read, read, "A.", read, read, "B.", "C."],
    });
    await converse(chat, "One");
    await submit(chat, { text: "/compact" });
    await converse(chat, "Two");
    const [before, after] = model.turns("cheap").slice(-2);
    assert.ok(
      after.text.length < before.text.length * 0.7,
      `${after.text.length} of ${before.text.length} characters are left`,
    );
    assert.ok(after.text.includes("Keep  *exactly* this") && after.text.includes("And this"));
    const billed = model.requests.filter((request) => request.model === "cheap").map(({ usage }) => usage?.input ?? 0);
    assert.equal(
      state.sidekick.spend.input,
      billed.reduce((sum, input) => sum + input),
    );
  });

  it("model changes the next request, and a model that does not exist changes nothing", async () => {
    const { chat, host, model } = await startPair({ lead: ["Strong."], sidekick: ["Cheap."] });
    await converse(chat, "One");
    await assert.rejects(submit(chat, { text: "/model lead scripted/none" }), /"scripted\/none" is unknown/);
    assert.equal(host.config["lead.model"], "scripted/strong");
    await submit(chat, { text: "/model lead scripted/cheap" });
    assert.equal(await converse(chat, "Two"), "Cheap.");
    assert.match(model.turns("cheap")[0].text, /One.*Strong.*Two/s);
    assert.equal(host.config["lead.model"], "scripted/cheap");
  });

  it("records spend as it happens, before any report is read, and once over a reload", async () => {
    const { chat, host, state, model } = await startPair({
      lead: [brief("Task")],
      sidekick: [call("bash", { command: "true" }), { hold: new Promise(() => {}) }],
    });
    chat.send({ text: "Go" });
    await waitFor(() => model.turns("cheap").length === 2);
    const cost = priceOf(model.turns("cheap")[0].usage!, PRICES.cheap);
    assert.ok(Math.abs((state.handoff?.spend.cost ?? 0) - cost) < 1e-12);
    await host.reload();
    const reopened = (await host.host.openChat(chat.id)).feed.state;
    assert.deepEqual([reopened.lead.spend, reopened.sidekick.spend], [state.lead.spend, state.sidekick.spend]);
    assert.equal(reopened.handoffs[0].report?.status, "interrupted");
  });

  it("the budget holds back the next model call until the user allows more", async () => {
    const dear = { ...brief("Task"), usage: { input: 1_000_000, output: 0 } };
    const { chat, model, state } = await startPair({
      lead: [dear, "Done."],
      sidekick: ["Finished."],
      config: { budget: 4 },
    });
    chat.send({ text: "Go" });
    const { id, question } = await nextQuestion(chat);
    assert.match(question.title, /cost \$5\.00.*budget of \$4\.00/);
    assert.equal(model.turns().length, 1);
    chat.answer(id, { choice: "continue" });
    await chat.idle();
    assert.deepEqual([model.turns().length, state.outcome?.type], [3, "done"]);
  });

  it("routing adds one line of Jev's advice to the lead's prompt, and starts no handoff", async () => {
    const probabilities = { lead: 0.05, sidekick: 0.9, uncertain: 0.05 };
    const route = { type: "choice", choice: "sidekick", confidence: 0.9, probabilities };
    const reply = JSON.stringify({ model: "jev", answers: { route }, usage: { input_tokens: 1, output_tokens: 1 } });
    const jev = createServer((_request, response) => response.end(reply)).listen(0, "127.0.0.1");
    await once(jev, "listening");
    try {
      const env = cleanEnv({
        TYPESAFE_API_KEY: "dummy",
        TYPESAFE_BASE_URL: `http://127.0.0.1:${(jev.address() as AddressInfo).port}`,
      });
      const { chat, state, leadHeard } = await startPair({ lead: ["One.", "Two."], options: { env } });
      await converse(chat, "Rename everything");
      await submit(chat, { text: "/routing jev" });
      await converse(chat, "Rename everything else");
      assert.deepEqual([leadHeard().map((text) => text.includes("Jev")), state.handoffs], [[false, true], []]);
    } finally {
      jev.close().closeAllConnections();
    }
  });
});
