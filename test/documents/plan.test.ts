import assert from "node:assert/strict";
import { preparePlan } from "../../src/documents/start.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { call, scriptedConfig, startModelServer, steps } from "../support/model/server.ts";
import { readFiles, writeFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { Author, alone, ECHO } from "./support.ts";

const DRAFT = '# Review\n\n<Prompt agent="echo">check</Prompt>';

describe("a plan", () => {
  let model: Awaited<ReturnType<typeof startModelServer>>;
  beforeEach(async () => {
    model = await startModelServer(() => DRAFT);
  });
  afterEach(() => Promise.all([Author.closeAll(), model.close()]));

  function setUp(options = {}) {
    const agent = scriptedAgent(ECHO);
    const config = { ...scriptedConfig(model.url), enabled: false, permissions: "all", agents: { echo: agent.config } };
    return { agent, author: new Author(config, options) };
  }

  async function runAnswering(author: Author, choice: string, mode = "run") {
    const { run, start } = await author.prepare("Before.\n<Plan>Review it.</Plan>\nAfter.", mode);
    const result = start();
    const { id, question } = await waitFor(() => run.feed.state.questions[0]);
    assert.equal(question.detail, DRAFT);
    run.answer(id, { choice });
    return (await result).text;
  }

  it("is drafted without changing the workspace, sent back with its errors, and taken out of its fence", async () => {
    const withFence = `${DRAFT}\n\n\`\`\`sh\nnpm test\n\`\`\``;
    const write = call("write", { path: "made.txt", content: "x" });
    const bash = call("bash", { command: "echo x > ran.txt" });
    model.use(
      steps({
        strong: [write, bash, '<Prompt agent="nobody">x</Prompt>', `Here:\n\`\`\`md\n${withFence}\n\`\`\`\nEnjoy.`],
      }),
    );
    const { agent, author } = setUp();
    assert.equal(await preparePlan(author.host).start("Review $& {{agents}}"), `${withFence}\n`);
    assert.match(
      model.turns("strong")[0].latest,
      /\nReview \$& \{\{agents\}\}\n.*The names are: fusion, builtin, .*echo\./s,
    );
    assert.match(model.turns("strong")[3].latest, /draft:1:1: There is no agent "nobody"/);
    assert.deepEqual([readFiles(author.root), agent.pids()], [{}, []]);
  });

  it("is drafted by the user's own agent, which is denied all but reading whatever the permissions", async () => {
    const agent = scriptedAgent({
      data: DRAFT,
      turns: async (turn) => {
        const direct = { path: `${turn.session.cwd}/direct.txt`, content: "x" };
        await turn.request("fs/write_text_file", direct).catch(() => {});
        await turn.write("made.txt", "x");
        await turn.run("echo x > ran.txt");
        return turn.data;
      },
    });
    for (const enabled of [false, true]) {
      const author = new Author({ ...alone(agent), enabled, "sidekick.agent": "echo", permissions: "all" });
      assert.equal(await preparePlan(author.host).start("Review"), `${DRAFT}\n`);
      assert.deepEqual(readFiles(author.root), {});
    }
  });

  it("fails if such an agent writes without asking, and takes back what is surely the agent's", async () => {
    const agent = scriptedAgent({
      data: DRAFT,
      turns: async (turn) => {
        await turn.write("mine.txt", "agent", { ask: false });
        await turn.run("echo x> ran.txt", { ask: false });
        return turn.data;
      },
    });
    const author = new Author(alone(agent));
    writeFiles(author.root, { "mine.txt": "user" });
    await assert.rejects(
      preparePlan(author.host).start("Review"),
      /Files changed while "echo" drafted.* Put back: mine\.txt\. Left as they are.*: ran\.txt\./,
    );
    assert.deepEqual(Object.keys(readFiles(author.root)), ["mine.txt", "ran.txt"]);
    assert.equal(readFiles(author.root)["mine.txt"], "user");
  });

  it("is given up after three drafts that cannot run", async () => {
    model.use(steps({ strong: ["I cannot.", "<Plan>more</Plan>", "<Prompt>open"] }));
    await assert.rejects(
      preparePlan(setUp().author.host).start("Review"),
      /After 3 attempts .*\ndraft:1:1: <Prompt> is not closed/,
    );
    assert.match(model.turns("strong")[1].latest, /no <Prompt>/);
    assert.match(model.turns("strong")[2].latest, /cannot hold another <Plan>/);
  });

  it("is shown and not run when it is declined, or when nobody can be asked", async () => {
    const shown = `Before.\n\n\`\`\`md\n${DRAFT}\n\`\`\`\n\nAfter.\n`;
    const [attended, unattended] = [setUp(), setUp({ attended: false })];
    assert.equal(await runAnswering(attended.author, "keep"), shown);
    const { status, text } = await unattended.author.run("Before.\n<Plan>Review it.</Plan>\nAfter.");
    assert.deepEqual([status, text, attended.agent.pids(), unattended.agent.pids()], ["completed", shown, [], []]);
  });

  it("runs in its place once approved, and a workflow replays the draft, the approval and the steps", async () => {
    const { agent, author } = setUp();
    const rendered = "Before.\n\n# Review\n\ncheck #1\n\nAfter.\n";
    assert.equal(await runAnswering(author, "run", "workflow"), rendered);
    assert.equal((await author.run("Before.\n<Plan>Review it.</Plan>\nAfter.", "workflow")).text, rendered);
    assert.deepEqual([agent.prompts(), model.turns("strong").length], [["check"], 1]);
  });
});
