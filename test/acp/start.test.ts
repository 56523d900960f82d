import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { scriptedAgent } from "../support/agent/index.ts";
import { cleanEnv, isAlive } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { closeFixtures, Fixture, TOOLS } from "./fixture.ts";

const posixOnly = process.platform === "win32" ? it.skip : it;

function program(name, source) {
  const path = join(tempDir({ [name]: source }), name);
  chmodSync(path, 0o755);
  return path;
}

describe("starting an agent", () => {
  afterEach(closeFixtures);

  posixOnly("reports the command, exit code and stderr when its interpreter is not on the PATH", async () => {
    const command = program("agent", "#!/usr/bin/env node\n");
    const f = new Fixture({}, { name: "codex", entry: { command, args: [] }, env: cleanEnv({ PATH: tempDir() }) });
    const message = await f.failure();
    assert.match(message, /did not start \(exit code 127\)\. It needs Node 22 or later, and its PATH has none\./);
    assert.ok(message.includes(`Command: ${command}`));
    assert.match(message, /stderr:\n.*node.*No such file/);
    assert.ok(!f.log.some((line) => line.includes("is ready")));
  });

  posixOnly("names the Node version when that is too old for the agent", async () => {
    const node = program("node", '#!/bin/sh\n[ "$1" = --version ] && echo v20.1.0 || exit 1\n');
    const f = new Fixture({}, { name: "codex", entry: { command: node, env: { PATH: join(node, "..") } } });
    assert.match(await f.failure(), /needs Node 22 or later, and its PATH has v20\.1\.0/);
  });

  it("keeps only the end of a long stderr, without colour codes", async () => {
    const f = new Fixture({ start: (wire) => wire.crash(3, `${"x".repeat(50_000)}\x1b[31mthe cause\x1b[0m`) });
    const message = await f.failure();
    assert.match(message, /exit code 3.*xthe cause$/s);
    assert.ok(message.length < 3000);
  });

  it("names the remote machine, the setting and the install command for a missing program, and takes a mended one", async () => {
    const entry = { command: join(tempDir(), "absent") };
    const f = new Fixture({}, { name: "gemini", entry, editor: { remoteName: "ssh-remote" } });
    const { message, ...outcome } = await f.prompt();
    assert.deepEqual([outcome, f.accepted], [{ type: "failed", remedy: "choose-agent" }, false]);
    for (const part of [
      entry.command,
      hostname(),
      "ssh-remote",
      "fusion.agents",
      "npm install -g @google/gemini-cli",
    ]) {
      assert.ok(message.includes(part), part);
    }
    f.config.agents.gemini = f.agent.config;
    assert.deepEqual(await f.prompt(), { type: "done" });
  });

  it("tells a folder that is gone from a program that is missing", async () => {
    const f = new Fixture({}, { roots: [join(tempDir(), "gone")] });
    assert.match(await f.failure(), /the folder .*gone does not exist/);
  });

  it("passes spaces, quotes and shell characters in arguments unchanged", async () => {
    const agent = scriptedAgent({}, join(tempDir({ "a b/keep": "" }), "a b"));
    const extra = ["c d", '"q"', "$HOME; `id` & %PATH%", ""];
    const f = new Fixture({}, { entry: { args: [...agent.config.args, ...extra] } });
    await f.prompt();
    assert.deepEqual(agent.recorded("start")[0].args, extra);
  });

  it("sets the Electron flag for the bridge alone, which then works with only the environment that it is given", async () => {
    const turns = async (turn) => {
      turn.note((await turn.terminal(process.execPath, ["-p", "process.env.ELECTRON_RUN_AS_NODE"])).output.trim());
      return turn.sidekick("it");
    };
    const env = cleanEnv({ ELECTRON_RUN_AS_NODE: "1" });
    const f = new Fixture({ http: false, turns }, { env, spec: { tools: TOOLS } });
    await f.prompt();
    assert.equal(f.text, "Did: it");
    assert.equal(f.agent.recorded("start")[0].env.ELECTRON_RUN_AS_NODE, undefined);
    assert.deepEqual(f.agent.notes(), ["undefined"]);
    const [bridge] = f.agent.received("session/new")[0].mcpServers;
    const declared = Object.fromEntries(bridge.env.map(({ name, value }) => [name, value]));
    assert.equal(declared.ELECTRON_RUN_AS_NODE, "1");
    assert.ok(![...bridge.args, ...f.log].join().includes(declared.FUSION_MCP_TOKEN));
  });

  it("runs no login shell, for the agent or for its commands", async () => {
    const profile = "echo Welcome; export GREETING='a\nb'\n";
    const HOME = tempDir({ ".profile": profile, ".bashrc": profile, ".bash_profile": profile });
    const turns = async (turn) => (await turn.terminal("echo hello")).output.trim();
    const f = new Fixture({ turns }, { env: cleanEnv({ HOME, SHELL: "/bin/bash" }) });
    await f.prompt();
    assert.equal(f.text, "hello");
    assert.equal(f.agent.recorded("start")[0].env.GREETING, undefined);
  });

  it("ends an agent that stays silent, at the deadline", async () => {
    const f = new Fixture({ silent: true }, { deadlines: { startMs: 300 } });
    assert.match(await f.failure(), /did not answer initialize within 0\.3 seconds/);
    assert.ok(!f.agent.pids().some(isAlive));
  });

  it("ends a silent agent when its start is cancelled", async () => {
    const f = new Fixture({ silent: true });
    const stop = new AbortController();
    const outcome = f.prompt("Go.", stop.signal);
    const pid = await waitFor(() => f.agent.pids()[0]);
    stop.abort();
    assert.deepEqual([await outcome, f.accepted], [{ type: "cancelled" }, false]);
    assert.ok(!isAlive(pid));
  });

  it("refuses another version of the protocol", async () => {
    const f = new Fixture({ on: { initialize: () => ({ protocolVersion: 7 }) } });
    assert.match(await f.failure(), /speaks ACP version 7/);
  });

  it("uses the warmed process for the first prompt", async () => {
    const f = new Fixture();
    f.session.warm();
    f.session.warm();
    await waitFor(() => f.agent.received("session/new").length > 0);
    assert.equal(f.checkpoint, undefined);
    await f.prompt();
    assert.equal(f.agent.pids().length, 1);
    assert.equal(f.agent.received("session/new").length, 1);
  });

  it("merges its own configuration over the user's in a variable, and names one that is broken", async () => {
    const theirs = '{"model": "a/b", /* mine */ "permission": {"edit": "allow", "read": "deny"},}';
    const f = new Fixture({}, { name: "opencode", entry: { env: { OPENCODE_CONFIG_CONTENT: theirs } } });
    await f.prompt();
    const { model, permission } = JSON.parse(f.agent.recorded("start")[0].env.OPENCODE_CONFIG_CONTENT);
    assert.deepEqual([model, permission.read, permission.edit], ["a/b", "deny", "ask"]);
    const broken = new Fixture({}, { name: "opencode", entry: { env: { OPENCODE_CONFIG_CONTENT: "{oops" } } });
    assert.match(await broken.failure(), /OPENCODE_CONFIG_CONTENT does not hold valid JSON/);
  });

  it("gives the lead the user's MCP servers and other roots, and the sidekick no server", async () => {
    const mcpServers = {
      docs: { url: "http://127.0.0.1:1/mcp", headers: { key: "SECRET-HEADER" } },
      local: { command: "node", args: ["s.js"], env: { KEY: "SECRET-VALUE" } },
      old: { url: "http://127.0.0.1:1/sse", type: "sse" },
      fusion: { command: "node" },
    };
    const initialize = async (_, { usual }) => {
      const hello = await usual();
      hello.agentCapabilities.sessionCapabilities.additionalDirectories = {};
      return hello;
    };
    const roots = [tempDir(), tempDir()];
    const f = new Fixture({ on: { initialize } }, { roots, config: { mcpServers }, spec: { tools: TOOLS } });
    await f.prompt();
    f.open({ role: "sidekick", tools: undefined });
    await f.prompt();
    const [lead, sidekick] = f.agent.received("session/new");
    assert.deepEqual(
      lead.mcpServers.map(({ name }) => name),
      ["fusion", "docs", "local"],
    );
    assert.deepEqual([lead.cwd, ...lead.additionalDirectories], roots);
    assert.deepEqual(sidekick.mcpServers, []);
    assert.match(
      f
        .of("notice")
        .map(({ text }) => text)
        .join(),
      /"old".*takes no SSE.*"fusion".*Fusion's own/,
    );
    assert.doesNotMatch(f.log.join(), /SECRET|Bearer/);
  });
});

