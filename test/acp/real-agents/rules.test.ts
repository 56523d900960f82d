import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { converse } from "../../support/host.ts";
import { writeFiles } from "../../support/temp.ts";
import { chosenAgents, Rig } from "./rig.ts";

const ALWAYS = [
  "AGENTS.md",
  "CLAUDE.md",
  "CLAUDE.local.md",
  ".claude/CLAUDE.md",
  ".claude/rules/a.md",
  ".github/copilot-instructions.md",
  ".clinerules",
  "imported.md",
];
const USERS = [".claude/CLAUDE.md", ".codex/AGENTS.md", ".agents/AGENTS.md", ".copilot/copilot-instructions.md"];
const filesOf = (names, mark) => Object.fromEntries(names.map((name) => [name, `${mark} ${name}!\n`]));

for (const name of chosenAgents()) {
  describe(`rules, with ${name} as the sidekick`, () => {
    let rig: Rig;
    before(async function () {
      this.timeout(600_000); // The agent may have to be installed.
      rig = await Rig.start(name, "sidekick");
    });
    after(() => rig.close());

    it("all arrive, none twice, and stay as they were in a resumed session", async () => {
      const { test, agent } = rig;
      test.options.env = { ...test.options.env, HOME: agent.home };
      await test.reload();
      writeFiles(agent.home, filesOf(USERS, "Mine"));
      writeFiles(test.root, {
        ...filesOf(ALWAYS, "Rule"),
        "AGENTS.md": "Rule AGENTS.md!\n\n@imported.md\n",
        ".cursorrules": "Rule CLAUDE.md!\n",
        ".cursor/rules/ts.mdc": "---\nglobs: *.ts\n---\nScoped text.",
        "pkg/AGENTS.md": "Nested text.",
      });
      execFileSync("sh", ["-c", "git init -q; git add ."], { cwd: test.root });
      rig.scriptAgent("Done.");
      const chat = test.host.newChat();
      await converse(chat, "Go");

      const [{ text }] = rig.requests();
      const expected = [...ALWAYS.map((file) => `Rule ${file}!`), ...USERS.map((file) => `Mine ${file}!`)];
      assert.deepEqual(text.match(/(Rule|Mine) \S+!/g).sort(), expected.sort());
      assert.match(text, /- \.cursor\/rules\/ts\.mdc, for \*\.ts/);
      assert.doesNotMatch(text, /Scoped text|Nested text/);

      writeFiles(test.root, { ".clinerules": "Edited since." });
      await test.reload();
      rig.scriptAgent("Done again.");
      await converse(await test.host.openChat(chat.id), "Again");
      const resumed = rig.requests()[1].text;
      assert.equal(resumed.match(/Rule \.clinerules!/g)?.length, 1);
      assert.doesNotMatch(resumed, /Edited since/);
    });
  });
}
