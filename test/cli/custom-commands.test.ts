import assert from "node:assert/strict";
import { CliUser } from "../support/cli.ts";
import { scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { tempDir } from "../support/temp.ts";

describe("fusion run with a slash command of the workspace's", () => {
  it("runs a command file and a document, and answers a mistyped name by itself", async () => {
    const model = await startModelServer(steps({ strong: ["Fixed.", "All green."] }));
    try {
      const folder = tempDir({
        ".claude/commands/fix.md": "Fix $0 on !`cat branch.txt`.",
        "branch.txt": "main\n",
        "docs/release.md": "Result: <Prompt>Check.</Prompt>",
      });
      const user = new CliUser(scriptedSettings(model.url), { folder });
      const typo = await user.run("run", "/fxi 7");
      assert.deepEqual([typo.code, model.requests.length], [1, 0]);
      assert.match(typo.stderr, /Did you mean \/fix\?/);
      const fix = await user.run("run", '/fix "the bug"');
      assert.deepEqual([fix.code, fix.stdout], [0, "Fixed.\n"], fix.stderr);
      assert.match(model.turns()[0].latest, /Fix the bug on main\./);
      const release = await user.run("run", "--json", "/release");
      assert.deepEqual([release.code, JSON.parse(release.stdout).answer.trim()], [0, "Result: All green."]);
    } finally {
      await model.close();
    }
  });
});