describe("the pipe to an agent", () => {
  afterEach(closeFixtures);

  it("logs and skips lines that are no messages", async () => {
    const f = new Fixture({
      start: (wire) => wire.raw("Loading credentials…\r\n"),
      turns: async (turn) => {
        await turn.wire.raw('Update available\n42\nnull\n[]\n{"level":"info"}\n');
        return "Still here.";
      },
    });
    assert.deepEqual(await f.prompt(), { type: "done" });
    assert.equal(f.text, "Still here.");
    assert.equal(f.log.filter((line) => line.includes("no ACP message")).length, 6);
    assert.ok(!f.log.some((line) => line.includes("←") && line.includes('"error"')));
  });

  it("joins characters that arrive a byte at a time", async () => {
    const f = new Fixture({ bytewise: true, turns: "猫😀" });
    await f.prompt();
    assert.equal(f.text, "猫😀");
  });

  it("takes a message just below the limit, refuses one above it without waiting for its end, and goes on", async () => {
    const f = new Fixture({
      turns: [
        (turn) =>
          turn.update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "x".repeat(31 << 20) } }),
        async (turn) => {
          for (;;) await turn.wire.raw("y".repeat(1 << 20));
        },
        "Back.",
      ],
    });
    await f.prompt();
    assert.equal(f.text.length, 31 << 20);
    assert.match(await f.failure(), /above the limit of 32 MiB/);
    assert.deepEqual(await f.prompt(), { type: "done" });
  });
});
