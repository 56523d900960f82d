import assert from "node:assert/strict";
import { World } from "../world.ts";

describe("a brief of the user's with a receipt", () => {
  it("is refused if a stop turns it back, and confirmed once it has started a handoff", async () => {
    const { chat, state } = new World();
    const assign = () => new Promise<void>((resolve, reject) => chat.assign("Mend it", [], { resolve, reject }));
    await Promise.all([assert.rejects(assign(), /stopped before/), chat.stop()]);
    assert.equal(state.handoffs.length, 0);
    await assign();
    assert.equal(state.handoff.brief, "Mend it");
  });
});
