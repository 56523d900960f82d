import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { spawnSync } from "cross-spawn";
import manifest from "../../package.json" with { type: "json" };
import { programFile, ripgrepPath, THIS_PLATFORM } from "../../src/system/search/ripgrep.ts";
import { ANSWER, assertMended, brokenPackage, mainJobScript, TASK } from "../support/main-job.ts";
import { scriptedSettings, startModelServer } from "../support/model/server.ts";
import { cleanEnv, projectRoot } from "../support/process.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";

const slow = process.env.FUSION_SLOW ? it : it.skip;

function run(command: string, args: string[], cwd: string): string {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, encoding: "utf8" });
  assert.equal(status, 0, `${command} ${args.join(" ")}\n${stderr}`);
  return stdout;
}

function install(spec: string): string {
  const folder = tempDir({ "package.json": "{}" });
  run("npm", ["install", "--no-audit", "--no-fund", spec], folder);
  return folder;
}

function clone(): string {
  const folder = tempDir();
  run("git", ["clone", "--quiet", projectRoot, "."], folder);
  return folder;
}

async function assertDoesMainJob(installed: string): Promise<void> {
  assert.match(run(join(installed, "node_modules/.bin/fusion"), ["--version"], installed), RegExp(manifest.version));
  const model = await startModelServer(mainJobScript());
  try {
    const cwd = brokenPackage();
    const own = tempDir({
      "config.json": JSON.stringify({ ...scriptedSettings(model.url), "fusion.permissions": "all" }),
    });
    const cli = join(installed, "node_modules/fusion/dist/cli.js");
    const args = [cli, "run", "--json", "--config", join(own, "config.json"), "--state", own, TASK];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd, env: cleanEnv() });
    assert.equal(JSON.parse(stdout).answer, ANSWER);
    assertMended(cwd, model);
  } finally {
    await model.close();
  }
}

describe("The command line's package", function () {
  this.timeout(600_000);

  it("holds only what runs, and does the main job when installed from npm pack's file", async () => {
    // Packed from a copy without scripts, since `prepare` would rebuild dist/ under the other tests.
    const copy = tempDir();
    for (const name of [".npmignore", "LICENSE", "dist", "resources", "scripts"]) {
      cpSync(join(projectRoot, name), join(copy, name), { recursive: true });
    }
    writeFiles(copy, { "package.json": JSON.stringify({ ...manifest, scripts: {} }) });
    const installed = install(join(copy, run("npm", ["pack", "--silent"], copy).trim()));

    const files = Object.keys(readFiles(join(installed, "node_modules/fusion")));
    const expected = /^(package\.json|LICENSE|resources\/prompts\/.*|dist\/(?!extension|webview).*)$/;
    assert.deepEqual(
      files.filter((file) => !expected.test(file)),
      [],
    );
    assert.ok(files.includes("dist/ThirdPartyNotices.txt"));
    await assertDoesMainJob(installed);

    const home = join(installed, "node_modules/fusion");
    assert.match(run(join(home, "dist", programFile(THIS_PLATFORM)), ["--version"], installed), /^ripgrep \d/);
    // As in a package that was made on another platform.
    rmSync(join(home, "dist", programFile(THIS_PLATFORM)));
    assert.match(run(ripgrepPath(home), ["--version"], installed), /^ripgrep \d/);
  });

  slow("does the main job when installed from a git URL", async () => {
    const source = clone();
    const installed = install(`git+${pathToFileURL(source)}`);
    rmSync(source, { recursive: true });
    await assertDoesMainJob(installed);
  });
});

describe("The lock file", () => {
  it("names no registry, so that each user's own is used", () => {
    assert.doesNotMatch(readFileSync(join(projectRoot, "package-lock.json"), "utf8"), /"resolved":/);
  });
});
