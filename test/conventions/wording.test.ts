import assert from "node:assert/strict";
import { join } from "node:path";
import { submit } from "../../src/fusion/pair/commands.ts";
import { closePairs, startPair } from "../host/pair.ts";
import { converse } from "../support/host.ts";
import { call } from "../support/model/server.ts";
import { readFiles } from "../support/temp.ts";

const TEST_RULE = { ".cursor/rules/tests.mdc": "---\nglobs: *.test.js\n---\nUse node:test.", "src/old.test.js": "" };
const write = (path) => call("write", { path, content: "new\n" });
const together = (...answers) => ({ calls: answers.flatMap(({ calls }) => calls) });
const resultsOf = (turn) => turn.messages.filter(({ role }) => role === "tool").map(({ text }) => text);

describe("what a model is told of the user's set-up", () => {
  afterEach(closePairs);

  it("has the rules of a new file with the brief that names it, so that it is written once", async () => {
    const { chat, host, model, sidekickHeard } = await startPair({
      lead: [call("sidekick", { message: "Add `src/deep/a.test.js`." }), "Done."],
      sidekick: [write("src/deep/a.test.js"), "Added."],
      files: TEST_RULE,
    });
    await converse(chat, "See src/old.test.js, https://example.test/src/b.test.js and other/c.test.js.");
    assert.match(sidekickHeard()[0], /say so in your report\.\n\n# Project instructions.*\n\nUse node:test/);
    assert.equal(readFiles(host.root)["src/deep/a.test.js"], "new\n");
    assert.doesNotMatch(model.turns("strong")[1].text, /Use node:test/);
  });

  it("stops the commands behind a held change, and lets other files' changes through", async () => {
    const remove = call("bash", { command: "rm old.js" });
    const { chat, host, model } = await startPair({
      config: { permissions: "all" },
      lead: [together(write("a.test.js"), write("b.js"), remove), call("bash", { command: "echo again" }), "Done."],
      files: { ...TEST_RULE, "old.js": "old" },
    });
    await converse(chat, "Go");
    const [held, other, skipped, later] = resultsOf(model.turns()[2]);
    assert.match(held, /^\[Fusion\] Not done.*They follow the last result/);
    assert.match(skipped, /^\[Fusion\] Not run, since a change before it.*Use node:test/s);
    assert.doesNotMatch(skipped, /your report/);
    assert.deepEqual([other, later.trim(), readFiles(host.root)["old.js"]], ["Created.", "again", "old"]);
  });

  it("holds no change for the line of a package's skill", async () => {
    const { chat, leadHeard } = await startPair({
      lead: [write("pkg/a.js"), "Done."],
      files: { "pkg/.claude/skills/bench/SKILL.md": "Time the parser." },
    });
    await converse(chat, "Go");
    assert.match(leadHeard()[1], /^Created\..*bench: Time the parser/s);
  });

  it("explains a skill's placeholders, when it is read and when a brief brings it", async () => {
    const folder = ".claude/skills/note";
    const { chat, host, leadHeard, sidekickHeard } = await startPair({
      lead: [
        call("read", { path: `${folder}/SKILL.md` }),
        call("sidekick", { message: "Skip the note skill." }),
        "Done.",
      ],
      sidekick: ["Done."],
      files: { [`${folder}/SKILL.md`]: `Run \${CLAUDE_SKILL_DIR}/a.sh for $ARGUMENTS on !\`git branch\`.` },
    });
    await converse(chat, "Go");
    const [read, briefed] = [leadHeard()[1], sidekickHeard()[0]];
    assert.ok(read.includes(`[Fusion] In this skill, \${CLAUDE_SKILL_DIR} stands for ${join(host.root, folder)};`));
    for (const text of [read, briefed]) assert.match(text, /\$ARGUMENTS stands for the task.*has not been run/);
    assert.match(briefed, /Follow it if the brief asks for that\. Run its scripts from the working folder/);
  });

  it("leaves out a command's file that is a standing rule", async () => {
    const { chat, model } = await startPair({
      lead: ["Done."],
      files: { "AGENTS.md": "Use tabs.\n", "a.md": "Other text.", ".claude/commands/tidy.md": "See @AGENTS.md, @a.md" },
    });
    await submit(chat, { text: "/tidy" });
    await chat.idle();
    assert.deepEqual(model.turns()[0].text.match(/Use tabs|Other text/g), ["Use tabs", "Other text"]);
  });

  it("says which MCP tools the sidekick lacks", async () => {
    const server = { command: process.execPath, args: ["-e", ""] };
    const notesWith = async (mcpServers) => {
      const { chat, model } = await startPair({ config: { mcpServers }, lead: ["Done."] });
      await converse(chat, "Go");
      return /The sidekick lacks.*/.exec(model.turns()[0].system)?.[0];
    };
    const given = { ...server, sidekick: true };
    assert.equal(
      await notesWith({ a: server, b: given }),
      "The sidekick lacks your MCP tools, except those of b. Call them yourself.",
    );
    assert.equal(await notesWith({ b: given }), undefined);
  });
});
