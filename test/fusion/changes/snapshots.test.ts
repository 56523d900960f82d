import assert from "node:assert/strict";
import { noticesOf } from "../../support/host.ts";
import { settle, World } from "../world.ts";

const allowAll = { permissions: { judge: async () => ({ type: "allow" }) as const, remember: async () => {} } };

describe("the snapshot before a turn", () => {
  it("holds back the built-in agent's first write, but not its prompt or its reads", async () => {
    const world = new World({}, allowAll);
    world.snapshotMs = 1000;
    await world.start();
    const allowed: string[] = [];
    for (const kind of ["edit", "execute", "other", "read"] as const) {
      const request = { id: kind, title: kind, kind, locations: [] };
      void world.lead.permit(request).then(() => allowed.push(kind));
    }
    await world.clock.advance(999);
    assert.deepEqual(allowed, ["read"]);
    await world.clock.advance(1);
    assert.deepEqual(allowed, ["read", "edit", "execute", "other"]);
  });

  it("holds back an outside agent's prompt", async () => {
    const world = new World({ "lead.agent": "outside" });
    world.snapshotMs = 1000;
    await world.start();
    await world.clock.advance(999);
    assert.equal(world.lead.prompts.length, 0);
    await world.clock.advance(1);
    assert.equal(world.lead.prompts.length, 1);
  });

  it("fails in plain sight, once, and the chat goes on", async () => {
    const world = new World({ "lead.agent": "outside" });
    world.ports.files.snapshot = () => Promise.reject(new Error("The disk is full."));
    for (const text of ["One", "Two"]) {
      await world.start(text);
      const { reply } = await world.dispatch("Work");
      world.sidekick.finish();
      assert.match(await reply, /file changes are unknown: The disk is full/);
      world.lead.finish();
      await settle();
    }
    assert.deepEqual(noticesOf(world.chat), ["File changes cannot be reviewed or restored: The disk is full."]);
  });
});
