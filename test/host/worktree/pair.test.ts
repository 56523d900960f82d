import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { setUpOf } from "../../../src/workspace/worktree/set-up.ts";
import { converse, nextQuestion, noticesOf } from "../../support/host.ts";
import { call } from "../../support/model/server.ts";
import { tempDir } from "../../support/temp.ts";
import { git } from "../../workspace/project.ts";
import { closePairs, startPair } from "../pair.ts";
import { change, pathOf, repository, texts } from "./repository.ts";

const SECRET = "k8Zq2vXw9LmN4pRt";

async function inWorktree(root: string, setUp = {}) {
  const pair = await startPair({ ...setUp, options: { roots: [root] } });
  return { ...pair, chat: await pair.host.host.newWorktreeChat() };
}

describe("the pair in a worktree", () => {
  afterEach(closePairs);

  it("is set up in the sandbox, and is held to the worktree there", async function () {
    if (process.platform !== "linux") this.skip();
    const cursor = JSON.stringify({ "setup-worktree": ['cp "$ROOT_WORKTREE_PATH/seed.local" seeded'] });
    const root = repository({ a: "1", ".gitignore": ".env\n*.local\n", ".cursor/worktrees.json": cursor });
    change(root, { ".env": `TOKEN=${SECRET}\n`, "seed.local": "seed" });
    const command = `echo 2 > a; git status --short; echo 3 > ${root}/a; sh -c 'cat ${root}/.e*'; ls ../..`;
    const lead = [call("bash", { command }), call("write", { path: join(root, "b"), content: "" }), "Done."];
    const { chat, host, leadHeard } = await inWorktree(root, { lead, config: { permissions: "auto" } });
    change(host.options.globalDir, { private: "" });
    chat.send({ text: "Go" });
    const { id, question } = await nextQuestion(chat);
    assert.match(question.detail, /is outside the workspace/);
    chat.answer(id, undefined);
    await chat.idle();

    assert.match(leadHeard()[0], /set-up has run: cp .*own git worktree/s);
    assert.match(leadHeard()[1], / M a\n.*Read-only file system.*TOKEN=/s);
    assert.doesNotMatch(leadHeard()[1], new RegExp(`${SECRET}|private`));
    assert.deepEqual([texts(root).a, texts(pathOf(chat)).seeded], ["1", "seed"]);
    assert.deepEqual(
      [chat.feed.state.worktree.unapplied, await host.host.worktrees.unapplied(chat.id)],
      [true, ["a", "seeded"]],
    );
  });

  it("cannot change unasked what the user's folder runs as a hook", async function () {
    if (process.platform !== "linux") this.skip();
    const root = repository({ "scripts/check": "" });
    symlinkSync("../../scripts/check", join(root, ".git/hooks/pre-commit"));
    git(root, "config", "core.hooksPath", join(root, "hooks"));
    change(root, { "inner/own/pre-commit": "" });
    git(join(root, "inner"), "init", "-q");
    git(join(root, "inner"), "config", "core.hooksPath", "own");
    const lead = [
      call("bash", { command: "echo planted | tee scripts/check inner/own/pre-commit" }),
      call("write", { path: "hooks/pre-push", content: "planted" }),
      "Done.",
    ];
    const { chat, host } = await inWorktree(root, { lead, config: { permissions: "auto" } });
    chat.send({ text: "Go" });
    const { id, question } = await nextQuestion(chat);
    assert.match(question.detail, /hooks\/pre-push can make programs run/);
    chat.answer(id, undefined);
    await chat.idle();
    assert.deepEqual(await host.host.worktrees.unapplied(chat.id), []);
  });

  it("asks for the set-up once, by the folder's own rules, and says when it fails", async () => {
    const config = { permissions: "edits", worktreeSetup: "ls missing" };
    const { chat, host, leadHeard } = await inWorktree(repository({}), { lead: ["1", "2", "3"], config });
    chat.send({ text: "Go" });
    const { id, question } = await nextQuestion(chat);
    assert.equal(question.title, "The worktree's set-up wants to run a command");
    chat.answer(id, { choice: "always" });
    await chat.idle();
    await converse(chat, "More");
    assert.equal(noticesOf(chat).length, 1);
    assert.match(leadHeard()[0], /set-up, ls missing, failed .*No such file/s);
    assert.equal((await host.host.permissions.rules()).length, 1);
    assert.equal(await converse(await host.host.newWorktreeChat(), "Go"), "3");
  });

  it("gives a fork a worktree of its own, with the work that is not applied", async () => {
    const root = repository({ a: "1" });
    const write = (path: string) => [call("write", { path, content: "new" }), "Done."];
    const { chat, host, leadHeard } = await inWorktree(root, { lead: [...write("first"), "Yes.", ...write("second")] });
    await converse(chat, "Go");
    await converse(chat, "Sure?");
    await host.reload();
    const origin = await host.host.openChat(chat.id);
    const fork = await host.host.forkChat(origin, origin.feed.state.turns[1].id);
    await converse(fork, "More");
    assert.ok(leadHeard()[3].includes(`now works in ${pathOf(fork)}`));
    assert.deepEqual(texts(pathOf(origin)), { a: "1", first: "new" });
    await host.host.deleteChat(origin.id, { force: true });
    await host.host.worktrees.apply(fork.id);
    assert.deepEqual(texts(root), { a: "1", first: "new", second: "new" });
  });

  it("cannot be led by an agent whose chats are not stored", async () => {
    await assert.rejects(
      inWorktree(repository({}), { config: { "lead.agent": "devin" } }),
      /cannot lead one in a worktree/,
    );
  });
});

describe("the set-up that other tools' files name", () => {
  const commandsOf = (files, setting = null) => {
    const own = tempDir(files);
    return setUpOf(setting, { own, copy: own }, { own, copy: own }).commands;
  };

  it("is read from each of them, unless the user's setting names one", () => {
    const conductor = { "conductor.json": '\uFEFF{\r\n// Set-up\r\n"scripts": {"setup": "npm ci"},}' };
    const zed = [{ command: "make", args: ["a b"], hooks: ["create_worktree"] }, { command: "other" }];
    assert.deepEqual(commandsOf(conductor), ["npm ci"]);
    assert.deepEqual(commandsOf(conductor, "mine"), ["mine"]);
    assert.deepEqual(commandsOf({ ".cursor/worktrees.json": '{"setup-worktree": "s.sh"}', ".cursor/s.sh": "" }), [
      "sh .cursor/s.sh",
    ]);
    assert.deepEqual(commandsOf({ ".kilo/setup-script": "#!/bin/bash\n" }), ["/bin/bash .kilo/setup-script"]);
    assert.deepEqual(commandsOf({ ".zed/tasks.json": JSON.stringify(zed) }), ["make 'a b'"]);
    assert.throws(
      () => commandsOf({ "conductor.json": '{"scripts": {"setup": 1}}' }),
      /invalid value at "scripts.setup"/,
    );
  });
});
