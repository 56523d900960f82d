import assert from "node:assert/strict";
import { foldAll } from "../../../src/fusion/model/fold.ts";
import { standingOf } from "../../../src/fusion/text/worktree.ts";

describe("The standing of a worktree", () => {
  it("names the later of an apply and a branch", () => {
    const noted = (more = {}) => ({ type: "worktree", worktree: { path: "/w", unapplied: false, ...more }, at: 0 });
    const applied = (isUndo: boolean) => ({ type: "applied", isUndo, changes: { files: [] }, at: 0 });
    const events = [noted(), applied(false), noted({ branch: "b" }), applied(false), applied(true)];
    assert.deepEqual(
      events.map((_, index) => standingOf(foldAll(events.slice(0, index + 1)))),
      ["no changes", "applied", "saved as b", "applied", "saved as b"],
    );
  });
});
