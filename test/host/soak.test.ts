import assert from "node:assert/strict";
import { processTree } from "../support/process.ts";
import { waitFor } from "../support/wait.ts";
import { closePairs } from "./pair.ts";
import { startSoak } from "./soak.ts";

describe("a long chat", () => {
  afterEach(closePairs);

  it("holds no more processes after many stops and crashes than after its first handoff", async () => {
    const { handOff, state } = await startSoak();
    await handOff("completed");
    const { length } = processTree(process.pid);
    for (let round = 0; round < 4; round++) {
      for (const fate of ["stopped", "completed", "failed", "completed"] as const) await handOff(fate);
    }
    await waitFor(() => processTree(process.pid).length <= length, "the processes of crashed agents to go");
    assert.deepEqual([state.handoffs.length, state.unread], [17, []]);
  });
});
