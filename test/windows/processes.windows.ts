import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tryLock } from "../../src/store/lock.ts";
import { CommandRunner } from "../../src/system/process/command.ts";
import { commandShell, inShell } from "../../src/system/process/shell.ts";
import { cleanEnv, isAlive, projectRoot, waitForExit } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { policyOf, run } from "../workspace/permissions/support.ts";
import { Project } from "../workspace/project.ts";
import { urlOf } from "./support.ts";

/** As `npm run dev &` does, it leaves a server behind whose parent and grandparent have ended. */
const LEAVES_A_SERVER = {
  "dev.cmd": "@node start.cjs\r\n",
  "start.cjs": `const server = require("child_process").spawn(process.execPath, ["-e", "setTimeout(() => {}, 60000)"], { detached: true, stdio: "ignore" });
    server.unref();
    require("fs").writeFileSync("pid", String(server.pid));`,
};
const DEV = { command: ".\\dev.cmd", args: [], env: {} };
const serverIn = (cwd: string) => waitFor(() => Number(readFileSync(join(cwd, "pid"), "utf8")));

describe("processes on Windows", () => {
  it("have ended when their runner has closed, though their shell ended long before", async () => {
    const [cwd, runner] = [tempDir(LEAVES_A_SERVER), new CommandRunner()];
    const command = runner.run(DEV, { home: projectRoot, cwd, env: cleanEnv() });
    assert.equal((await command.exited).exitCode, 0, command.output.text());
    const server = await serverIn(cwd);
    const listed = await command.processes();
    await runner.close();
    assert.deepEqual({ listed, alive: isAlive(server) }, { listed: [server], alive: false });
  });

  it("end when the host is killed, whose lock is then free at once", async () => {
    const [cwd, locked] = [tempDir(LEAVES_A_SERVER), tempDir()];
    const source = `import { CommandRunner } from ${urlOf("src/system/process/command.ts")};
      import { tryLock } from ${urlOf("src/store/lock.ts")};
      tryLock(${JSON.stringify(locked)});
      const surroundings = { home: ${JSON.stringify(projectRoot)}, cwd: process.cwd(), env: process.env };
      await new CommandRunner().run(${JSON.stringify(DEV)}, surroundings).exited;
      console.log("started");
      setTimeout(() => {}, 60000);`;
    const host = spawn(process.execPath, ["--input-type=module", "-e", source], { cwd, env: cleanEnv() });
    await once(host.stdout, "data");
    const server = await serverIn(cwd);
    assert.deepEqual([isAlive(server), tryLock(locked)], [true, undefined]);
    host.kill("SIGKILL");
    await waitForExit([host.pid, server]);
    tryLock(locked).release();
  });
});

describe("PowerShell as the shell", () => {
  before(function () {
    if (commandShell().language !== "powershell") this.skip();
  });

  const cases: [script: string, exitCode: number, output: RegExp][] = [
    [`$name = 'a "b" ü 日本'\nWrite-Output "$name" # a comment`, 0, /^a "b" ü 日本\s*$/],
    ["cmd /c exit 7", 7, /^$/],
    ["cmd /c exit 0; Get-Item missing.txt", 1, /Cannot find path/],
  ];
  for (const [script, exitCode, output] of cases) {
    it(`gives exit code ${exitCode} and the output of ${JSON.stringify(script)}`, async () => {
      const runner = new CommandRunner();
      const command = runner.run(inShell(script), { home: projectRoot, cwd: tempDir(), env: cleanEnv() });
      const exit = await command.exited.finally(() => runner.close());
      assert.match(command.output.text(), output);
      assert.equal(exit.exitCode, exitCode);
    });
  }

  it("has no command taken for read-only, or for covered by a prefix", async () => {
    const policy = policyOf(new Project({ "a.txt": "" }), "auto", undefined, { allow: ["npm test"] });
    await policy.asks(/PowerShell/, run("ls"), run("cat a.txt"), run("npm test"));
    await policy.remember(run("npm test"));
    await policy.gives("allow", ["npm test"]);
    await policy.gives("ask", ["npm test -- -u"]);
  });

  it("does not let a deny rule be passed in its own words", async () => {
    const policy = policyOf(new Project(), "all", undefined, { deny: ["git push"] });
    await policy.gives("deny", ["git push"]);
    await policy.gives("ask", ["Start-Process git -ArgumentList push", "iex 'GIT push'"]);
    await policy.gives("allow", ["git status"]);
  });
});
