/** Times every verb of the command line from start to exit, and a call of the lead's tools, each beside its floor. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, renameSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { postMessage } from "../../src/mcp/post.ts";
import { serveTools } from "../../src/mcp/server.ts";
import { scriptedAgent } from "../../test/support/agent/index.ts";
import { CliUser, pairOf, type RunningCli } from "../../test/support/cli.ts";
import { call, scriptedSettings, startModelServer } from "../../test/support/model/server.ts";
import { projectRoot } from "../../test/support/process.ts";
import { tempDir, writeFiles } from "../../test/support/temp.ts";
import { median, percentile, sample, time } from "../support/statistics.ts";
import { formatMs, printTable } from "../support/table.ts";

const RUNS = Number(process.env.FUSION_BENCH_RUNS ?? 7);
const DOCUMENT = "<Prompt>Say something.</Prompt>\n";

const model = await startModelServer(({ model, latest, tools }) => {
  if (model === "cheap" || !latest.includes("Delegate")) return DOCUMENT;
  return tools.length > 0 ? call("sidekick", { message: "Look around." }) : "No tools.";
});
const agent = scriptedAgent();
const writer = scriptedAgent({
  turns: async (turn) => {
    const lines = Array.from({ length: 10_000 }, (_, line) => (line % 50 ? `line ${line}\n` : `${Math.random()}\n`));
    await turn.write("long.txt", lines.join(""));
  },
});
const builtin = scriptedSettings(model.url);
const outside = { ...pairOf(agent), "fusion.enabled": false };
const acpxFolder = join(projectRoot, "node_modules", "acpx");
const acpx = join(acpxFolder, JSON.parse(readFileSync(join(acpxFolder, "package.json"), "utf8")).bin.acpx);

interface Case {
  name: string;
  settings?: object;
  /** Untimed, before each run. What it returns is passed to `start`. */
  before?(user: CliUser): Promise<string>;
  start(user: CliUser, prepared: string): RunningCli;
}

const verb = (name: string, args: string[], more: Partial<Case> = {}): Case => ({
  name,
  start: (user) => user.start(...args),
  ...more,
});

