import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { client, ndJsonStream } from "@agentclientprotocol/sdk/unstable";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf, type RunningCli } from "../support/cli.ts";
import { ANSWER, assertMended, brokenPackage, mainJobScript, TASK, TEST_COMMAND } from "../support/main-job.ts";
import { scriptedSettings, startModelServer } from "../support/model/server.ts";
import { processTree, projectRoot, waitForExit } from "../support/process.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";

const textOf = (updates, kind = "agent_message_chunk") =>
  updates.flatMap((update) => (update.sessionUpdate === kind ? update.content.text : [])).join("");

describe("fusion acp with acpx as its client", () => {
  const folder = join(projectRoot, "node_modules", "acpx");
  const program = join(folder, JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).bin.acpx);

  async function acpx(user: CliUser, permissions: string, prompt: string) {
    writeFiles(user.env.HOME, {
      ".acpx/config.json": JSON.stringify({ agents: { fusion: { argv: user.commandLine("acp") } } }),
    });
    const { code, stdout, stderr } = await user.spawn([
      process.execPath,
      program,
      permissions,
      "--format",
      "json",
      "fusion",
      "exec",
      prompt,
    ]).result;
    const messages = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const paramsOf = (method) => messages.flatMap((message) => (message.method === method ? [message.params] : []));
    return {
      code,
      stderr,
      asked: paramsOf("session/request_permission"),
      updates: paramsOf("session/update").map(({ update }) => update),
    };
  }

  it("does the main job, asking the client before each of the sidekick's commands", async () => {
    const model = await startModelServer(mainJobScript());
    try {
      const user = new CliUser(
        { ...scriptedSettings(model.url), "fusion.permissions": "edits" },
        { folder: brokenPackage() },
      );
      const { code, stderr, asked, updates } = await acpx(user, "--approve-all", TASK);
      assert.equal(code, 0, stderr);
      assertMended(user.folder, model);
      assert.deepEqual(
        asked.map(({ toolCall }) => toolCall.title),
        Array(2).fill(`The sidekick wants to run a command: ${TEST_COMMAND}`),
      );
      assert.ok(textOf(updates).endsWith(`\n\n${ANSWER}`));
      const calls = [
        ...new Map(updates.filter((update) => update.toolCallId).map((call) => [call.toolCallId, call])).values(),
      ];
      assert.deepEqual(
        calls.filter(({ status }) => status === "pending" || status === "in_progress"),
        [],
      );
      assert.equal(calls.filter(({ title }) => /^Handoff \d/.test(title)).length, 2);
      assert.ok(updates.findLast((update) => update.sessionUpdate === "usage_update").cost.amount > 0);
    } finally {
      await model.close();
    }
  });

  it("runs no command that the client denies", async () => {
    const user = new CliUser(
      pairOf(scriptedAgent({ turns: async (turn) => `Ran: ${Boolean(await turn.run("echo x > made"))}` })),
    );
    assert.equal(textOf((await acpx(user, "--deny-all", "Go")).updates), "Ran: false");
    assert.ok(!existsSync(join(user.folder, "made")));
  });
});

