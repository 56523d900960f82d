import assert from "node:assert/strict";
import { appendFileSync, cpSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bringOverWorkflows, StaleWorkflowError } from "../../src/documents/journal.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { tempDir } from "../support/temp.ts";
import { Author, alone, ECHO, prompts } from "./support.ts";

function setUp() {
  const agent = scriptedAgent(ECHO);
  const author = new Author(alone(agent));
  const journal = () => globSync(join(author.stateDir, "workflows", "*", "journal.jsonl"))[0];
  return { agent, author, journal };
}

describe("a workflow", () => {
  afterEach(Author.closeAll);

  it("continues after a stop at the first unfinished prompt, in the same conversation", async () => {
    const { agent, author } = setUp();
    const source = `<Prompt as="a">one</Prompt>\n${prompts("wait", "after {a}")}`;
    const { run, start } = await author.prepare(source, "workflow");
    const stopped = start();
    await agent.reached("mended");
    await assert.rejects(author.run(source, "workflow"), /already running/);
    await run.stop();
    assert.equal((await stopped).status, "stopped");

    await author.reload();
    agent.open("mended");
    const { status, text, replayed } = await author.run(source, "workflow");
    assert.deepEqual([status, replayed], ["completed", 1]);
    assert.match(text, /^wait #\d\n\nafter one #1 #\d\n$/);
    assert.deepEqual(agent.prompts(), ["one", "wait", "wait", "after one #1"]);
    assert.equal(new Set(agent.received("session/prompt").map(({ sessionId }) => sessionId)).size, 1);
    assert.deepEqual(
      (await author.host.store.list()).map(({ title }) => title),
      ["doc.md"],
    );
  });

  it("replays when finished without starting an agent, takes up new steps, and can start afresh", async () => {
    const { agent, author } = setUp();
    await author.run(prompts("one", "two"), "workflow");
    const reworded = `New prose.\r\n<Prompt timeout="1m">\r\n  one\r\n</Prompt>\r\n${prompts("two")}`;
    assert.equal((await author.run(reworded, "workflow")).text, "New prose.\n\none #1\n\ntwo #2\n");
    assert.equal(agent.pids().length, 1);
    assert.equal((await author.run(prompts("one", "two", "three"), "workflow")).text, "one #1\n\ntwo #2\n\nthree #3\n");
    assert.equal((await author.run(prompts("two"), "afresh")).text, "two #1\n");
    assert.deepEqual(agent.prompts(), ["one", "two", "three", "two"]);
  });

  it("says which finished step was edited, and changes nothing", async () => {
    const { agent, author, journal } = setUp();
    await author.run(prompts("one", "two"), "workflow");
    const before = readFileSync(journal(), "utf8");
    for (const edited of [
      prompts("one", "2"),
      prompts("one", "new", "two"),
      `${prompts("one")}<Prompt session="s">two</Prompt>`,
    ]) {
      const isStale = (error) =>
        error instanceof StaleWorkflowError && /^doc\.md:2:1: This step was edited/.test(error.message);
      await assert.rejects(author.run(edited, "workflow"), isStale);
    }
    assert.deepEqual([readFileSync(journal(), "utf8"), agent.pids().length], [before, 1]);
  });

  it("asks a failed prompt again, with the later ones that had heard its answer and no others", async () => {
    const { agent, author } = setUp();
    const source = `<Prompt as="a">fail</Prompt>
<Prompt>same session</Prompt>
<Prompt session="b">unrelated</Prompt>
<Prompt session="c">told: {a}</Prompt>`;
    assert.equal((await author.run(source, "workflow")).status, "failed");
    agent.open("mended");
    assert.equal((await author.run(source, "workflow")).status, "completed");
    const again = agent
      .prompts()
      .slice(4)
      .map((text) => text.split("\n").at(-1).replace(/ #\d/, ""));
    assert.deepEqual(again, ["fail", "same session", "told: fail"]);
  });

  it("takes an answer from the chat when a crash tore its line in the journal", async () => {
    const { agent, author, journal } = setUp();
    await author.run(prompts("one"), "workflow");
    writeFileSync(journal(), readFileSync(journal(), "utf8").slice(0, -9));
    for (const _ of [1, 2])
      assert.equal((await author.run(prompts("one", "two"), "workflow")).text, "one #1\n\ntwo #2\n");
    assert.deepEqual(agent.prompts(), ["one", "two"]);
  });

  it("does not go on in a new conversation when its chat was deleted", async () => {
    const { agent, author } = setUp();
    await author.run(prompts("one"), "workflow");
    await author.host.deleteChat((await author.host.store.list())[0].id);
    const { status, stale, text } = await author.run(prompts("one", "two", "three"), "workflow");
    assert.deepEqual([status, stale, text, agent.prompts()], ["failed", true, "one #1\n", ["one"]]);
  });

  it("leaves a journal from a newer version untouched, even to start afresh", async () => {
    const { author, journal } = setUp();
    await author.run("No prompts.", "workflow");
    const newer = '{"format":"fusion-workflow","version":2}\n';
    writeFileSync(journal(), newer);
    for (const mode of ["workflow", "afresh"]) await assert.rejects(author.run(prompts("one"), mode), /newer version/);
    assert.equal(readFileSync(journal(), "utf8"), newer);
  });

  it("starts nothing when its journal cannot be written", async () => {
    const { agent, author } = setUp();
    appendFileSync(join(author.stateDir, "workflows"), "a file in the way");
    await assert.rejects(author.run(prompts("one"), "workflow"), /The workflow cannot be saved in /);
    assert.deepEqual(agent.pids(), []);
  });

  it("replays the stored sample of format 1, brought over from a moved folder", async () => {
    const { agent, author } = setUp();
    const old = tempDir();
    cpSync(join(import.meta.dirname, "..", "fixtures", "stored", "v1", "workflows"), join(old, "workflows"), {
      recursive: true,
    });
    await bringOverWorkflows(old, author.stateDir);
    const { text } = await author.run(`<Prompt as="a">one</Prompt>\n${prompts("after {a}")}`, "workflow");
    assert.deepEqual([text, agent.pids()], ["after one #1 #2\n", []]);
  });
});
