import assert from "node:assert/strict";
import { submit } from "../../../src/fusion/pair/commands.ts";
import { noticesOf } from "../../support/host.ts";
import { World } from "../world.ts";

describe("the defaults, when an old chat has another sidekick", () => {
  const DEFAULTS = { "sidekick.agent": "builtin", "sidekick.model": "a/cheap" };

  async function oldChat() {
    const world = new World({ "sidekick.agent": "outside", "sidekick.model": "mini" });
    await world.start();
    world.lead.finish();
    await world.chat.idle();
    Object.assign(world.defaults, DEFAULTS);
    return world;
  }

  it("do not get that agent's model", async () => {
    const world = await oldChat();
    await submit(world.chat, { text: "/model nano" });
    assert.deepEqual([world.chat.settings["sidekick.model"], world.defaults], ["nano", DEFAULTS]);
    assert.match(noticesOf(world.chat).join(), /not saved as the default: New chats have another sidekick, builtin/);
  });

  it("get that agent only together with its model", async () => {
    const world = await oldChat();
    await world.chat.change("sidekick.agent", "outside");
    assert.deepEqual([world.defaults["sidekick.agent"], world.defaults["sidekick.model"]], ["outside", "mini"]);
  });

  it("keep their model when the chat moves to their agent", async () => {
    const world = await oldChat();
    await world.chat.change("sidekick.agent", "builtin");
    assert.deepEqual(world.defaults, DEFAULTS);
  });

  it("do not get tools that their agent cannot be held to", async () => {
    const world = new World();
    await world.start();
    world.defaults["sidekick.agent"] = "outside";
    await submit(world.chat, { text: "/tools readonly" });
    assert.deepEqual(
      [world.chat.settings["sidekick.tools"], world.defaults["sidekick.tools"]],
      ["readonly", undefined],
    );
  });

  it("do not give their model to a new chat that has an agent of its own", async () => {
    const world = new World();
    await world.chat.change("sidekick.agent", "outside", { only: true });
    world.defaults["sidekick.model"] = "a/cheap";
    world.chat.followDefaults();
    assert.equal(world.chat.settings["sidekick.model"], null);
  });
});
