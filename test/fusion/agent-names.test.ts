import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROFILES } from "../../src/acp/outside/profiles.ts";
import { projectRoot } from "../support/process.ts";

describe("the core", () => {
  it("names an agent only as the default of a setting", () => {
    const name = new RegExp(`"(${["builtin", ...PROFILES.keys()].join("|")})"`);
    const core = join(projectRoot, "src", "fusion");
    const naming = globSync("**/*.ts", { cwd: core }).filter((file) =>
      name.test(readFileSync(join(core, file), "utf8")),
    );
    assert.deepEqual(naming, [join("model", "settings.ts")]);
  });
});
