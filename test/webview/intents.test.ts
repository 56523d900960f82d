import assert from "node:assert/strict";
import { envelopeSchema } from "../../src/webview/intents.ts";

describe("Intents", () => {
  it("run only the commands that the view has buttons for", () => {
    const accepts = (name) => envelopeSchema.safeParse({ intent: { type: "command", name } }).success;
    assert.deepEqual(["review", "openInTerminal", "workbench.action.quit"].map(accepts), [true, false, false]);
  });
});
