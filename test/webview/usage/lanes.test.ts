import assert from "node:assert/strict";
import { layOut } from "../../../src/webview/usage/lanes.ts";

describe("The timeline", () => {
  it("keeps overlaps, and leaves out the time in which nobody worked", () => {
    const spans = { lead: [{ start: 100, end: 110 }, { start: 9000 }], sidekick: [{ start: 105, end: 130 }] };
    assert.deepEqual(layOut(spans, 9005), {
      totalMs: 35,
      bars: {
        lead: [
          { from: 0, to: 10 },
          { from: 30, to: 35 },
        ],
        sidekick: [{ from: 5, to: 30 }],
      },
    });
  });
});
