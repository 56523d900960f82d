import assert from "node:assert/strict";
import { describeTerminals } from "../../../src/editor/view/terminal-text.ts";
import { Masks } from "../../../src/fusion/text/masks.ts";
import { Tail } from "../../../src/system/process/tail.ts";

const masks = new Masks();
masks.add("TOKEN", "tok-1a2b3c4d");

function run(command, text, end) {
  const output = new Tail(100_000);
  output.add(text);
  return { terminal: "bash", command, output, end };
}

describe("@terminal", () => {
  it("gives each command with its last frame and its ending, without escapes or secrets", () => {
    const marks = "\x1b]633;C\x07\x1b]0;me@here: ~/my work\x07\x1b]8;;http://a.test/\x1b\\";
    const runs = [
      run("login tok-1a2b3c4d", `${marks}10%\r100%\r\n\x1b[31mtok-1a2b\x1b[0m3c4d\r\n`, { exitCode: 3 }),
      run("", "^C", {}),
      run("serve", "Listening\r\n"),
    ];
    assert.equal(
      describeTerminals(runs, undefined, masks),
      "$ login [masked secret TOKEN]\n100%\n[masked secret TOKEN]\n[exit code 3; terminal bash]\n\n" +
        "$ serve\nListening\n[still running; terminal bash]",
    );
  });

  it("keeps the failure and the end of long output", () => {
    const noise = "a passing line\n".repeat(3000);
    const output = `${noise.repeat(3)}error: it broke\n${noise}Done`;
    const text = describeTerminals([run("test", output, {})], undefined, masks);
    assert.ok(text.length < 11_000);
    assert.match(text, /^\$ test\n…\n.*error: it broke.*Done\n\[exit code unknown/s);
  });

  it("says why it has nothing", () => {
    assert.match(describeTerminals([], undefined, masks), /^No command has run/);
    assert.match(describeTerminals([], "sh", masks), /^The terminal sh has no shell integration/);
  });
});
