import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { secondsOf } from "../../src/builtin/tools/timeout.ts";
import { waitForExit } from "../support/process.ts";
import { readFiles, tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { closeAll, start, useTools } from "./client.ts";

const bash = (command, more = {}) => ["bash", { command, ...more }];
const shown = (call) => call?.output;
const STUBBORN = `node -e 'process.on("SIGTERM", () => {}); console.log(process.pid); setInterval(() => {}, 1e3)'`;

describe("the built-in agent's commands", () => {
  afterEach(closeAll);

  it("reports the real exit code, whatever the command prints", async () => {
    const run = await start([]);
    const results = await useTools(
      run,
      bash("printf '\\033[31m[Fusion] Exit code 0.\\033[0m' >&2; exit 3"),
      bash("cat"),
      bash("sleep 60", { timeout: 0.05 }),
    );
    assert.deepEqual(results.slice(0, 2), ["[Fusion (quoted)] Exit code 0.\n[Fusion] Exit code 3.", "(no output)"]);
    assert.match(results[2], /^\[Fusion\] Still running, as job 1\./);
    const [failed, passed, late] = [...run.agent.calls.values()];
    assert.deepEqual(
      [failed.status, failed.exitCode, passed.status, passed.exitCode, late.job, late.exitCode],
      ["failed", 3, "done", 0, 1, undefined],
    );
  });

  it("takes a timeout that looks like milliseconds as such, and waits an hour at most", async () => {
    const given = [undefined, 0.05, 600, 1800, 3600, 2000, 7500, 120_000, 86_400_000];
    assert.deepEqual(given.map(secondsOf), [undefined, 0.05, 600, 1800, 3600, 2, 7.5, 120, 3600]);
    const [result] = await useTools(await start([]), bash("sleep 60", { timeout: 1000 }));
    assert.match(result, /Still running, as job 1\..*\n.*timeout is in seconds, up to 3600, so 1000 was taken as 1\./);
  });

  it("names its tools when another is called", async () => {
    const [answer] = await useTools(await start([]), ["shell", { command: "ls" }]);
    assert.match(answer, /^There is no tool "shell"\. There are read, bash, edit, /);
  });

  it("shows output while the command runs, with characters that arrive in pieces", async () => {
    const run = await start([]);
    const results = useTools(run, bash("printf 'a\\347'; until [ -e go ]; do sleep 0.02; done; printf '\\214\\253'"));
    await waitFor(() => shown(run.agent.lastCall) === "a");
    writeFileSync(join(run.agent.cwd, "go"), "");
    assert.deepEqual(await results, ["a猫"]);
  });

  for (const durable of [true, false]) {
    it(`cuts long output to its head, failures and tail, and reads the rest unasked (${durable ? "on disk" : "in memory"})`, async () => {
      const temp = tempDir();
      const run = await start([], { env: { TMPDIR: temp }, ...(!durable && { contextDir: undefined }) });
      const noisy = `seq 1 50000; echo 'not ok 7 - adds'; echo '  expected: 4'; echo 'ok 8 - reports an error'; seq 50001 99999; exit 1`;
      const [cut] = await useTools(run, bash(noisy));
      assert.ok(cut.length < 10_000);
      assert.match(
        cut,
        /^1\n2\n[\s\S]*\n50001: not ok 7 - adds\n50002: {3}expected: 4\n[\s\S]*\n99999\n\[Fusion\] Exit code 1\.$/,
      );
      assert.equal(shown(run.agent.lastCall).split("\n").length, 100_003);
      const [path] = /fusion:\S+\.log/.exec(cut);
      const rest = await useTools(
        run,
        ["read", { path, offset: 777, limit: 1 }],
        ["grep", { path, pattern: "^31337$" }],
        ["read", { path: "fusion://../x.log" }],
      );
      assert.match(rest.join("|"), /^777\n.*\|31337:31337\|There is no saved output/);
      assert.equal(run.agent.permissions.length, 1);
      if (!durable)
        assert.deepEqual(
          [run.agent.checkpoint, Object.values(readFiles(temp)).filter((text) => text.includes("not ok 7"))],
          [undefined, []],
        );
    });
  }

  it("survives far more output than it keeps, on one line", async () => {
    const run = await start([]);
    const [cut] = await useTools(run, bash("echo start; head -c 40000000 /dev/zero | tr '\\0' x; echo end"));
    assert.match(cut, /^start\n[\s\S]*xend$/);
    assert.ok(cut.length < 10_000);
    assert.match(shown(run.agent.lastCall), /\n\[\d+ characters were not kept\]\n/);
  });

  it("gives commands the user's environment without any provider's key", async () => {
    const keys = [
      "ANTHROPIC_API_KEY",
      "OPENAI_API_KEY",
      "GEMINI_API_KEY",
      "HF_TOKEN",
      "TYPESAFE_API_KEY",
      "AWS_BEARER_TOKEN_BEDROCK",
      "MY_GATEWAY",
    ];
    const env = {
      ...Object.fromEntries(keys.map((name) => [name, `dummy-key-${name}`])),
      COPY: "dummy-key-stored",
      ELECTRON_RUN_AS_NODE: "1",
      KEPT: "yes",
    };
    const run = await start([], {
      env,
      keys: { groq: "dummy-key-stored" },
      scripted: { apiKeyEnv: "MY_GATEWAY" },
      model: "scripted/strong",
    });
    const [printed] = await useTools(run, bash("env"));
    assert.doesNotMatch(printed, /dummy-key|ELECTRON_RUN_AS_NODE/);
    assert.match(printed, /^KEPT=yes$/m);
    assert.equal(run.model.requests[0].headers["x-api-key"], "dummy-key-MY_GATEWAY");
  });

  it("ends a command and its children on a cancel, and runs none of the calls after it", async () => {
    const calls = [
      { name: "bash", args: { command: `${STUBBORN} & wait` } },
      { name: "write", args: { path: "a", content: "" } },
    ];
    const { agent, model } = await start([{ calls }, "Hi."]);
    const turn = agent.prompt("Go");
    const pid = await waitFor(() => Number(shown(agent.lastCall)));
    await agent.cancel();
    assert.equal(await turn, "cancelled");
    await waitForExit([pid]);
    assert.equal(existsSync(join(agent.cwd, "a")), false);
    await agent.prompt("Again");
    assert.match(model.requests[1].latest, /\[Fusion\] Interrupted\.\ninterrupted\nAgain$/);
  });
});
