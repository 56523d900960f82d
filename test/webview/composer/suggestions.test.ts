import assert from "node:assert/strict";
import { commandSuggestions, withoutMention } from "../../../src/webview/composer/suggestions.ts";

describe("Suggestions", () => {
  it("complete a command only at the start of a message", () => {
    const offered = (typed) => commandSuggestions(typed, [{ name: "stop", description: "" }]).map(({ text }) => text);
    assert.deepEqual(offered("/sto"), ["/stop"]);
    assert.deepEqual(offered("/tools r"), ["readonly"]);
    assert.deepEqual(offered("/tools readonly "), []);
    assert.deepEqual(offered("see /sto"), []);
  });
});

describe("Mentions", () => {
  it("lose their @ when their attachment is removed, and others keep theirs", () => {
    const item = { type: "file", label: "a.js", path: "/a.js" };
    assert.equal(withoutMention("@a.js, @a.json, @a.js.map or @a.js.", item), "a.js, @a.json, @a.js.map or a.js.");
  });
});
