import assert from "node:assert/strict";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser } from "../support/cli.ts";
import { converse, TestHost } from "../support/host.ts";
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
});
