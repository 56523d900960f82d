import assert from "node:assert/strict";
import { formatClock, revealHidden, withoutColours } from "../../src/webview/format.ts";

describe("Text on the page", () => {
  it("spells out what could disguise a command", () => {
    assert.equal(revealHidden("echo a\r\u202eb\n\t猫"), "echo a\\u{d}\\u{202e}b\n\t猫");
  });

  it("drops colour codes from output, and nothing else", () => {
    assert.equal(withoutColours("\u001b[1;31mred\u001b[0m\n[1m]"), "red\n[1m]");
  });

  it("writes times as a stopwatch does", () => {
    assert.deepEqual([-5, 7000, 900_000, 3_723_000].map(formatClock), ["0:00", "0:07", "15:00", "1:02:03"]);
  });
});
