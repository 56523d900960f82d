import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { realAgent } from "../support/agents/index.ts";
import { CliUser } from "../support/cli.ts";
import { startModelServer } from "../support/model/server.ts";
import { processTree, waitForExit } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { Author, manualExamples } from "./support.ts";

const WORKFLOW = `<Agent name="claude">
  <Session name="release">
    <Prompt as="first">step-1</Prompt>
    <Prompt>step-2</Prompt>
    <Prompt>step-3, after {first}</Prompt>
  </Session>
</Agent>
`;

describe("documents with the real Claude adapter", function () {
  this.timeout(300_000);
  let model: Awaited<ReturnType<typeof startModelServer>>;
  beforeEach(async () => {
    model = await startModelServer(() => "Noted.");
  });
  afterEach(() => Promise.all([Author.closeAll(), model.close()]));

  it("survives kill -9 in a workflow's second step without repeating the first", async () => {
    const asked: string[] = [];
    model.use(({ latest }) => {
      const step = [...latest.matchAll(/step-(\d)/g)].at(-1)[1];
      asked.push(step);
      return asked.length === 2 ? { hold: new Promise(() => {}) } : `answer-${step}`;
    });
    const settings = { "fusion.agents": { claude: realAgent("claude", model.url).entry } };
    const user = new CliUser(settings, { folder: tempDir({ "release.md": WORKFLOW }) });
    const killed = user.start("doc", "--workflow", "release.md");
    await model.waitFor(({ kind, latest }) => kind === "turn" && latest.includes("step-2"));
    const started = processTree(killed.child.pid);
    killed.child.kill("SIGKILL");
    await waitForExit(started);

    const { code, stdout, stderr } = await user.run("doc", "--workflow", "release.md");
    assert.deepEqual([code, stdout], [0, "answer-2\n\nanswer-3\n"], stderr);
    assert.deepEqual(asked, ["1", "2", "2", "3"]);
    const { messages, latest } = model.turns().at(-1);
    const said = messages.filter(({ role }) => role === "assistant").map(({ text }) => text);
    assert.deepEqual(
      said.filter((text) => text.startsWith("answer")),
      ["answer-1", "answer-2"],
    );
    assert.match(latest, /step-3, after answer-1/);

    const requests = model.requests.length;
    assert.equal((await user.run("doc", "--workflow", "release.md")).stdout, stdout);
    assert.equal(model.requests.length, requests);
  });

  it("hands the manual's session to Claude's own program, and goes on with what was said there", async () => {
    // The same command that a terminal would run, with one message typed for the user.
    const runInTerminal = async ({ command, args, env, cwd }) => {
      const running = promisify(execFile)(command, [...args, "--print", "typed-in-the-terminal"], { env, cwd });
      running.child.stdin.end();
      await running;
      return 0;
    };
    const author = new Author(
      { agents: { claude: realAgent("claude", model.url).entry } },
      { editor: { runInTerminal } },
    );
    const { text, failures } = await author.run(manualExamples().launch);
    assert.deepEqual([text, failures], ["Noted.\n", []]);
    assert.match(model.turns().at(-1).text, /Read the failing test.*typed-in-the-terminal.*Sum up what we found/s);
  });
});
