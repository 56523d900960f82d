import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { projectRoot } from "../../support/process.ts";

describe("the sandbox library", () => {
  it("still has each inner part that Fusion uses", async () => {
    const parts = Object.entries(await import("../../../src/system/sandbox/library.ts"));
    assert.ok(parts.length > 0);
    for (const [name, part] of parts) assert.equal(typeof part, "function", name);
  });

  it("is imported by one file", () => {
    const importers = globSync(join(projectRoot, "src/**/*.ts")).filter((file) =>
      readFileSync(file, "utf8").includes("@anthropic-ai/sandbox-runtime"),
    );
    assert.deepEqual(importers, [join(projectRoot, "src/system/sandbox/library.ts")]);
  });
});
