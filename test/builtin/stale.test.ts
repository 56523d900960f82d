import assert from "node:assert/strict";
import { converse, TestHost } from "../support/host.ts";
import { call, type ModelServer, PRICES, scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { writeFiles } from "../support/temp.ts";

/** About 250 tokens for each unit of `size`. */
const textOf = (name, size) => `Inside ${name}\n${`${"word ".repeat(19)}word\n`.repeat(size * 10)}`;
const reads = (...names) => names.map((name) => call("read", { path: name }));
const brief = (message) => call("sidekick", { message });
const FILES = { a: textOf("a", 45), b: textOf("b", 45), recent: textOf("recent", 10), small: textOf("small", 40) };
const ALWAYS_COLD = { cacheSeconds: 0.0001 };

describe("the steps of finished work", () => {
  let model: ModelServer;
  let test: TestHost;

  async function start(script, options = {}) {
    model = await startModelServer(steps(script));
    test = new TestHost({ ...scriptedConfig(model.url, options), permissions: "all" });
    writeFiles(test.root, FILES);
    return test.host.newChat();
  }
  const last = (name) => model.turns(name).at(-1).text;
  afterEach(async () => {
    await test.close();
    await model.close();
    assert.deepEqual(model.errors, []);
  });

  it("make way once they are large, while briefs, reports and the latest steps stay, and all can be read", async () => {
    const search = ({ text }) => call("grep", { pattern: "Inside a", path: /fusion:\/\/\w+\.log/.exec(text)[0] });
    const chat = await start({
      strong: [brief("First brief"), brief("Second brief"), "Done.", brief("Third brief"), "Done again."],
      cheap: [...reads("a", "b", "recent"), "First report", "Second report", search, "Third report"],
    });
    await converse(chat, "Begin");
    const second = model.turns("cheap").at(-1);
    assert.match(model.turns("cheap").at(-2).text, /Inside a.*Inside b.*Inside recent/s);
    assert.match(
      second.text,
      /First brief.*moved to fusion:.* read: a, b\..*Inside recent.*First report.*Second brief/s,
    );
    assert.doesNotMatch(second.text, /Inside [ab]/);

    await test.reload();
    await converse(await test.host.openChat(chat.id), "Go on");
    assert.ok(last("cheap").startsWith(second.text));
    assert.match(model.turns("cheap").at(-1).latest, /Inside a/);
  });

  it("stay while they are small and the cache is warm", async () => {
    const chat = await start({ strong: [...reads("small", "recent"), "One.", "Two."] });
    await converse(chat, "First");
    await converse(chat, "Second");
    assert.match(last("strong"), /Inside small/);
  });

  it("stay when rewriting the rest would cost more than reading them", async () => {
    const chat = await start({ strong: [...reads("a", "b", "recent"), "One.", "Two."] });
    await converse(chat, textOf("the request", 150));
    await converse(chat, "Second");
    assert.match(last("strong"), /Inside a/);
  });

  it("go all the same when that brings the context below the size at which the price rises", async () => {
    const dearer = { inputTokensAbove: 50_000, input: 25, output: 125, cacheRead: 2.5, cacheWrite: 31.25 };
    const strong = { cost: { ...PRICES.strong, tiers: [dearer] } };
    const chat = await start({ strong: [...reads("a", "b", "recent"), "One.", "Two."] }, { strong });
    await converse(chat, textOf("the request", 150));
    await converse(chat, "Second");
    assert.doesNotMatch(last("strong"), /Inside a/);
  });

  it("go sooner when the cache is cold, but never those of the work in hand", async () => {
    const chat = await start(
      { strong: [...reads("small", "recent"), "One.", ...reads("a", "b"), "Two."] },
      { strong: ALWAYS_COLD },
    );
    await converse(chat, "First");
    await converse(chat, "Second");
    assert.doesNotMatch(last("strong"), /Inside small/);
    assert.match(last("strong"), /First.*Inside recent.*One\..*Second.*Inside a.*Inside b/s);
  });

  it("include an old report's diff, and not its evidence or its words", async () => {
    const chat = await start(
      {
        strong: [brief("Write it"), ...reads("small"), "One.", "Two."],
        cheap: [call("write", { path: "new", content: textOf("$& new", 5) }), "Wrote $& it."],
      },
      { strong: ALWAYS_COLD },
    );
    await converse(chat, "First");
    assert.match(last("strong"), /\+Inside \$& new/);
    await converse(chat, "Second");
    assert.match(last("strong"), /Write it.*changed new.*The diff was moved to fusion:.*Wrote \$& it\./s);
    assert.doesNotMatch(last("strong"), /Inside \$& new/);
  });
});
