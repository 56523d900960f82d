import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, globSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { installedExtensions, packagePath } from "../support/editor/package.ts";
import { projectRoot } from "../support/process.ts";
import { readFiles, tempDir } from "../support/temp.ts";

const slow = process.env.FUSION_SLOW ? it : it.skip;
const run = promisify(execFile);

describe("fusion.vsix", function () {
  this.timeout(600_000);
  let files: Record<string, string>;

  before(async () => {
    files = readFiles(globSync(join(await installedExtensions(), "fusion.*"))[0]);
  });

  it("is under 10 MB", async () => {
    assert.ok(statSync(await packagePath()).size < 10_000_000);
  });

  it("installs a ripgrep that runs", async () => {
    const [program] = globSync(join(await installedExtensions(), "fusion.*/dist/ripgrep/*/rg"));
    assert.match((await run(program, ["--version"])).stdout, /^ripgrep \d/);
  });

  it("holds only what runs, and its pages", () => {
    const expected = [
      /^(package\.json|\.vsixmanifest|LICENSE\.txt|readme\.md|changelog\.md|dist\/ThirdPartyNotices\.txt)$/i,
      /^dist\/(?!cli)[^.]+(\.[\w-]+)*\.(c?js|css|ttf|wasm)$/,
      /^dist\/ripgrep\/(default-ignore|\w+-\w+\/rg(\.exe)?)$/,
      /^dist\/koffi\/win32-\w+\/koffi\.node$/,
      /^media\/icons\/(fusion\.(svg|png)|tab(-\w+)?\.svg)$/,
      /^resources\/.+\.(md|json)$/,
    ];
    assert.deepEqual(
      Object.keys(files).filter((name) => !expected.some((pattern) => pattern.test(name))),
      [],
    );
  });

  it("gives the licence of what is bundled, and of nothing else", () => {
    const notices = files["dist/ThirdPartyNotices.txt"];
    for (const name of ["zod", "preact", "@vscode/codicons", "ripgrep", "@earendil-works/pi-ai"]) {
      assert.match(notices, RegExp(`^${name} \\d`, "m"));
    }
    assert.doesNotMatch(notices, /^(mocha|esbuild|playwright-core) \d/m);
  });

  it("does not refer to the checkout", () => {
    assert.deepEqual(
      Object.keys(files).filter((name) => files[name].includes(`${projectRoot}/`)),
      [],
    );
  });

  slow("builds in a fresh clone, and does the main job with that clone gone", async () => {
    const clone = tempDir();
    await run("git", ["clone", "--quiet", projectRoot, clone]);
    await run("npm", ["run", "package"], { cwd: clone });
    const vsix = join(tempDir(), "fusion.vsix");
    cpSync(join(clone, "fusion.vsix"), vsix);
    rmSync(clone, { recursive: true });
    const mocha = ["mocha", "--exit", "--fail-zero", "--fgrep", "built-in pair", "test/editor/main-job.browser.ts"];
    await run("npx", mocha, { cwd: projectRoot, env: { ...process.env, FUSION_VSIX: vsix, FUSION_INSTALLED: "" } });
  });
});
