import assert from "node:assert/strict";
import { CommandOutput } from "../../../src/system/process/output.ts";
import { lastFrame } from "../../../src/system/process/screen.ts";

describe("a command's output", () => {
  const frames = {
    "a carriage return": ["get\n 1%\r 50%\r100%\ndone\n", "get\n100%\ndone\n"],
    "a carriage return after each frame": ["1%\r2%\r", "2%"],
    "Windows line ends": ["a\r\nb\r\r\nc", "a\nb\nc"],
    "the first column": ["\x1b[32m1/2\x1b[0m\x1b[2K\x1b[1G2/2\n", "2/2\n"],
    "lines drawn again": ["top\na 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2Kb 2\n", "top\na 2\nb 2\n"],
    "lines erased one by one": [
      "top\na 1\nb 1\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Ga 2\nb 2\n",
      "top\na 2\nb 2\n",
    ],
    backspaces: ["wait |\b/\b-\bok", "wait ok"],
  };
  for (const [name, [printed, shown]] of Object.entries(frames))
    it(`keeps the last frame after ${name}`, () => assert.equal(lastFrame(printed), shown));

  it("is read from any place on, past what is kept too", () => {
    const output = new CommandOutput();
    for (let n = 0; n < 13; n++) output.add("x".repeat(1_000_000));
    const seen = output.length;
    output.add("new");
    assert.deepEqual([output.text(seen), output.text(output.length)], ["new", ""]);
    assert.match(output.text(5_000_000), /^\n\[4000003 characters were not kept\]\nx/);
  });
});
