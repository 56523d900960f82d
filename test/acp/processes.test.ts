import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { membersOf } from "../../src/system/process/table.ts";
import { cleanEnv, isAlive, processTree, projectRoot, waitForExit } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { closeFixtures, Fixture } from "./fixture.ts";

const linuxOnly = process.platform === "linux" ? it : it.skip;
const urlOf = (path) => JSON.stringify(pathToFileURL(join(projectRoot, path)));

/** It ignores a closed stdin and polite signals, and leaves a child, a daemon whose parent has gone, and a command. */
const unruly = {
  stubborn: true,
  turns: async (turn) => {
    turn.wire.spawnChild();
    const daemon = `const child = require("node:child_process").spawn(process.execPath, ["-e", "setTimeout(() => {}, 6e5)"], { detached: true, stdio: "ignore" }); child.unref(); console.log(child.pid);`;
    const orphan = require("node:child_process").execFileSync(process.execPath, ["-e", daemon]);
    turn.wire.record({ type: "child", child: Number(orphan) });
    const { terminalId } = await turn.request("terminal/create", { command: process.execPath, args: ["-e", daemon] });
    await turn.request("terminal/wait_for_exit", { terminalId });
    const { output } = await turn.request("terminal/output", { terminalId });
    turn.wire.record({ type: "child", child: Number(output) });
  },
};

describe("an agent's processes", () => {
  afterEach(closeFixtures);

  linuxOnly("all end on close, for both roles, and no other does", async () => {
    const before = processTree(process.pid);
    const bystander = new Fixture();
    await bystander.prompt();
    const f = new Fixture(unruly);
    await f.prompt();
    f.open({ role: "sidekick" });
    await f.prompt();
    assert.equal(f.agent.pids().filter(isAlive).length, 8);
    await f.provider.close();
    assert.deepEqual(f.agent.pids().filter(isAlive), []);
    assert.ok(bystander.agent.pids().every(isAlive));
    await bystander.provider.close();
    assert.deepEqual(processTree(process.pid), before);
  });

  linuxOnly("all end when the host is killed with kill -9", async () => {
    const { agent } = new Fixture(unruly);
    const source = `import { Fixture } from ${urlOf("test/acp/fixture.ts")};
      await new Fixture({}, { entry: ${JSON.stringify(agent.config)} }).prompt();
      console.log("ready");`;
    const env = cleanEnv({ TMPDIR: tempDir() });
    const host = spawn(process.execPath, ["--input-type=module", "-e", source], { env });
    await once(host.stdout, "data");
    const all = [...agent.pids(), ...processTree(host.pid)];
    assert.equal(agent.pids().filter(isAlive).length, 4);
    host.kill("SIGKILL");
    await waitForExit(all);
  });

  linuxOnly("end with a wrapper that has died, although they hold its pipes", async () => {
    const f = new Fixture({ stubborn: true, turns: (turn) => turn.gate("never") });
    const { command, args } = f.agent.config;
    f.config.agents.custom = { command: "sh", args: ["-c", '"$@"; true', "sh", command, ...args] };
    const failure = f.failure();
    await f.agent.reached("never");
    const [pid] = f.agent.pids();
    process.kill(processTree(process.pid).find((info) => info.pid === pid).parent, "SIGKILL");
    assert.match(await failure, /ended unexpectedly \(signal SIGKILL\)/);
    assert.ok(!isAlive(pid));
  });

  it("end after the grace period when a cancel is ignored, with questions withdrawn and writes refused", async () => {
    const turns = async (turn) => {
      await turn.tool({ title: "Run", kind: "execute", rawInput: { command: "make" } }).permit();
      await turn.request("fs/write_text_file", { path: `${turn.session.cwd}/late.txt`, content: "x" }).catch(() => {});
      await turn.request("terminal/create", { command: "echo" }).catch(() => {});
      await turn.hang();
    };
    const f = new Fixture({ ignoresCancel: true, turns }, { deadlines: { cancelMs: 3000 } });
    const stop = new AbortController();
    f.permit = (_, signal) => {
      setImmediate(() => stop.abort());
      return once(signal, "abort").then(() => true);
    };
    assert.deepEqual([await f.prompt("Go.", stop.signal), f.accepted], [{ type: "cancelled" }, true]);
    assert.deepEqual(f.answers("session/request_permission"), [{ outcome: { outcome: "cancelled" } }]);
    assert.deepEqual(
      [...f.answers("fs/write_text_file"), ...f.answers("terminal/create")],
      Array(2).fill("The turn has been stopped."),
    );
    assert.equal(f.permits.length, 1);
    assert.ok(!f.agent.pids().some(isAlive));
  });

  it("end on a close during start-up, after which nothing starts", async () => {
    const f = new Fixture({ silent: true });
    const outcome = f.prompt();
    await waitFor(() => f.agent.pids().length > 0);
    await f.close();
    assert.equal((await outcome).type, "cancelled");
    f.open().warm();
    assert.equal((await f.prompt("Go.", new AbortController().signal)).type, "failed");
    assert.deepEqual(f.agent.pids().map(isAlive), [false]);
  });
});

