import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { converse, nextQuestion, noticesOf } from "../support/host.ts";
import { markingServer, npmServer, protectedServer } from "../support/mcp-servers.ts";
import { call } from "../support/model/server.ts";
import { cleanEnv } from "../support/process.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";
import { userServer } from "../support/user-server.ts";
import { waitFor } from "../support/wait.ts";
import { closePairs, startPair } from "./pair.ts";
import { repository } from "./worktree/repository.ts";

const echo = ({ latest }) => latest;

async function reply(chat, kind, choice, values = undefined) {
  await waitFor(() => chat.feed.state.questions[0]?.question.kind === kind, `a question of the kind ${kind}`);
  const { id, question } = await nextQuestion(chat);
  chat.answer(id, { choice, values });
  await waitFor(() => chat.feed.state.questions[0]?.id !== id);
  return question;
}

const written = ({ host, model }) =>
  JSON.stringify([readFiles(join(host.stateDir, "chats")), host.log, model.requests.map(({ raw }) => raw)]);

describe("MCP servers in a chat", () => {
  afterEach(closePairs);

  it("start after one consent, in time for the first message, and keep inputs and model keys to themselves", async () => {
    const marks = join(tempDir(), "marks");
    const files = {
      ".vscode/mcp.json": JSON.stringify({
        inputs: [{ type: "promptString", id: "key", password: true }],
        servers: { all: { ...npmServer("everything"), env: { TYPED: `\${input:key}` } }, marked: markingServer(marks) },
      }),
      ".cursor/mcp.json": JSON.stringify({ mcpServers: { files: { ...npmServer("filesystem", "."), cwd: "docs" } } }),
      "docs/a.txt": "From the docs.",
    };
    const lead = [
      call("mcp_call", { name: "get-env" }),
      call("mcp_call", { name: "files/read_text_file", arguments: { path: "a.txt" } }),
      echo,
      "Again.",
    ];
    const pair = await startPair({
      lead,
      files,
      options: { env: cleanEnv({ OPENAI_API_KEY: "a-model-key-of-mine" }) },
    });
    const { chat, host, model } = pair;
    chat.prepare();
    const answer = converse(chat, "Go");
    await nextQuestion(chat);
    assert.deepEqual([existsSync(marks), model.requests.length], [false, 0]);
    await reply(chat, "consent", "allow");
    await reply(chat, "form", "save", { key: "hunter-two" });
    assert.equal(await answer, "From the docs.");
    assert.match(pair.leadHeard()[1], /"TYPED": "\[masked secret key\]"/);
    assert.doesNotMatch(written(pair), /hunter-two|a-model-key-of-mine/);

    const rows = (await host.host.siteOf(chat.id).conventions.list(assert.fail)).filter(
      ({ kind }) => kind === "server",
    );
    assert.deepEqual(
      rows.map(({ source }) => source),
      [".vscode/mcp.json", ".vscode/mcp.json", ".cursor/mcp.json"],
    );
    for (const { tokens, applies } of rows) assert.match(`${tokens}: ${applies}`, /^[1-9]\d*: \d+ tools?, /);
    assert.equal(await converse(chat, "Once more"), "Again.");
    assert.deepEqual([readFileSync(marks, "utf8"), noticesOf(chat)], ["x", []]);
  });

  it("go on without one that is refused or has changed, and name the tool in a rule", async () => {
    const marks = join(tempDir(), "marks");
    const file = (...more) => {
      const { command, args } = markingServer(marks);
      return { ".mcp.json": JSON.stringify({ mcpServers: { db: { command, args: [...args, ...more] } } }) };
    };
    const lead = [call("tell", { n: 1 }), call("tell", { n: 2 }), "Done.", "Without."];
    const { chat, host, model } = await startPair({ lead, files: file(), config: { permissions: "auto" } });
    const answer = converse(chat, "Go");
    await reply(chat, "consent", "allow");
    assert.equal((await reply(chat, "permission", "always")).command, 'db: tell {"n":1}');
    assert.equal(await answer, "Done.");
    assert.deepEqual(await host.host.permissions.rules(), ['Use the tool "tell" of the MCP server "db"']);

    writeFiles(host.root, file("--changed"));
    const next = converse(chat, "Go on");
    assert.match((await reply(chat, "consent", "never")).command, /--changed/);
    assert.equal(await next, "Without.");
    assert.ok(!model.requests.at(-1).tools.includes("mcp__db__tell"));
    assert.equal(readFileSync(marks, "utf8"), "x");
  });

  it("keep the keys that are written into an entry from the model, in results and in descriptions", async () => {
    const { command, args } = userServer().config;
    const env = { API_TOKEN: "tok-4f9a1c77d2", DB: "postgres://me:pw-8c1e55a0@db/shop", ZONE: "eu-west-1b7" };
    const pair = await startPair({
      lead: [call("tell"), echo],
      config: { mcpServers: { mine: { command, args: [...args, "--api-key", "arg-77b0c3e9"], env } } },
    });
    assert.match(await converse(pair.chat, "Go"), /"API_TOKEN":"\[masked secret API_TOKEN\]".*"ZONE":"eu-west-1b7"/);
    assert.match(pair.model.requests[0].raw, /--api-key \[masked secret api-key\]/);
    assert.doesNotMatch(written(pair), /4f9a1c77d2|8c1e55a0|77b0c3e9/);
  });

  it("work in a worktree, with the answers, switches, envFile and private servers of the user's folder", async () => {
    const server = (env, more = {}) => ({ ...userServer().config, env, ...more });
    const mcpServers = {
      here: server({ AT: `\${workspaceFolder}` }, { envFile: ".env" }),
      later: server({ N: "1" }),
      off: server({ N: "2" }),
    };
    const root = repository({ ".mcp.json": JSON.stringify({ mcpServers }), ".gitignore": ".env", ".env": "FROM=home" });
    const own = { mcpServers: { local: server({ N: "3" }) }, disabledMcpServers: ["muted"] };
    const HOME = tempDir({
      ".claude.json": JSON.stringify({
        mcpServers: { muted: server({ N: "4" }) },
        projects: { [root.replaceAll("\\", "/")]: own },
      }),
    });
    const { chat, host, model } = await startPair({
      lead: ["One.", call("mcp__here__tell"), echo],
      options: { roots: [root], env: cleanEnv({ HOME, USERPROFILE: HOME }) },
    });
    host.host.siteOf(chat.id).conventions.setOff("server:off", true);
    const first = converse(chat, "Go");
    for (const choice of ["each", "allow", "later"]) await reply(chat, "consent", choice);
    await first;
    const away = await host.host.newWorktreeChat();
    const told = await converse(away, "Go");
    assert.ok(told.includes(`"AT":${JSON.stringify(away.feed.state.worktree.path)}`) && told.includes('"FROM":"home"'));
    assert.deepEqual(
      model.requests.at(-1).tools.filter((name) => name.endsWith("__tell")),
      ["mcp__here__tell", "mcp__local__tell"],
    );
  });

  it("are asked about again after a stop, which leaves nothing started", async () => {
    const marks = join(tempDir(), "marks");
    const files = { ".mcp.json": JSON.stringify({ mcpServers: { db: markingServer(marks) } }) };
    const { chat, model } = await startPair({ lead: ["Done."], files });
    chat.send({ text: "First" });
    await nextQuestion(chat);
    await chat.stop();
    await chat.idle();
    assert.deepEqual([chat.feed.state.questions.length, existsSync(marks)], [0, false]);
    const answer = converse(chat, "Second");
    await reply(chat, "consent", "allow");
    assert.equal(await answer, "Done.");
    assert.match(model.requests[0].text, /First.*Second/s);
  });

  it("reach a sidekick that is given them, within its access, and without Fusion's own", async () => {
    const memory = { ...npmServer("memory"), env: { MEMORY_FILE_PATH: join(tempDir(), "graph") }, sidekick: true };
    const mcpServers = { memory, own: markingServer(join(tempDir(), "marks")) };
    const read = call("mcp__memory__read_graph");
    const { chat, model, sidekickHeard } = await startPair({
      lead: [call("sidekick", { message: "One" }), call("sidekick", { message: "Two", readonly: true }), "Done."],
      sidekick: [read, "Read.", read, "Refused."],
      config: { mcpServers },
    });
    await converse(chat, "Go");
    assert.match(sidekickHeard()[1], /"entities": \[\]/);
    assert.match(sidekickHeard()[3], /You are read-only/);
    assert.ok(model.turns("cheap")[0].tools.every((name) => !/^mcp__(fusion|own)/.test(name)));
  });
});

