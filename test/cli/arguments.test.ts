import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { VERBS } from "../../src/cli/verbs.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { projectRoot } from "../support/process.ts";

describe("the command line's arguments", () => {
  it("give the version and the help without touching anything", async () => {
    const user = new CliUser();
    const { version } = JSON.parse(readFileSync(join(projectRoot, "package.json"), "utf8"));
    assert.deepEqual(await user.run("--version"), { code: 0, stdout: `${version}\n`, stderr: "" });
    assert.match((await user.run("--help")).stdout, /fusion run \[--continue\] \[--json\] \[--worktree\] PROMPT/);
    assert.match((await user.run("run", "-h")).stdout, /--chat CHAT/);
    assert.deepEqual([readdirSync(user.state), readdirSync(user.env.HOME)], [[], []]);
  });

  it("are all in the manual", () => {
    const manual = readFileSync(join(projectRoot, "docs", "cli.md"), "utf8");
    for (const [name, { flags, values }] of Object.entries(VERBS)) {
      const words = [`fusion ${name}`, ...Object.keys({ ...flags, ...values }).map((option) => `--${option}`)];
      assert.deepEqual(
        words.filter((word) => !manual.includes(word)),
        [],
      );
    }
  });

  for (const [args, message] of [
    [[], /Name a command/],
    [["rn", "x"], /"rn" is not a command/],
    [["constructor"], /not a command/],
    [["run", "--jsno", "x"], /run has no option --jsno/],
    [["run", "--workflow", "x"], /run has no option --workflow/],
    [["run", "--json=no", "x"], /--json takes no value/],
    [["run", "x", "--config"], /--config needs a value/],
    [["run", "--state", "--json", "x"], /--state needs a value/],
    [["run", "--state=", "x"], /--state needs a value/],
    [["run", " "], /Say what to do/],
    [["doc"], /doc needs FILE\.md/],
    [["agents", "all"], /did not expect "all"/],
  ]) {
    it(`exit 2 for: fusion ${args.join(" ")}`, async () => {
      const { code, stdout, stderr } = await new CliUser().run(...args);
      assert.deepEqual([code, stdout], [2, ""]);
      assert.match(stderr, message);
    });
  }

  it("take text that starts with a dash after --", async () => {
    const lead = scriptedAgent();
    await new CliUser(pairOf(lead)).run("run", "--", "--help", "is broken");
    assert.match(lead.prompts()[0], /--help is broken/);
  });
});