describe("other systems, as far as Linux shows them", () => {
  async function withProgram(name, output, run) {
    const bin = tempDir({ [name]: `#!/bin/sh\nprintf '${output}'\n` });
    chmodSync(join(bin, name), 0o755);
    const { PATH } = process.env;
    process.env.PATH = bin + delimiter + PATH;
    try {
      return await run();
    } finally {
      process.env.PATH = PATH;
    }
  }
  const tree = { pid: 100, mark: "FUSION_TREE_AB", startedAt: 5000 };

  linuxOnly("finds a Windows tree below a dead parent, but not an older process that names the same id", async () => {
    const table = "101 100 5100\\r\\n102 101 5200\\r\\n103 100 1000\\r\\n104 7 5300\\r\\n";
    assert.deepEqual(await withProgram("powershell.exe", table, () => membersOf(tree, [], "win32")), [101, 102]);
  });

  linuxOnly("finds a macOS tree by group, mark and parent, without zombies", async () => {
    const table =
      "  101 1 100 S a\\n  102 1 102 Ss b FUSION_TREE_AB=1\\n  103 102 103 R c\\n  104 1 100 Z d\\n  105 1 105 S e\\n";
    assert.deepEqual(await withProgram("ps", table, () => membersOf(tree, [], "darwin")), [101, 102, 103]);
  });

  linuxOnly("runs a .cmd from the PATH, never the workspace, through cmd.exe with quoted arguments", () => {
    const bin = tempDir({ "agent.cmd": "", "cmd.exe": '#!/bin/sh\nprintf "%s\\n" "$@" "Path=$Path"\n' });
    for (const file of ["agent.cmd", "cmd.exe"]) chmodSync(join(bin, file), 0o755);
    const source = `Object.defineProperty(process, "platform", { value: "win32" });
      const { ProcessTree } = await import(${urlOf("src/system/process/tree.ts")});
      const program = { command: "agent", args: ["c d", "a&b"], env: { PATH: ${JSON.stringify(bin)} } };
      const surroundings = { home: ${JSON.stringify(tempDir())}, cwd: ${JSON.stringify(tempDir({ "agent.cmd": "" }))}, env: { Path: "old", PATHEXT: ".exe:.cmd" } };
      new ProcessTree(program, surroundings).child.stdout.on("end", () => process.exit()).pipe(process.stdout);`;
    const env = cleanEnv({ comspec: join(bin, "cmd.exe"), PATHEXT: ".exe:.cmd" });
    const lines = execFileSync(process.execPath, ["--input-type=module", "-e", source], {
      env,
      encoding: "utf8",
    }).split("\n");
    assert.ok(lines.includes("/c") && lines.at(-3).includes(bin));
    assert.match(lines.at(-3), /agent\.cmd.* \^*"c\^* d\^*" \^*"a\^*&b\^*"/);
    assert.equal(lines.at(-2), "Path=");
  });
});
