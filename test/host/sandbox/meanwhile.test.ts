import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Lookout } from "../../../src/workspace/guard/lookout.ts";
import { Survey } from "../../../src/workspace/guard/survey.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { untilExists } from "../pair.ts";
import { repository, sandboxes } from "./confined.ts";

const keptBy = (warning = "") => readFileSync(/ (\/\S+)\.$/.exec(warning)?.[1] ?? "", "utf8");
const inBackground = (script: string) => `(${script}) > /dev/null 2>&1 &`;

describe("while confined processes run", () => {
  const confined = sandboxes();

  it("a file that makes programs run is set aside when a job makes it, each time", async () => {
    const root = repository({});
    const { run, warnings } = await confined(root);
    const make = "mkdir -p /tmp/made; echo x > /tmp/made/tasks.json; cp -r /tmp/made .vscode";
    await run(inBackground(`${untilExists("go")}; ${make}; ${untilExists("again")}; ${make}; sleep 600`));
    for (const [count, name] of ["go", "again"].entries()) {
      writeFiles(root, { [name]: "" });
      await waitFor(() => warnings.length > count);
      assert.match(warnings[count], /^\.vscode can make programs run/);
      assert.ok(!existsSync(join(root, ".vscode")));
    }
  });

  it("a deeper one is set aside when the job ends", async () => {
    const root = repository({ "app/a.js": "" });
    const { run, warnings } = await confined(root);
    await run(inBackground(`${untilExists("go")}; echo x > app/.mcp.json`));
    writeFiles(root, { go: "" });
    await waitFor(() => warnings.length > 0);
    assert.equal(keptBy(warnings[0]), "x\n");
  });

  it("one at the top goes before its command returns, and a test's fixture stays until then", async () => {
    const root = repository({ "fixture/a.js": "" });
    const { run } = await confined(root);
    const { output, blocked } = await run(
      "echo kept > fixture/.npmrc; echo x > .mcp.json; while [ -e .mcp.json ]; do sleep 0.02; done; cat fixture/.npmrc; rm fixture/.npmrc",
    );
    assert.equal(output, "kept\n");
    assert.match(blocked?.explanation ?? "", /^It may not create \.mcp\.json/);
  });

  it("what a command made outside stays, and excuses no later one", async () => {
    const root = repository({});
    const { sandbox, run } = await confined(root);
    await run(inBackground("sleep 600"));
    const outside = await sandbox.runOutside({ command: "true", args: [], env: {} });
    writeFiles(root, { ".npmrc": "" });
    await outside.finish("", false);
    await run("echo x > .mcp.json; while [ -e .mcp.json ]; do sleep 0.02; done");
    assert.ok(existsSync(join(root, ".npmrc")));
  });

  it("a link that was put back is not taken for a new one", async () => {
    const root = repository({ "editor/tasks.json": "{}" });
    symlinkSync("editor", join(root, ".vscode"));
    const { run, warnings } = await confined(root);
    await run(`rm .vscode; ${inBackground("sleep 600")}`);
    await run("true");
    assert.deepEqual([readlinkSync(join(root, ".vscode")), warnings], ["editor", []]);
  });

  for (const harm of ["rm notes.txt", "echo other > notes.txt"]) {
    it(`a save in the editor survives "${harm}"`, async () => {
      const root = repository({ "notes.txt": "old" });
      const { run, workspace, warnings } = await confined(root);
      const running = run(`touch started; ${untilExists("go")}; ${harm}`);
      await waitFor(() => existsSync(join(root, "started")));
      writeFiles(root, { "notes.txt": "typed", "untouched.txt": "typed" });
      for (const name of ["notes.txt", "untouched.txt"]) workspace.userSaved(name);
      writeFiles(root, { go: "" });
      await running;
      assert.deepEqual(warnings.map(keptBy), ["typed"]);
    });
  }

  it("what another program makes while they write nothing is the user's", async () => {
    const root = repository({ "notes.txt": "old" });
    const { workspace } = await confined(root);
    const survey = new Survey(workspace);
    const told: string[] = [];
    let [mark, samples] = ["idle", 0];
    const lookout = new Lookout({
      ...{ workspace, survey, asideDir: tempDir(), writerOf: () => undefined, isBusy: () => mark !== "idle" },
      activity: () => ({ written: mark, stored: mark, samples: samples++ }),
      onSetAside: ({ path }) => told.push(path),
      onRescued: ({ movedTo }) => told.push(readFileSync(movedTo, "utf8")),
    });
    const watched = lookout.begin(await survey.findings(), []);
    mark = "waiting";
    await waitFor(() => samples >= 3);
    writeFiles(root, { ".vscode/settings.json": "{}", "notes.txt": "typed" });
    await waitFor(() => lookout.isUsers(join(root, "notes.txt")));
    mark = "idle";
    writeFiles(root, { "notes.txt": "the command's" });
    await watched.end([join(root, ".vscode")], new Map());
    await lookout.close().then(() => survey.close());
    assert.deepEqual(told, ["typed"]);
  });

  it("a save from another editor survives a job that had been waiting", async () => {
    const root = repository({ "notes.txt": "old" });
    execFileSync("mkfifo", [join(root, "go")]);
    const { run, warnings } = await confined(root);
    await run(inBackground("while read -r _ < go; do rm -f notes.txt; done"));
    // Nothing tells when a look has seen the save, so it is made again until one has.
    for (let ms = 500; warnings.length === 0; ms *= 1.5) {
      const pause = () => new Promise((resolve) => setTimeout(resolve, ms));
      await pause();
      writeFiles(root, { "notes.txt": "typed" });
      await pause();
      writeFiles(root, { go: "\n" });
      await pause();
    }
    assert.equal(keptBy(warnings[0]), "typed");
  });
});
