import assert from "node:assert/strict";
import { builtinProgram } from "../../src/acp/builtin/head-start.ts";
import { projectRoot } from "../support/process.ts";

describe("the built-in agent's command line", () => {
  it("has only flags that this Node lists as its own, since one that V8 has dropped would stop it", () => {
    const flags = builtinProgram(projectRoot).args.filter((arg) => arg.startsWith("-"));
    assert.deepEqual(
      flags.filter((flag) => !process.allowedNodeEnvironmentFlags.has(flag)),
      [],
    );
  });
});
