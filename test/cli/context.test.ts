import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { CliUser } from "../support/cli.ts";
import { scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { cleanEnv } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";

describe("context on the command line", () => {
  it("lists and switches the set-up without a model call, and attaches @git", async () => {
    const model = await startModelServer(steps({ strong: ["Reviewed."] }));
    try {
      const folder = tempDir({ ".claude/commands/fix.md": "Fix it.", "a.txt": "new words\n" });
      execFileSync("git", ["init", "-q"], { cwd: folder, env: cleanEnv() });
      const user = new CliUser(scriptedSettings(model.url), { folder });
      assert.equal((await user.run("run", "/context off fix")).stdout, "/fix is now off in this workspace.\n");
      const { stdout } = await user.run("run", "/context");
      assert.match(stdout, /^Commands\n- \/fix \(off\): \.claude\/commands\/fix\.md · .* 2 tokens when used\n/);
      assert.equal(model.requests.length, 0);
      await user.run("run", "Review @git.");
      assert.match(model.turns()[0].latest, /Attached: Git changes\n.*\+new words/s);
    } finally {
      await model.close();
    }
  });
});
