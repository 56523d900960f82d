import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { standInDevin } from "../support/agent/devin.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser } from "../support/cli.ts";
import { scriptedSettings, startModelServer } from "../support/model/server.ts";
import { waitForExit } from "../support/process.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";
import { ECHO, manualExamples, prompts } from "./support.ts";

const DRAFT = "<Prompt>Try each command.</Prompt>";

function userOf(agent: { config: object }, files: Record<string, string | Uint8Array>): CliUser {
  const settings = { "fusion.enabled": false, "fusion.lead.agent": "echo", "fusion.agents": { echo: agent.config } };
  return new CliUser(settings, { folder: tempDir(files) });
}

describe("the manual's examples", () => {
  const { review, release, text, plan } = manualExamples();
  let model: Awaited<ReturnType<typeof startModelServer>>;
  let user: CliUser;
  before(async () => {
    model = await startModelServer(({ latest, messages }) => {
      if (latest.includes("Write an agent document")) return DRAFT;
      return `${messages.filter(({ role }) => role === "user").length}. ${latest.trim().split("\n").at(-1)}`;
    });
    user = new CliUser(scriptedSettings(model.url), { folder: tempDir({ release, text, plan }) });
  });
  after(() => model.close());

  it("runs the review against Devin in one conversation, and stores nothing of it", async () => {
    const devin = standInDevin(ECHO);
    const user = new CliUser(
      { "fusion.permissions": "all" },
      { folder: tempDir({ "révision 1.md": review }), env: { PATH: devin.PATH } },
    );
    const { code, stdout, stderr } = await user.run("doc", "révision 1.md");
    const rendered =
      "Given what you just said, what should I check? #2\n\nThe change: Read the diff and say what changed. #1\n";
    assert.deepEqual([code, stdout], [0, rendered], stderr);
    assert.match(stderr, /Step 2 of 2 · devin · review/);
    assert.deepEqual(
      devin.recorded("start").map(({ args }) => args),
      [["acp"]],
    );
    await waitForExit(devin.pids());
    const stored = JSON.stringify([readFiles(user.state), readFiles(user.env.HOME)]);
    for (const secret of [...devin.ids(), "changed. #1"]) assert.equal(stored.includes(secret), false, secret);
  });

  it("runs the release check with the pair and the built-in agent", async () => {
    const { stdout, stderr } = await user.run("doc", "release");
    const expected =
      "# Release check\n\n1. 1. Run the tests and list each failure with its cause.\n\n2. Is any of them flaky?\n";
    assert.equal(stdout, expected, stderr);
  });

  it("leaves as text what the manual says", async () => {
    assert.equal(
      (await user.run("doc", "text")).stdout,
      "`<Prompt>` sets {answer}: 1. Is Array<string> right when a < b, given { a: 1 } and /users/{id}?\n\n<!-- <Prompt>Not today.</Prompt> -->\n",
    );
  });

  it("prints a plan, from the tag and from the verb, without running it", async () => {
    assert.equal((await user.run("doc", "plan")).stdout, `\`\`\`md\n${DRAFT}\n\`\`\`\n`);
    const { code, stdout } = await user.run("plan", "Check", "the README");
    assert.deepEqual([code, stdout], [0, `${DRAFT}\n`]);
    assert.equal(
      model.requests.some(({ latest }) => latest.endsWith("Try each command.")),
      false,
    );
  });
});

describe("fusion doc", () => {
  it("prints what there is after a failure, names the line, and exits with 1", async () => {
    const { code, stdout, stderr } = await userOf(scriptedAgent(ECHO), { "a.md": prompts("one", "fail") }).run(
      "doc",
      "a.md",
    );
    assert.deepEqual([code, stdout], [1, "one #1\n\nSo far\n"]);
    assert.match(stderr, /fusion: a\.md:2:1: .*out of credit/);
  });

  it("warns of a reply that is shown nowhere, as when its name stands in a fence", async () => {
    const source = `<Prompt as="diff">one</Prompt>\n${prompts("\n```\n{diff}\n```\n")}`;
    const { code, stderr } = await userOf(scriptedAgent(ECHO), { "a.md": source }).run("doc", "a.md");
    assert.equal(code, 0);
    assert.match(stderr, /a\.md:1:1: This reply is shown nowhere/);
  });

  it("finds a workflow's answers after its folder has moved and been adopted", async () => {
    const agent = scriptedAgent(ECHO);
    const user = userOf(agent, { "a.md": prompts("one") });
    await user.run("doc", "--workflow", "a.md");
    const old = user.folder;
    user.folder = join(tempDir(), "moved");
    renameSync(old, user.folder);
    await user.run("adopt", old);
    assert.deepEqual([(await user.run("doc", "--workflow", "a.md")).stdout, agent.prompts()], ["one #1\n", ["one"]]);
  });

  it("names the cause when a file cannot be a document", async () => {
    const agent = scriptedAgent(ECHO);
    const wide = Buffer.from(`\uFEFF${prompts("one")}`, "utf16le");
    const user = userOf(agent, { "wide.md": wide, "big.md": prompts("one").repeat(200_000), "dir/a": "" });
    const causes = {
      "wide.md": /not UTF-8/,
      "big.md": /at most 2 MB/,
      "none.md": /There is no file none\.md/,
      dir: /dir cannot be read/,
    };
    for (const [name, cause] of Object.entries(causes)) {
      const { code, stdout, stderr } = await user.run("doc", name);
      assert.deepEqual([code, stdout], [1, ""]);
      assert.match(stderr, cause);
    }
    assert.deepEqual(agent.pids(), []);
  });

  it("continues a workflow after Ctrl+C, and says how to go on after an edit", async function () {
    if (process.platform === "win32") this.skip();
    const agent = scriptedAgent(ECHO);
    const user = userOf(agent, { "a.md": prompts("one", "wait") });
    const first = user.start("doc", "--workflow", "a.md");
    await agent.reached("mended");
    first.child.kill("SIGINT");
    assert.equal((await first.result).code, 130);
    agent.open("mended");
    assert.match((await user.run("doc", "--workflow", join(user.folder, "a.md"))).stdout, /^one #1\n\nwait #\d\n$/);

    writeFiles(user.folder, { "a.md": prompts("uno") });
    assert.match((await user.run("doc", "--workflow", "a.md")).stderr, /a\.md:1:1: This step was edited.*\n.*--afresh/);
    assert.equal((await user.run("doc", "--afresh", "a.md")).stdout, "uno #1\n");
    assert.deepEqual(agent.prompts(), ["one", "wait", "wait", "uno"]);
  });

  it("refuses a launch where there is no terminal", async () => {
    const { code, stderr } = await new CliUser({}, { folder: tempDir({ a: manualExamples().launch }) }).run("doc", "a");
    assert.equal(code, 1);
    assert.match(stderr, /a:3:5: There is no terminal/);
  });
});
