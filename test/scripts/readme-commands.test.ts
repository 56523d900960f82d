import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { provideNpm } from "../../scripts/provision.js";
import { freshCheckout } from "../support/checkout.ts";
import { pathWith } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";

/** Node 22 comes with the first, and Node 24 with the second. */
const NPM_VERSIONS = ["10.9.4", "11.19.1"];

describe("The README's commands, in a fresh clone", function () {
  this.timeout(900_000);

  for (const version of NPM_VERSIONS) {
    it(`install, build, package, start and test with npm ${version}`, async () => {
      const [cwd, npm] = [freshCheckout(), provideNpm(version)];
      // This stands in for the editor, in which the browser tests run the same package.
      const bin = tempDir({ code: '#!/bin/sh\necho "$@" >> "$0.log"', "code.cmd": '@echo %* >> "%~dp0code.log"' });
      chmodSync(join(bin, "code"), 0o755);
      const inherited = Object.entries(process.env).filter(([name]) => !/^(FUSION_|PATH$)/i.test(name));
      const env = { ...Object.fromEntries(inherited), PATH: pathWith(bin), npm_config_prefer_offline: "true" };
      const run = (...args) => promisify(execFile)(process.execPath, [npm, ...args], { cwd, env });

      const started = await run("start");
      assert.ok(started.stderr.includes(`${npm} ci `), started.stderr);
      assert.ok(existsSync(join(cwd, "fusion.vsix")));
      assert.match(readFileSync(join(bin, "code.log"), "utf8"), /--install-extension.*fusion\.vsix.*--new-window/s);

      const tested = await run("test", "--", "test/scripts/lock-file.test.ts");
      assert.match(tested.stdout, /^[1-9]\d* passed, 0 failed$/m);
    });
  }
});
