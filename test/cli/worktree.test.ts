import assert from "node:assert/strict";
import { join } from "node:path";
import { change, lines, repository, texts, traces } from "../host/worktree/repository.ts";
import { CliUser } from "../support/cli.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { projectRoot } from "../support/process.ts";
import { git } from "../workspace/project.ts";

const bash = (command: string) => [call("bash", { command }), "Done."];

describe("worktree chats on the command line", () => {
  let model: ModelServer;
  afterEach(() => model.close());

  async function userWith(lead, folder?: string) {
    model = await startModelServer(steps({ strong: lead }));
    const user = new CliUser({ ...scriptedSettings(model.url), "fusion.permissions": "all" }, { folder });
    const start = async () => JSON.parse((await user.run("run", "--worktree", "--json", "Go")).stdout);
    const killed = async (at: string, ...args: string[]) => {
      const [node, ...rest] = user.commandLine(...args);
      const killer = ["--import", join(projectRoot, "test/support/kill-at.ts")];
      assert.equal((await user.spawn(["env", `KILL_AT=${at}`, node, ...killer, ...rest]).result).code, null);
    };
    return { user, start, killed };
  }

  it("applies three in turn, one with a conflict and one through a kill", async () => {
    const root = repository({ a: lines(), old: "old\n" });
    change(root, { a: lines({ 10: "uncommitted" }) });
    const edit = (line: number, text: string) => `sed -i.bak '${line}s/.*/${text}/' a; rm a.bak`;
    const script = [
      ...bash(edit(1, "first")),
      ...bash(`${edit(5, "second")}; mv old renamed; echo 2 > z`),
      ...bash(edit(1, "third")),
      ...bash("{ echo both; tail -n +6 a; } > b; mv b a"),
    ];
    const { user, start, killed } = await userWith(script, root);
    const [first, second, third] = [await start(), await start(), await start()];
    assert.deepEqual(texts(root), { a: lines({ 10: "uncommitted" }), old: "old\n" });
    assert.deepEqual(await user.run("apply", first.chat), { code: 0, stdout: "modified a\n", stderr: "" });

    await killed(`renameSync ^${root}/a$`, "apply", second.chat);
    assert.equal(texts(root).z, undefined);
    const conflict = await user.run("apply", third.chat);
    assert.equal(conflict.code, 1);
    assert.match(
      conflict.stderr,
      /Nothing was changed, because of 1 conflict:\n {2}a: you and the chat changed the same/,
    );
    const rest = { renamed: "old\n", z: "2\n" };
    assert.deepEqual(texts(root), { a: lines({ 1: "first", 5: "second", 10: "uncommitted" }), ...rest });

    const refused = await user.run("delete", third.chat);
    assert.deepEqual([refused.code, /not applied, in 1 file/.test(refused.stderr)], [1, true]);
    assert.equal((await user.run("apply", "--pair", third.chat)).code, 0);
    assert.equal((await user.run("apply", third.chat)).code, 0);
    assert.deepEqual(texts(root), { a: lines({ 1: "both", 5: "second", 10: "uncommitted" }), ...rest });
    assert.equal((await user.run("restore", second.chat)).code, 0);
    assert.deepEqual(texts(root), { a: lines({ 1: "both", 10: "uncommitted" }), old: "old\n" });

    assert.equal((await user.run("branch", second.chat)).stdout, "fusion/go\n");
    assert.equal(git(root, "show", "fusion/go:z"), "2\n");
    await killed("writeFileSync \\.unfinished$", "discard", first.chat);
    await Promise.all([second, third].map(({ chat }) => user.run("delete", chat)));
    assert.deepEqual(traces(user.state, root), []);
    assert.match((await user.run("run", "--continue", "More")).stderr, /worktree (was discarded|has been deleted)/);
  });

  it("shows what an apply would bring, and brings it again after the folder lost it", async () => {
    const root = repository({ a: "1\n", b: "1\n", "conductor.json": '{"scripts": {"setup": "echo 1 > lock"}}' });
    const { user, start } = await userWith(bash("echo 2 > a"), root);
    const { chat, worktree } = await start();
    change(worktree, { b: "by hand\n", "two\nlines": "" });
    const { stdout, stderr } = await user.run("diff", chat);
    assert.deepEqual(stdout.match(/^diff .*/gm), ["diff --git a/a b/a"]);
    assert.match(stderr, /not shown here, in:\n {2}b\n {2}two lines\n$/);

    assert.equal((await user.run("apply", chat)).stdout, "modified a\nmodified b\nadded two\\nlines\n");
    git(root, "reset", "-q", "--hard");
    assert.match((await user.run("apply", chat)).stderr, /undo the apply and apply again/);
    await user.run("apply", "--undo", chat);
    await user.run("apply", chat);
    assert.equal(texts(root).a, "2\n");
  });

  it("tidies up after a kill while one was made, and refuses a folder without git", async () => {
    const root = repository({ a: "", b: "" });
    const { user, killed } = await userWith([], root);
    await killed("openSync worktrees/.*/a$", "run", "--worktree", "Go");
    assert.notDeepEqual(traces(user.state, root), []);
    assert.equal((await user.run("history")).stdout, "");
    assert.deepEqual(traces(user.state, root), []);

    const { code, stderr } = await new CliUser(scriptedSettings(model.url)).run("run", "--worktree", "Go");
    assert.deepEqual([code, /A worktree needs git/.test(stderr)], [1, true]);
  });
});
