import assert from "node:assert/strict";
import { converse, TestHost } from "../support/host.ts";
import { assertEachExtendsTheLast } from "../support/model/prefix.ts";
import { call, type ModelServer, scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { writeFiles } from "../support/temp.ts";

describe("the built-in pair's requests", () => {
  let model: ModelServer;
  let test: TestHost;

  async function start(script, options = {}) {
    model = await startModelServer(steps(script));
    test = new TestHost({ ...scriptedConfig(model.url, options), permissions: "all" });
    return test.host.newChat();
  }
  afterEach(async () => {
    await test.close();
    await model.close();
    assert.deepEqual(model.errors, []);
  });

  for (const format of ["anthropic", "chat", "responses", "gemini"]) {
    it(`only ever grow at the end, through a wake, a reminder, a reload and a fork (${format})`, async () => {
      const leadIsIdle = Promise.withResolvers();
      const brief = (message) => call("sidekick", { message });
      let chat = await start(
        {
          strong: [
            call("sidekick", { message: "First", block: false }),
            "Started.",
            call("write", { path: "lead.txt", content: "x" }),
            "Woken.",
            ...[brief("Second"), "Reloaded.", "Left behind.", brief("Third"), "Forked."],
          ],
          cheap: [
            { ...call("write", { path: "a.txt", content: "a" }), hold: leadIsIdle.promise },
            "One.",
            "Two.",
            "Three.",
          ],
        },
        { format },
      );
      chat.feed.subscribe((event) => event.type === "lead-end" && leadIsIdle.resolve());
      assert.equal(await converse(chat, "Begin"), "Woken.");
      assert.match(model.turns("strong").at(-1).latest, /editing files yourself/);

      writeFiles(test.root, { "AGENTS.md": "A new rule." });
      await test.reload();
      chat = await test.host.openChat(chat.id);
      assert.equal(await converse(chat, "Again"), "Reloaded.");
      await converse(chat, "A dead end");
      const fork = await test.host.forkChat(chat, chat.feed.state.turns.at(-1).id);
      assert.equal(await converse(fork, "Another way"), "Forked.");

      const [deadEnd] = model.turns("strong").slice(-3);
      assertEachExtendsTheLast(model.turns("strong").filter((request) => request !== deadEnd));
      assertEachExtendsTheLast(model.turns("cheap"));
    });
  }

  it("start under 9,000 characters, and a trivial handoff adds under 1,200", async () => {
    await converse(await start({ strong: [call("sidekick", { message: "Say hi" }), "Done."], cheap: ["Hi."] }), "Hi");
    const [first, second] = model.turns("strong").map(({ raw }) => raw.length);
    assert.ok(first < 9000, `${first} characters`);
    assert.ok(second - first < 1200, `${second - first} characters more`);
    assert.ok(model.turns("cheap")[0].raw.length < first);
  });

  it("start alike in every chat of a workspace", async () => {
    await converse(await start({ strong: ["One.", "Two."] }), "Hi");
    await converse(test.host.newChat(), "Hi");
    assertEachExtendsTheLast(model.turns("strong"));
  });

  it("grow by under 20,000 characters for a command of any length", async () => {
    const command = `node -e "for (let n = 0; n < 99999; n++) console.log(n % 9 ? n : 'error \\"' + n + '\\"')"`;
    await converse(await start({ strong: [call("bash", { command }), "Done."] }), "Run it");
    const [first, second] = model.turns("strong");
    assert.match(second.latest, /99998/);
    assert.ok(second.raw.length - first.raw.length < 20_000);
  });
});