/** Sends each request when the one before is answered, and then closes the input. */
function speak(running: RunningCli, cwd: string, steps: number): RunningCli {
  const requests = () => [
    { method: "initialize", params: { protocolVersion: 1 } },
    { method: "session/new", params: { cwd, mcpServers: [] } },
    {
      method: "session/prompt",
      params: { sessionId: /"sessionId":"(.+?)"/.exec(running.output.stdout)?.[1], prompt: [] },
    },
  ];
  let id = 0;
  const next = () => {
    if (id > 0 && !running.output.stdout.includes(`"id":${id},`)) return;
    if (id === steps) running.child.stdin.end();
    else running.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...requests()[id], id: ++id })}\n`);
  };
  running.child.stdout.on("data", next);
  next();
  return running;
}

/** Stores a chat and returns its id, leaving the compile cache as it was. */
async function storeChat(user: CliUser): Promise<string> {
  const { TMPDIR } = user.env;
  user.env.TMPDIR = tempDir();
  const { stdout } = await user.run("run", "--json", "Hello");
  user.env.TMPDIR = TMPDIR;
  return JSON.parse(stdout).chat;
}

/** A chat that changes 200 places in a file of 10,000 lines. */
function changeFile(user: CliUser): Promise<string> {
  writeFiles(user.folder, { "long.txt": Array.from({ length: 10_000 }, (_, line) => `line ${line}\n`).join("") });
  return storeChat(user);
}

async function moveFolder(user: CliUser): Promise<string> {
  await storeChat(user);
  const old = user.folder;
  user.folder = `${old}-moved`;
  renameSync(old, user.folder);
  return old;
}

const stored = { settings: outside, before: storeChat };
const changed = { settings: { ...pairOf(writer), "fusion.enabled": false }, before: changeFile };
const cases: Case[] = [
  { name: "Floor: `node -e 0`", start: (user) => user.spawn([process.execPath, "-e", "0"]) },
  verb("`--version`", ["--version"]),
  verb("`--help`", ["--help"]),
  { name: "Peer: `acpx --help`", start: (user) => user.spawn([process.execPath, acpx, "--help"]) },
  verb("`history`", ["history"], stored),
  verb("`export`", ["export"], stored),
  { name: "`diff`, 200 hunks in 10,000 lines", ...changed, start: (user, id) => user.start("diff", id) },
  { name: "`restore`, the same file", ...changed, start: (user, id) => user.start("restore", id) },
  { name: "`delete`", ...stored, start: (user, id) => user.start("delete", id) },
  { name: "`adopt`", settings: outside, before: moveFolder, start: (user, old) => user.start("adopt", old) },
  verb("`agents --quick`", ["agents", "--quick"]),
  verb("`agents`, with one outside agent", ["agents"], { settings: { "fusion.agents": { one: agent.config } } }),
  { name: "`acp`, to the end of its handshake", start: (user) => speak(user.start("acp"), user.folder, 1) },
  verb("`run /status`", ["run", "/status"]),
  {
    name: "Floor: one turn of the scripted agent, spoken to directly",
    start: (user) => speak(user.spawn([agent.config.command, ...agent.config.args]), user.folder, 3),
  },
  verb("`run`, the same turn", ["run", "Hello"], { settings: outside }),
  {
    name: "Peer: `acpx exec`, the same turn",
    start: (user) => user.spawn([process.execPath, acpx, "scripted", "exec", "Hello"]),
  },
  verb("`run --continue`, the same turn", ["run", "--continue", "Hello"], stored),
  verb("`run`, built-in lead", ["run", "Hello"]),
  verb("`run`, built-in pair, one handoff", ["run", "Delegate"]),
  verb("`doc`, one prompt, built-in", ["doc", "one.md"]),
  verb("`plan`, built-in", ["plan", "Say something"]),
];

async function timeOnce({ name, before, start }: Case, user: CliUser): Promise<number> {
  const prepared = (await before?.(user)) ?? "";
  return time(async () => {
    const { code, stderr } = await start(user, prepared).result;
    assert.equal(code, 0, `${name}: ${stderr}`);
  });
}

// Each round runs every case, so that a slow spell of the machine weighs on all alike.
const samples = cases.map(() => ({ cold: [] as number[], warm: [] as number[] }));
for (let round = 0; round < RUNS; round++) {
  for (const [index, each] of cases.entries()) {
    // With an empty PATH, `agents` starts none of the agents that happen to be installed here.
    const env = { TMPDIR: tempDir(), PATH: tempDir() };
    const user = new CliUser(each.settings ?? builtin, { folder: tempDir({ "one.md": DOCUMENT }), env });
    const scripted = { argv: [agent.config.command, ...agent.config.args] };
    writeFiles(user.env.HOME, { ".acpx/config.json": JSON.stringify({ agents: { scripted } }) });
    samples[index].cold.push(await timeOnce(each, user));
    samples[index].warm.push(await timeOnce(each, user));
  }
}
await model.close();
const bare = median(samples[0].warm);
printTable(
  `Start to exit, median of ${RUNS}`,
  ["Command", "Cold", "Warm", "Warm, less bare Node"],
  cases.map(({ name }, index) => {
    const [cold, warm] = [median(samples[index].cold), median(samples[index].warm)];
    return [name, formatMs(cold), formatMs(warm), formatMs(Math.max(0, warm - bare))];
  }),
);

const reply = async () => ({ text: "Done." });
const descriptions = { sidekick: "", read_sidekick: "", stop_sidekick: "" };
const tools = await serveTools({ descriptions, sidekick: reply, read: reply, stop: reply });
const echo = createServer((request, response) => request.resume().on("end", () => response.end("{}")));
await once(echo.listen(0, "127.0.0.1"), "listening");
const message = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: "tools/call",
  params: { name: "sidekick", arguments: { message: "Go" } },
});
const rows = [];
for (const [name, url] of [
  ["Floor: a bare HTTP request", `http://127.0.0.1:${(echo.address() as AddressInfo).port}`],
  ["`sidekick` over MCP", tools.url],
]) {
  const server = { url, headers: { authorization: `Bearer ${tools.token}` } };
  const times = await sample(500, () => time(() => Array.fromAsync(postMessage(server, message))));
  rows.push([name, formatMs(median(times)), formatMs(percentile(times, 99))]);
}
printTable("One tool call on loopback, 500 times", ["Call", "Median", "p99"], rows);
await tools.close();
echo.close().closeAllConnections();