describe("signing in to an MCP server", () => {
  let server: Awaited<ReturnType<typeof protectedServer>>;
  beforeEach(async () => {
    server = await protectedServer();
  });
  afterEach(() => closePairs().finally(() => server.close()));

  const start = (lead, editor) =>
    startPair({ lead, config: { mcpServers: { team: { url: server.url } } }, options: { editor } });

  it("goes through the browser, renews a refused token, asks again in mid-call, and shows no token", async () => {
    const turn = [call("whoami"), echo];
    // A remote editor gives the browser another address for the same listener.
    const editor = {
      openUrl: async (url) => void (await fetch(url)),
      externalUrl: async (url) => url.replace("127.0.0.1", "localhost"),
    };
    const pair = await start([...turn, ...turn, ...turn], editor);
    const first = converse(pair.chat, "Go");
    await reply(pair.chat, "sign-in", "sign-in");
    assert.match(await first, /^You are Ada, with Bearer \[masked secret token\]/);

    server.valid.clear();
    await pair.host.reload();
    const chat = pair.host.host.newChat();
    assert.match(await converse(chat, "Go"), /^You are Ada/);

    server.valid.clear();
    server.refreshes.clear();
    const third = converse(chat, "Go");
    await reply(chat, "sign-in", "sign-in");
    assert.match(await third, /^You are Ada/);
    assert.deepEqual(server.grants, ["authorization_code", "refresh_token", "authorization_code"]);
    assert.ok(server.issued.every((token) => !written(pair).includes(token)));
  });

  it("can be put off, and takes a pasted address where the browser cannot come back", async () => {
    const { chat, host } = await start(["One.", "Two.", call("whoami"), echo], {});
    const first = converse(chat, "Go");
    await reply(chat, "sign-in", "later");
    assert.deepEqual([await first, await converse(chat, "Go")], ["One.", "Two."]);

    await host.host.siteOf(chat.id).conventions.servers.act("server:team", "sign-in", assert.fail);
    const third = converse(chat, "Go");
    const { url } = await reply(chat, "form", "send", { address: "nonsense" });
    const address = (await fetch(url, { redirect: "manual" })).headers.get("location");
    assert.match((await reply(chat, "form", "send", { address })).detail, /^Expected the full redirect URL/);
    assert.match(await third, /^You are Ada/);
  });
});
