import assert from "node:assert/strict";
import { rank } from "../../../src/editor/view/rank.ts";

describe("Suggested files", () => {
  it("are ranked by name, then by path, then by scattered letters", () => {
    const labels = ["cherry/hat.ts", "chat/index.ts", "src/my-chat.ts", "src/deep/Chat.ts", "src/chat.ts", "none.md"];
    const ranked = rank(
      "chat",
      labels.map((label) => ({ label })),
      10,
    ).map(({ label }) => label);
    assert.deepEqual(ranked, ["src/chat.ts", "src/deep/Chat.ts", "src/my-chat.ts", "chat/index.ts", "cherry/hat.ts"]);
  });
});
