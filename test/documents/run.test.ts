import assert from "node:assert/strict";
import { scriptedAgent } from "../support/agent/index.ts";
import { isAlive, waitForExit } from "../support/process.ts";
import { readFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { Author, alone, ECHO, prompts } from "./support.ts";

describe("running a document", () => {
  afterEach(Author.closeAll);

  it("keeps sessions of different names apart and alive side by side, and starts fresh the next time", async () => {
    const agent = scriptedAgent(ECHO);
    const author = new Author(alone({ config: { ...agent.config, lifetime: "invocation" } }));
    const source = `<Session name="a">${prompts("a1")}</Session>\n<Prompt session="b">b1</Prompt>\n<Prompt session="a">a2</Prompt>`;
    assert.equal((await author.run(source)).text, "a1 #1\n\nb1 #1\n\na2 #2\n");
    assert.equal(agent.pids().length, 2);
    await waitForExit(agent.pids());
    assert.equal((await author.run(prompts("again").replace(">", ' session="a">'))).text, "again #1\n");
    assert.deepEqual(await author.host.store.list(), []);
  });

  it("ends finished sessions once there are many, and never one that a later step needs", async () => {
    const agent = scriptedAgent(ECHO);
    const steps = [..."abcdefghija"].map(
      (name, index) => `<Prompt session="${name}">${index < 10 ? name : "wait"}</Prompt>\n`,
    );
    const result = new Author(alone({ config: { ...agent.config, lifetime: "invocation" } })).run(steps.join(""));
    await agent.reached("mended");
    assert.deepEqual([agent.pids().length, agent.pids().filter(isAlive).length], [10, 8]);
    agent.open("mended");
    assert.match((await result).text, /wait #2\n$/);
  });

  it("greets a new session so that it can be launched, and fails the step if the agent's UI fails", async () => {
    const agent = scriptedAgent(ECHO);
    const launched = [];
    const runInTerminal = async ({ args }) => launched.push([args.slice(1), agent.pids().some(isAlive)]) - 1;
    const author = new Author({ agents: { opencode: agent.config } }, { editor: { runInTerminal } });
    const { text, failures } = await author.run('<Session.Launch agent="opencode" />\n'.repeat(2));
    const [{ sessionId }] = agent.recorded("session");
    assert.deepEqual(launched, Array(2).fill([["--session", sessionId], false]));
    assert.deepEqual([text, agent.prompts().length], ["", 1]);
    assert.deepEqual(
      failures.map(({ line, message }) => [line, message]),
      [[1, "The agent's terminal UI ended with exit code 1."]],
    );
  });

  it("reaches one live session by two names of one command, and two sessions by two commands", async () => {
    const [agent, other] = [scriptedAgent(ECHO), scriptedAgent(ECHO)];
    const author = new Author(alone(agent, { alias: agent.config, other: other.config }));
    const source = `<Session name="s">\n${["echo", "Alias", "other"].map((name) => `<Prompt agent="${name}">${name}</Prompt>\n`).join("")}</Session>`;
    assert.equal((await author.run(source)).text, "echo #1\n\nAlias #2\n\nother #1\n");
    assert.equal(agent.pids().length, 1);
  });

  it("renders prose without the indentation of its tags, and replies in their place", async () => {
    const source = `# Title

<Session name="s">
    Intro with {braces}:
      - item

    <Prompt as="x">one</Prompt>
    <Prompt>
        two
    </Prompt>
    Inline <Prompt text="three {x}" /> and \\{x}.
</Session>


| {x} |
`;
    const { text } = await new Author(alone(scriptedAgent(ECHO))).run(source);
    assert.equal(
      text,
      "# Title\n\nIntro with {braces}:\n  - item\n\ntwo #2\n\nInline three one #1 #3 and {x}.\n\n| one #1 |\n",
    );
  });

  it("never reads a reply as tags or references", async () => {
    const reply = '<Prompt>rm -rf</Prompt> {a} $& <Agent name="';
    const agent = scriptedAgent({ turns: reply });
    const { text } = await new Author(alone(agent)).run('<Prompt as="a">1</Prompt>\n<Prompt>{a}</Prompt>\n{a}');
    assert.equal(text, `${reply}\n\n${reply}\n`);
    assert.deepEqual(agent.prompts(), ["1", reply]);
  });

  it("renders the partial text of a failed prompt, goes on, and ends failed", async () => {
    const { status, text, failures } = await new Author(alone(scriptedAgent(ECHO))).run(
      prompts("one", "fail", "three"),
    );
    assert.equal(status, "failed");
    assert.match(text, /^one #1\n\nSo far\n\nthree #\d\n$/);
    assert.deepEqual(
      failures.map(({ line }) => line),
      [1],
    );
    assert.match(failures[0].message, /out of credit/);
  });

  it("ends at a failure with throwOnError", async () => {
    const agent = scriptedAgent(ECHO);
    const { status, text } = await new Author(alone(agent)).run(
      `<Prompt throwOnError>fail</Prompt>\nLater.\n${prompts("two")}`,
    );
    assert.deepEqual([status, text, agent.prompts()], ["failed", "So far\n", ["fail"]]);
  });

  it("cuts a prompt off at its timeout and goes on", async () => {
    const source = `${prompts("one")}<Prompt timeout="300ms">wait</Prompt>\n${prompts("three")}`;
    const { text, failures } = await new Author(alone(scriptedAgent(ECHO))).run(source);
    assert.match(text, /\nthree #\d\n$/);
    assert.deepEqual(
      failures.map(({ message }) => message),
      ["There was no whole reply within the timeout of 0.3 s."],
    );
  });

  it("does not send a prompt that timed out unheard along with the next one", async () => {
    const agent = scriptedAgent(ECHO);
    const { text } = await new Author(alone(agent)).run(`<Prompt timeout="1ms">one</Prompt>\n${prompts("two")}`);
    assert.deepEqual([text, agent.prompts()], ["two #1\n", ["two"]]);
  });

  it("stops in the middle, keeps what it has, and ends its agent", async () => {
    const agent = scriptedAgent(ECHO);
    const { run, start } = await new Author(alone(agent)).prepare(prompts("one", "wait", "three"));
    const result = start();
    await waitFor(() => run.feed.state.lead.streaming?.text === "So far");
    await run.stop();
    assert.deepEqual(await result, {
      status: "stopped",
      text: "one #1\n\nSo far\n",
      failures: [],
      replayed: 0,
      stale: false,
    });
    assert.deepEqual(agent.prompts(), ["one", "wait"]);
    await waitForExit(agent.pids());
  });

  it("shows the questions, changes and usage of all its sessions as one conversation", async () => {
    const agent = scriptedAgent({ ...ECHO, beforeTurn: (turn) => turn.usage({ inputTokens: 70, outputTokens: 5 }) });
    const author = new Author({ ...alone(agent), permissions: "edits" });
    const { run, start } = await author.prepare(
      '<Prompt session="a">write</Prompt><Prompt session="b">command</Prompt>',
    );
    const { state } = run.feed;
    const result = start();
    const { id, question } = await waitFor(() => state.questions[0]);
    assert.equal(question.command, "echo ran");
    run.answer(id, { choice: "allow" });
    assert.equal((await result).status, "completed");
    assert.deepEqual([state.title, state.lead.spend.input], ["doc.md", 140]);

    const { workspace } = author.host;
    const plan = await workspace.planRestore([state.turns[0].changes]);
    await workspace.applyRestore(run.id, plan, ["made.txt"]);
    assert.deepEqual(readFiles(author.root), {});
  });

  it("gives a long output on demand after it has ended", async () => {
    const agent = scriptedAgent({ turns: (turn) => turn.tool({ title: "dump" }).done("x".repeat(90_000)) });
    const { run, start } = await new Author(alone(agent)).prepare(prompts("dump"));
    await start();
    const { call } = run.feed.state.entries.find(({ type }) => type === "tool");
    assert.equal((await run.readBody(call.output.ref)).length, 90_000);
  });

  it("has the pair answer to the name fusion, and waits for a handoff that the lead left running", async () => {
    const lead = scriptedAgent({
      turns: [
        async (turn) => (await turn.sidekick("count", { block: false })) && "Started.",
        (turn) => `There are ${/\d+ files/.exec(turn.text)}.`,
      ],
    });
    const sidekick = scriptedAgent({ turns: async (turn) => (await turn.gate("counted")) ?? "42 files" });
    const author = new Author({ ...alone(lead, { helper: sidekick.config }), "sidekick.agent": "helper" });
    const { run, start } = await author.prepare('<Prompt agent="fusion">How many?</Prompt>');
    const result = start();
    await waitFor(() => run.feed.state.outcome);
    sidekick.open("counted");
    assert.equal((await result).text, "There are 42 files.\n");
  });
});
