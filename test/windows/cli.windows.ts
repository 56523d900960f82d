import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { commandShell } from "../../src/system/process/shell.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { ANSWER, assertMended, brokenPackage, mainJobScript, TASK } from "../support/main-job.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { isAlive, pathWith } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";

describe("fusion run on Windows", () => {
  let model: ModelServer | undefined;
  afterEach(() => model?.close());

  it("mends a real package in two handoffs, and tells the model its shell", async () => {
    model = await startModelServer(mainJobScript());
    const user = new CliUser(
      { ...scriptedSettings(model.url), "fusion.permissions": "all" },
      { folder: brokenPackage() },
    );
    const { code, stdout, stderr } = await user.run("run", "--json", TASK);
    assert.equal(code, 0, stderr);
    assertMended(user.folder, model);
    const { answer, handoffs } = JSON.parse(stdout);
    assert.equal(answer, ANSWER);
    assert.deepEqual(
      handoffs.map(({ files }) => files),
      [["index.js"], ["index.js"]],
    );
    for (const { raw } of model.turns("cheap")) assert.match(raw, RegExp(`The bash tool runs ${commandShell().name}`));
  });

  it("searches with Windows' ripgrep", async function () {
    // Wine 8 lacks this library, which ripgrep needs.
    if (!existsSync(join(process.env.SystemRoot, "System32/bcryptprimitives.dll"))) this.skip();
    model = await startModelServer(steps({ "*": [call("grep", { pattern: "needle", path: "SRC" }), "Found."] }));
    const user = new CliUser(scriptedSettings(model.url), { folder: tempDir({ "src/deep/a b.txt": "needle\r\n" }) });
    const { code, stderr } = await user.run("run", "Look.");
    assert.equal(code, 0, stderr);
    assert.match(model.requests.at(-1).latest, /deep\/a b\.txt:1:needle/);
  });

  it("starts a .cmd agent from the PATH and not from the workspace, and ends it", async () => {
    const agent = scriptedAgent({ turns: ["Hello."] });
    const line = [agent.config.command, ...agent.config.args].map((part) => `"${part}"`).join(" ");
    const bin = `${tempDir({ "my tools/helper.cmd": `@${line} %*\r\n` })}\\my tools`;
    const user = new CliUser(pairOf({ config: { command: "helper", args: ["c d"] } }), {
      folder: tempDir({ "helper.cmd": "@exit 9\r\n" }),
      env: { PATH: pathWith(bin) },
    });
    const { code, stdout, stderr } = await user.run("run", "--permissions", "all", "Hi.");
    assert.equal(code, 0, stderr);
    assert.match(stdout, /Hello\./);
    assert.ok(agent.pids().length > 0 && !agent.pids().some(isAlive));
  });
});
