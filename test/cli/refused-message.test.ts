import assert from "node:assert/strict";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser } from "../support/cli.ts";
import { converse, noticesOf, TestHost } from "../support/host.ts";
import { scriptedConfig, scriptedSettings, startModelServer } from "../support/model/server.ts";

const image = { type: "image", label: "a.png", mimeType: "image/png", base64: "AAAA" };
const refusing = (status) => (request) =>
  request.text.includes("POISON") ? { fault: { kind: "status", status, message: "Not that." } } : "Hi.";

describe("a message that is refused", () => {
  const opened = [];
  const keep = (closable) => opened.push(closable) && closable;
  afterEach(() => Promise.all(opened.splice(0).map((each) => each.close())));

  it("does not ride with the next one, in a later run either", async () => {
    const model = keep(await startModelServer(refusing(400)));
    const user = new CliUser(scriptedSettings(model.url));
    const refused = await user.run("run", "POISON");
    assert.equal(refused.code, 1);
    assert.match(refused.stderr, /Not that.*was not sent/);
    assert.equal((await user.run("run", "--continue", "just say hi")).stdout.trim(), "Hi.");
  });

  it("is kept when the key is at fault", async () => {
    const model = keep(await startModelServer(refusing(401)));
    const chat = keep(new TestHost(scriptedConfig(model.url))).host.newChat();
    await converse(chat, "POISON");
    assert.equal(chat.feed.state.unheard.length, 1);
  });

  it("costs no request when it cannot fit, or holds an image for a model that takes none", async () => {
    const model = keep(await startModelServer(() => "Hi."));
    const config = scriptedConfig(model.url, { strong: { contextWindow: 20_000, images: false } });
    const chat = keep(new TestHost(config)).host.newChat();
    for (const attachment of [image, { type: "text", label: "log", text: "POISON ".repeat(20_000) }]) {
      chat.send({ text: "POISON", attachments: [attachment] });
      await chat.idle();
    }
    assert.equal(model.requests.length, 0);
    assert.match(JSON.stringify(chat.feed.state.entries), /takes no images.*too long for scripted.strong/);
    assert.equal(await converse(chat, "just say hi"), "Hi.");
    assert.doesNotMatch(model.requests[0].text, /POISON/);
  });

  it("does not hold up an outside lead", async () => {
    const turns = (turn) => (turn.text.includes("POISON") ? Promise.reject({ message: "Prompt is too long" }) : "Hi.");
    const lead = scriptedAgent({ turns });
    const chat = keep(
      new TestHost({ "lead.agent": "mine", agents: { mine: lead.config }, enabled: false }),
    ).host.newChat();
    await converse(chat, "POISON");
    assert.equal(await converse(chat, "just say hi"), "Hi.");
  });

  it("leaves the session of an outside lead that has kept it and told of the refusal as text", async () => {
    const turns = async (turn) => {
      globalThis.isPoisoned ||= turn.text.includes("POISON");
      if (!globalThis.isPoisoned) return "Hi.";
      await turn.say("API Error: 400 No.");
      throw { message: "API Error: 400 No." };
    };
    const lead = scriptedAgent({ turns });
    const chat = keep(
      new TestHost({ "lead.agent": "mine", agents: { mine: lead.config }, enabled: false }),
    ).host.newChat();
    await converse(chat, "hello");
    await converse(chat, "POISON");
    assert.equal(chat.feed.state.turns[1].unsent, true);
    assert.equal(await converse(chat, "just say hi"), "Hi.");
  });

  for (const way of ["assign", "send"]) {
    it(`is given back by the sidekick, and wakes no lead (${way})`, async () => {
      const model = keep(await startModelServer(() => "Hi."));
      const config = scriptedConfig(model.url, { strong: { contextWindow: 20_000 }, cheap: { images: false } });
      const chat = keep(new TestHost({ ...config, strategy: "sidekick-first" })).host.newChat();
      const text = "A long log. ".repeat(20_000);
      if (way === "assign") chat.assign(text, [image]);
      else chat.send({ text, attachments: [image] });
      await chat.idle();
      assert.deepEqual([chat.feed.state.turns[0].unsent, model.requests.length], [true, 0]);
      assert.ok(chat.feed.events.some((event) => event.type === "withdrawn" && event.refused));
      chat.send({ text: "just say hi", toLead: true });
      await chat.idle();
      assert.deepEqual(chat.feed.state.outcome, { type: "done" });
    });
  }
});

describe("a transcript that is larger than the window", () => {
  for (const role of ["lead", "sidekick"]) {
    it(`is cut to its end, leaving the ${role} room to work`, async () => {
      const model = await startModelServer(() => "Hi.");
      const outside = scriptedAgent({ turns: () => `${"Many words. ".repeat(12_000)}THE-END` });
      const small = { contextWindow: 32_000 };
      const config = scriptedConfig(model.url, { strong: small, cheap: small });
      const mine = { agents: { mine: outside.config }, [`${role}.agent`]: "mine", [`${role}.model`]: null };
      const test = new TestHost({ ...config, ...mine, strategy: role === "lead" ? "lead" : "sidekick-first" });
      try {
        const chat = test.host.newChat();
        await converse(chat, "Talk.");
        await chat.change(`${role}.agent`, "builtin");
        await chat.change(`${role}.model`, config[`${role}.model`]);
        await converse(chat, "just say hi");
        assert.equal(model.requests.length, 1);
        assert.match(model.requests[0].text, /start is cut off.*THE-END.*just say hi/s);
        assert.ok(model.requests[0].text.length < 80_000);
        assert.equal(noticesOf(chat).filter((text) => text.includes("from the transcript, without")).length, 1);
      } finally {
        await Promise.all([test.close(), model.close()]);
      }
    });
  }
});
