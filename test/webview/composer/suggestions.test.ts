import assert from "node:assert/strict";
import { commandSuggestions } from "../../../src/webview/composer/suggestions.ts";

describe("Suggestions", () => {
  it("complete a command only at the start of a message", () => {
    const offered = (typed) => commandSuggestions(typed, [{ name: "stop", description: "" }]).map(({ text }) => text);
    assert.deepEqual(offered("/sto"), ["/stop"]);
    assert.deepEqual(offered("/tools r"), ["readonly"]);
    assert.deepEqual(offered("/tools readonly "), []);
    assert.deepEqual(offered("see /sto"), []);
  });
});
