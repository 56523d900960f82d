import assert from "node:assert/strict";
import { mock } from "node:test";
import { ChatStore } from "../../src/store/chat-store.ts";
import { FileJournal } from "../../src/store/file-journal.ts";
import { Author, ECHO, manualExamples, prompts } from "../documents/support.ts";
import { standInDevin } from "../support/agent/devin.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { converse } from "../support/host.ts";
import { cleanEnv } from "../support/process.ts";

/** Spies on every method of the durable store and of its journals, and lists those that were called. */
function spyOnStore(): () => string[] {
  const spies = [ChatStore, FileJournal].flatMap(({ prototype }) =>
    Object.getOwnPropertyNames(prototype)
      .filter((name) => name !== "constructor")
      .map((name) => ({ name, spy: mock.method(prototype, name) })),
  );
  return () => spies.filter(({ spy }) => spy.mock.callCount() > 0).map(({ name }) => name);
}

describe("the durable store", () => {
  afterEach(() => Author.closeAll().finally(() => mock.restoreAll()));

  function setUp(): Author {
    const [devin, echo] = [standInDevin(ECHO), scriptedAgent(ECHO)];
    const config = { permissions: "all", "lead.agent": "devin", "sidekick.agent": "devin" };
    return new Author({ ...config, agents: { echo: echo.config } }, { env: cleanEnv({ PATH: devin.PATH }) });
  }

  it("hears nothing of a document that Devin answers, as it does of a durable agent's workflow", async () => {
    const [author, called] = [setUp(), spyOnStore()];
    assert.equal((await author.run(manualExamples().review)).status, "completed");
    assert.deepEqual(called(), []);
    await author.run(`<Agent name="echo">${prompts("one")}</Agent>`, "workflow");
    assert.ok(called().includes("append"));
  });

  it("is neither read nor written for a chat that Devin leads, or for its fork", async () => {
    const [{ host }, called] = [setUp(), spyOnStore()];
    const chat = host.newChat();
    for (const text of ["one", "command"]) await converse(chat, text);
    await converse(await host.forkChat(chat, chat.feed.state.turns[1].id), "two");
    await host.close();
    // The lead may change until the first message, so a chat starts with a journal, which is inert.
    assert.deepEqual(called(), ["create", "onFailure", "close"]);
  });
});
