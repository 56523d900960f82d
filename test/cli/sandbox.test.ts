import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { git, repository } from "../host/sandbox/confined.ts";
import { CliUser } from "../support/cli.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";

const bash = (command: string) => call("bash", { command });

describe("the sandbox in a fusion run", () => {
  let model: ModelServer;
  before(function () {
    if (process.platform !== "linux") this.skip();
  });
  afterEach(() => model.close());

  it("lets a continued chat change the ignored files that it made, but not those changed since", async () => {
    const write = (text: string) => bash(`for f in a b; do echo ${text} > $f.log; done`);
    model = await startModelServer(steps({ strong: [write("1"), "Done.", write("2"), "Done."] }));
    const user = new CliUser(scriptedSettings(model.url), { folder: repository({ ".gitignore": "*.log" }) });
    await user.run("run", "Go");
    writeFiles(user.folder, { "b.log": "mine" });
    await user.run("run", "--continue", "Again");
    const files = readFiles(user.folder);
    assert.deepEqual([files["a.log"], files["b.log"]], ["2\n", "mine"]);
  });

  it("lists branches and stashes unasked, also where git's settings name a program", async () => {
    model = await startModelServer(steps({ strong: [bash("git stash list; git tag; git branch"), "Done."] }));
    const folder = repository({});
    git(folder, "config", "filter.large.clean", "cat");
    await new CliUser(scriptedSettings(model.url), { folder }).run("run", "Go");
    assert.match(model.turns()[1].latest, /^\* \w+/);
  });

  it("says once what it declined, and what that would have allowed", async () => {
    model = await startModelServer(steps({ strong: [bash("git stash"), "Done."] }));
    const { stderr } = await new CliUser(scriptedSettings(model.url), { folder: repository({}) }).run("run", "Go");
    assert.match(stderr, /wants to write to the git repository: git stash/);
    assert.equal(stderr.match(/git stash: denied/g)?.length, 1);
  });

  it("leaves no temporary folder when the run is killed", async () => {
    model = await startModelServer(steps({ strong: [bash("touch /tmp/left started; sleep 600")] }));
    const TMPDIR = tempDir();
    const user = new CliUser(scriptedSettings(model.url), { env: { TMPDIR } });
    const run = user.start("run", "Go");
    await waitFor(() => existsSync(join(user.folder, "started")));
    const folders = () => readdirSync(TMPDIR).filter((name) => name.startsWith("fusion-"));
    assert.equal(folders().length, 1);
    run.child.kill("SIGKILL");
    await waitFor(() => folders().length === 0);
  });
});
