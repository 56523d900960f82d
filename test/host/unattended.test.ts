import assert from "node:assert/strict";
import { runLongJob } from "../support/long-job.ts";
import { pathWithoutSandbox } from "../support/process.ts";
import { itOnPosix } from "../workspace/project.ts";

describe("a job of 200 commands without a sandbox", function () {
  this.timeout(600_000);

  itOnPosix("asks at most 30 times, when each offered rule is accepted", async () => {
    const asked = (await runLongJob({}, { PATH: pathWithoutSandbox() })).map(({ command }) => command);
    assert.ok(asked.length <= 30, `It asked ${asked.length} times:\n${asked.join("\n")}`);
  });
});