describe("fusion acp", () => {
  const started: RunningCli[] = [];
  afterEach(() => Promise.all(started.splice(0).map(({ child, result }) => child.stdin.end() && result)));

  async function connect(user: CliUser, { permission = () => new Promise(() => {}), form = undefined } = {}) {
    const running = user.start("acp");
    started.push(running);
    const updates = [];
    const bytes = Readable.toWeb(running.child.stdout).pipeThrough(new TextEncoderStream());
    const { agent } = client({ name: "test" })
      .onNotification("session/update", ({ params }) => void updates.push(params.update))
      .onRequest("session/request_permission", permission)
      .onRequest("elicitation/create", ({ params }) => form(params))
      .connect(ndJsonStream(Writable.toWeb(running.child.stdin), bytes));
    await agent.request("initialize", {
      protocolVersion: 1,
      clientCapabilities: form ? { elicitation: { form: {} } } : {},
    });
    const open = async (more = {}) =>
      (await agent.request("session/new", { cwd: user.folder, mcpServers: [], ...more })).sessionId;
    const prompt = (sessionId, text, ...more) =>
      agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] });
    return { ...running, agent, updates, open, prompt };
  }

  it("offers and runs the workspace's commands and documents, and announces one that is added", async () => {
    const lead = scriptedAgent({
      turns: ["Fixed.", async (turn) => `Ran: ${Boolean(await turn.run("echo x > made"))}`],
      commands: [{ name: "own", description: "" }],
    });
    const folder = tempDir({
      ".claude/commands/fix.md": "---\ndescription: Fix it\nargument-hint: <issue>\n---\nFix issue $0.",
      "check.md": "# Check\n\n<Prompt>Check.</Prompt>",
    });
    const permission = ({ params }) => ({ outcome: { outcome: "selected", optionId: params.options[0].optionId } });
    const { updates, open, prompt } = await connect(new CliUser(pairOf(lead), { folder }), { permission });
    const offered = (wanted) =>
      updates.findLast((update) => update.availableCommands)?.availableCommands.find(({ name }) => name === wanted);
    const session = await open();
    await waitFor(() => offered("check") && offered("own"));
    assert.deepEqual(offered("fix"), { name: "fix", description: "Fix it", input: { hint: "<issue>" } });
    writeFiles(folder, { ".cursor/commands/new.md": "New." });
    await prompt(session, "/fix 7");
    assert.match(lead.prompts()[0], /Fix issue 7\./);
    await waitFor(() => offered("new"));
    await prompt(session, "/check");
    assert.match(textOf(updates), /# Check\n\nRan: true\n?$/);
  });

  it("gives each session the client's folder and MCP servers, and the lead its images and mentions", async () => {
    const lead = scriptedAgent({
      turns: (turn) => turn.note({ cwd: turn.session.cwd, servers: turn.session.mcpServers, prompt: turn.prompt }),
    });
    const { open, prompt } = await connect(new CliUser({ ...pairOf(lead), "fusion.enabled": false }));
    const [cwd, other] = [tempDir(), tempDir()];
    const server = { name: "notes", command: process.execPath, args: ["a b"], env: [{ name: "K", value: "v" }] };
    const image = { type: "image", mimeType: "image/png", data: "iVBORw0KGgo=" };
    const mention = {
      type: "resource",
      resource: { uri: pathToFileURL(join(cwd, "a b.ts")).href, text: "unsaved text" },
    };
    await prompt(await open({ cwd, mcpServers: [server] }), "Look at", mention, image);
    await prompt(await open({ cwd: other }), "Hello");
    const [first, second] = lead.notes();
    assert.deepEqual([first.cwd, first.servers, second.cwd, second.servers], [cwd, [server], other, []]);
    assert.deepEqual(
      first.prompt.find(({ type }) => type === "image"),
      image,
    );
    assert.ok(
      lead.prompts()[0].includes(`Look at ${join(cwd, "a b.ts")}`) && lead.prompts()[0].includes("unsaved text"),
    );
  });

  it("holds back a mention of a secret file", async () => {
    const lead = scriptedAgent();
    const { open, prompt } = await connect(new CliUser(pairOf(lead)));
    const cwd = tempDir();
    const resource = { uri: `${pathToFileURL(join(cwd, ".env"))}#L1`, text: "KEY=unsaved-value" };
    await prompt(await open({ cwd }), "Look at", { type: "resource", resource });
    assert.match(lead.prompts()[0], /\.env#L1 \(held back: may hold secrets\)/);
    assert.doesNotMatch(lead.prompts()[0], /unsaved-value/);
  });

  it("takes the words of a refusal in a form, and offers that only to a client that has forms", async () => {
    const lead = scriptedAgent({ turns: [(turn) => turn.run("touch a"), (turn) => turn.note(turn.text)] });
    const offered = [];
    const permission = ({ params }) => {
      offered.push(params.options.map(({ optionId }) => optionId).join());
      return {
        outcome: {
          outcome: "selected",
          optionId: params.options.findLast(({ kind }) => kind === "reject_once").optionId,
        },
      };
    };
    for (const form of [() => ({ action: "accept", content: { words: "Call it b." } }), undefined]) {
      const agent = form ? lead : scriptedAgent({ turns: (turn) => turn.run("touch a") });
      const { open, prompt } = await connect(new CliUser(pairOf(agent)), { permission, form });
      await prompt(await open(), "Go");
    }
    assert.deepEqual(offered, ["allow,always,deny,chat,explain", "allow,always,deny,chat"]);
    assert.match(lead.notes()[0], /Call it b\./);
  });

  it("lists, loads and replays a session in a new process, and goes on with it", async () => {
    const user = new CliUser(pairOf(scriptedAgent({ turns: (turn) => `I remember ${turn.session.history.length}.` })));
    const first = await connect(user);
    const sessionId = await first.open();
    await first.prompt(sessionId, "Hello");
    assert.equal(textOf(first.updates, "user_message_chunk"), "");
    await first.agent.request("session/close", { sessionId });

    const { agent, updates, prompt } = await connect(user);
    const { sessions } = await agent.request("session/list", { cwd: user.folder });
    assert.deepEqual(
      sessions.map((session) => [session.sessionId, session.title]),
      [[sessionId, "Hello"]],
    );
    await agent.request("session/load", { sessionId, cwd: user.folder, mcpServers: [] });
    assert.deepEqual([textOf(updates.splice(0), "user_message_chunk")], ["Hello"]);
    await prompt(sessionId, "Again");
    assert.equal(textOf(updates).trim(), "I remember 1.");
    await assert.rejects(agent.request("session/load", { sessionId: "../x", cwd: user.folder, mcpServers: [] }), {
      code: -32002,
    });
  });

  it("cancels both roles and withdraws the open question, and ends every process with its input", async () => {
    const lead = scriptedAgent({ turns: [(turn) => turn.sidekick("Go"), "Still here."] });
    const sidekick = scriptedAgent({ turns: (turn) => turn.wire.spawnChild() && turn.run("echo x > made") });
    const asked = [];
    const permission = ({ signal }) => new Promise(() => asked.push(signal));
    const { agent, child, open, prompt, result } = await connect(new CliUser(pairOf(lead, sidekick)), { permission });
    const sessionId = await open();
    const turn = prompt(sessionId, "Go");
    const question = await waitFor(() => asked[0]);
    await agent.notify("session/cancel", { sessionId });
    assert.equal((await turn).stopReason, "cancelled");
    await waitFor(() => question.aborted);
    assert.equal((await prompt(sessionId, "Again")).stopReason, "end_turn");
    const tree = processTree(child.pid);
    child.stdin.end();
    assert.equal((await result).code, 0);
    await waitForExit([...tree, ...sidekick.pids()]);
  });

  it("offers the slash commands, runs them, and gives each refusal its cause", async () => {
    const { open, prompt, updates } = await connect(
      new CliUser(pairOf(scriptedAgent({ turns: (turn) => turn.wire.crash(3, "no cheese") }))),
    );
    const sessionId = await open();
    const { availableCommands } = await waitFor(() => updates.find((update) => update.availableCommands));
    assert.ok(availableCommands.some(({ name }) => name === "assign"));
    await prompt(sessionId, "/turns 5");
    assert.match(textOf(updates), /maxTurns is now 5/);
    await assert.rejects(prompt(sessionId, "/turns many"), /cannot be "many".*from 1 to 1000/);
    await assert.rejects(prompt(sessionId, "Go"), /no cheese/);
    await assert.rejects(open({ cwd: "relative" }), /not the absolute path/);
  });

  it("ends with the cause when a message is over the size limit", async () => {
    const { child, result } = new CliUser().start("acp");
    child.stdin.write("x".repeat(33 * 2 ** 20));
    const { code, stderr } = await result;
    assert.equal(code, 1);
    assert.match(stderr, /33554432/);
  });

  it("forwards an agent's form to a client that takes forms, and declines it for one that does not", async () => {
    const lead = scriptedAgent({
      turns: async (turn) => turn.note(await turn.elicit("Which?", { db: { type: "string", enum: ["pg", "my"] } })),
    });
    const form = ({ requestedSchema }) => ({
      action: "accept",
      content: { db: requestedSchema.properties.db.oneOf[1].const },
    });
    for (const options of [{ form }, {}]) {
      const { open, prompt } = await connect(new CliUser(pairOf(lead)), options);
      await prompt(await open(), "Go");
    }
    assert.deepEqual(
      lead.notes().map(({ content }) => content),
      [{ db: "my" }, undefined],
    );
  });
});
