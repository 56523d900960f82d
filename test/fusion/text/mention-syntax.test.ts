import assert from "node:assert/strict";
import { mentionsIn } from "../../../src/fusion/text/mention-syntax.ts";

describe("Mentions in a text", () => {
  const reads = (text, name) => mentionsIn(text).some((readings) => readings.includes(name));

  it("are found next to punctuation, with a line number, with spaces and with backslashes", () => {
    for (const text of ["@src/a.js", "(@src/a.js), then", "`@src/a.js:12`.", "@./src/a.js's", "x\n@src\\a.js?"])
      assert.ok(reads(text, "src/a.js"), text);
    assert.ok(reads("See @my notes.md, and more", "my notes.md"));
  });

  it("are not found in an address or a path", () => {
    assert.deepEqual(mentionsIn("me@src, node_modules/@types and a lone @ sign"), []);
  });
});
