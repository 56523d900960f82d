import assert from "node:assert/strict";
import { ask, todo } from "../../src/builtin/tools/lead.ts";
import { closePairs, startPair } from "../host/pair.ts";
import { converse, nextQuestion } from "../support/host.ts";
import { call } from "../support/model/server.ts";
import { waitFor } from "../support/wait.ts";

const question = call("ask", { question: "Which store?", choices: ["SQLite", "Files"] });

describe("the built-in lead's own tools", () => {
  afterEach(closePairs);

  it("are the lead's alone, and keep its first request small", async () => {
    const { chat, model } = await startPair({
      config: { reminders: true },
      lead: [call("sidekick", { message: "Look" }), "Done."],
      sidekick: ["Looked."],
    });
    await converse(chat, "Go");
    const [lead, sidekick] = ["strong", "cheap"].map((role) => model.turns(role)[0]);
    assert.deepEqual(
      lead.tools.filter((tool) => !sidekick.tools.includes(tool) && !tool.endsWith("sidekick")),
      ["todo", "ask"],
    );
    assert.ok(JSON.stringify([todo.declaration, ask.declaration]).length <= 600);
    assert.ok(lead.raw.length < 7000, `${lead.raw.length} characters`);
  });

  it("keep one to-do list up to date, without a sidekick too", async () => {
    const steps = ["Read", "Write", "Test"];
    const { chat, state, leadHeard } = await startPair({
      config: { enabled: false },
      lead: [call("todo", { steps }), call("todo", { steps, done: 1 }), call("todo", { steps, done: 4 }), "Done."],
    });
    await converse(chat, "Go");
    assert.deepEqual(
      state.entries.filter(({ type }) => type === "plan").map(({ steps }) => steps.map(({ status }) => status)),
      [["completed", "in_progress", "pending"]],
    );
    assert.match(leadHeard()[3], /from 0 to 3/);
  });

  it("take a message as the answer, with its attachments", async () => {
    const { chat, state, model } = await startPair({
      config: { permissions: "ask" },
      lead: [question, call("ask", { question: "Its name?" }), call("write", { path: "a", content: "" }), "Done."],
    });
    const reply = async (message) => {
      const { id } = await nextQuestion(chat);
      chat.send(message);
      await waitFor(() => state.questions[0]?.id !== id);
    };
    chat.send({ text: "Go" });
    await reply({ text: "Postgres", attachments: [{ type: "text", label: "schema.sql", text: "CREATE" }] });
    await reply({ text: "Notes" });
    const { id } = await nextQuestion(chat);
    chat.send({ text: "Yes" });
    chat.answer(id, { choice: "deny" });
    await chat.idle();
    const [, first, second] = model.turns("strong");
    assert.match(first.text, /answers in the next message.*Postgres.*CREATE/s);
    assert.match(second.text, /CREATE.*answers in the next message.*Notes/s);
    assert.deepEqual(
      state.turns.map(({ text }) => text),
      ["Go", "Postgres", "Notes", "Yes"],
    );
  });

  it("bring back a choice, a free answer or none, and a stop withdraws the question", async () => {
    const { chat, state, leadHeard } = await startPair({ lead: Array(4).fill(question) });
    const answer = async (label, values) => {
      const { id, question } = await nextQuestion(chat);
      chat.answer(id, { choice: question.choices.find((choice) => choice.label === label).id, values });
      await waitFor(() => state.questions[0]?.id !== id);
    };
    chat.planMode.enter({ text: "Go" });
    await answer("Files");
    await answer("Another answer…");
    await answer("Send", { answer: "Both" });
    await answer("Skip");
    await nextQuestion(chat);
    await chat.stop();
    assert.deepEqual(leadHeard().slice(1, 3), ["The user answers: Files", "The user answers: Both"]);
    assert.match(leadHeard()[3], /gave no answer/);
    assert.deepEqual(state.questions, []);
  });
});
