import assert from "node:assert/strict";
import { submit } from "../../src/fusion/pair/commands.ts";
import { converse, noticesOf } from "../support/host.ts";
import { closePairs, startPair } from "./pair.ts";

const files = {
  "CLAUDE.md": "Indent with tabs.",
  ".cursor/rules/review.mdc": "---\nglobs: src/api/**\n---\nCheck all input.",
  ".cursor/rules/broken.mdc": "---\nglobs: never closed",
  ".claude/skills/review/SKILL.md": "---\ndescription: Look over a change\n---\nRead the diff first.",
  ".claude/commands/fix.md": "Fix $0.",
};

async function context(chat, argument = "") {
  await submit(chat, { text: `/context ${argument}` });
  return noticesOf(chat).at(-1);
}

describe("/context", () => {
  afterEach(closePairs);

  it("lists each thing with its source, its time, its cost and its roles, and calls no model", async () => {
    const { chat, model } = await startPair({ files });
    const text = await context(chat);
    const [, rule] = /^- CLAUDE\.md: always · both roles · (\d+) tokens always$/m.exec(text);
    const [, skill] = /^- review: \.claude\/skills\/review\/SKILL\.md · .* (\d+) tokens always, \d+ when used$/m.exec(
      text,
    );
    assert.match(text, /^- .*\.cursor\/rules\/review\.mdc.* src\/api\/\*\* · both roles · \d+ tokens when used$/m);
    assert.match(text, /^Commands\n- \/fix: /m);
    assert.match(text, /^Not loaded\n- \.cursor\/rules\/broken\.mdc is not loaded: /m);
    const total = Number(rule) + Number(skill);
    assert.match(text, new RegExp(`about ${total} tokens for the lead, and ${total} for the sidekick\\.`));
    assert.equal(model.requests.length, 0);
  });

  it("switches a rule and a skill for the next message, and says what that costs", async () => {
    const { chat, model } = await startPair({ files, lead: ["One.", "Two.", "Three."] });
    await converse(chat, "Go");
    assert.match(
      await context(chat, "OFF claude.md"),
      /^CLAUDE\.md is now off .* next message, .* cache is written anew/,
    );
    await context(chat, "off skill:review");
    await converse(chat, "Again");
    await context(chat, "on CLAUDE.md");
    await converse(chat, "Once more");
    assert.deepEqual(
      model.turns("strong").map(({ raw }) => [raw.includes("Indent with tabs"), raw.includes("Look over a change")]),
      [
        [true, true],
        [false, false],
        [true, false],
      ],
    );
  });

  it("refuses what it cannot make out, and changes nothing", async () => {
    const { chat } = await startPair({ files: { ...files, ".claude/commands/review.md": "Review." } });
    await assert.rejects(context(chat, "off review"), /Several are named review\. Say which: .*skill:\.claude/);
    await assert.rejects(context(chat, "off nothing"), /No rule, skill, command or server is named nothing/);
    await assert.rejects(context(chat, "drop fix"), /For \/fix, \/context takes on, off/);
    await assert.rejects(context(chat, "off"), /Usage/);
    assert.doesNotMatch(await context(chat), /\(off\)/);
  });

  it("gives a server to the sidekick, and starts none", async () => {
    const servers = JSON.stringify({ mcpServers: { review: { command: "absent" } } });
    const { chat } = await startPair({ files: { ...files, ".mcp.json": servers } });
    assert.match(await context(chat), /^- review: \.mcp\.json · .* · lead · .*\n {2}It needs your consent/m);
    assert.match(await context(chat, "give review"), /the sidekick has/);
    assert.match(await context(chat), /^- review: \.mcp\.json · .* · both roles · /m);
  });

  it("tells what an outside agent loads by itself", async () => {
    const { chat } = await startPair({ files, config: { "lead.agent": "claude", "lead.model": null } });
    const text = await context(chat);
    assert.deepEqual(text.match(/^- \S+(?=: .*Claude Code loads it without Fusion)/gm), ["- CLAUDE.md", "- review"]);
    assert.match(await context(chat, "off CLAUDE.md"), /Claude Code loads it by itself, which this does not change/);
  });
});
