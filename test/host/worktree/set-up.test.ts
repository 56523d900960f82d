import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { UnappliedWork } from "../../../src/host/worktree-keeper.ts";
import { converse, nextQuestion } from "../../support/host.ts";
import { waitFor } from "../../support/wait.ts";
import { closePairs, startPair } from "../pair.ts";
import { change, lines, pathOf, repository, texts } from "./repository.ts";

/** File times move in steps, and a change must lie clear of a command's start. */
const nextTick = () => setTimeout(25);

/** Resolves while the question about the set-up waits. */
async function asking(files, worktreeSetup: string) {
  const root = repository(files);
  const config = { permissions: "edits", worktreeSetup };
  const { host } = (await startPair({ lead: ["1", "2"], config, options: { roots: [root] } })).host;
  const chat = await host.newWorktreeChat();
  chat.send({ text: "Go" });
  const { id } = await nextQuestion(chat);
  const answer = (choice?: string) => {
    chat.answer(id, choice && { choice });
    return chat.idle();
  };
  return {
    root,
    host,
    chat,
    answer,
    worktree: pathOf(chat),
    apply: (options?) => host.worktrees.apply(chat.id, options),
  };
}

describe("what changes during a worktree's set-up", () => {
  afterEach(closePairs);

  for (const choice of ["always", undefined])
    it(`is work if it came while the question waited, and the set-up is ${choice ? "allowed" : "denied"}`, async () => {
      const { root, worktree, answer, apply } = await asking(
        { a: "1", "old/b": "1" },
        "echo 1 > lock; sleep 0.05; echo ok",
      );
      change(worktree, { a: "2", "old/b": null });
      await nextTick();
      await answer(choice);
      assert.deepEqual([(await apply()).leftOut, texts(root)], [choice ? ["lock"] : [], { a: "2" }]);
    });

  it("is work if the editor saved it, and is named and asked for if anyone else may have", async () => {
    const command = "touch begun.tmp; until [ -e go.tmp ]; do sleep 0.01; done; rm *.tmp";
    const { root, host, chat, worktree, answer, apply } = await asking({ a: "1", b: "1" }, command);
    const done = answer("always");
    await waitFor(() => "begun.tmp" in texts(worktree));
    const { workspace } = host.siteOf(chat.id);
    workspace.userWillSave("a");
    change(worktree, { a: "2" });
    workspace.userSaved("a");
    change(worktree, { b: "2", "go.tmp": "" });
    await done;
    assert.deepEqual([(await apply()).leftOut, texts(root)], [["b"], { a: "2", b: "1" }]);
    assert.equal(chat.feed.state.worktree.unapplied, false);
    await assert.rejects(host.worktrees.discard(chat.id), UnappliedWork);
    await host.worktrees.makeBranch(chat.id);
    await host.worktrees.discard(chat.id);
  });

  it("is still asked for if a branch leaves it out", async () => {
    const { host, chat, answer } = await asking({}, "echo 1 | tee lock new.key");
    await answer("always");
    await host.worktrees.makeBranch(chat.id);
    assert.deepEqual(await host.worktrees.unapplied(chat.id), ["new.key"]);
  });

  it("is no conflict when the chat changes it further, in a fork too", async () => {
    const files = { same: lines(), apart: lines(), dropped: "1", remade: "1" };
    const command = "echo set-up | tee -a made same apart dropped; rm remade";
    const { root, host, chat, worktree, answer } = await asking(files, command);
    await answer("always");
    await converse(chat, "More");
    const fork = await host.forkChat(chat, chat.feed.state.turns[1].id);
    const work = { made: "chat\n", same: `${lines()}chat\n`, remade: "chat" };
    for (const [{ id }, dir] of [
      [fork, pathOf(fork)],
      [chat, worktree],
    ] as const) {
      change(dir, { ...work, apart: `${lines({ 1: "chat" })}set-up\n`, dropped: null });
      assert.deepEqual((await host.worktrees.apply(id)).conflicts, []);
      assert.deepEqual(texts(root), { ...work, apart: lines({ 1: "chat" }) });
      if (id === fork.id) await host.worktrees.undo(id);
    }
    assert.deepEqual(await host.worktrees.unapplied(chat.id), ["apart"]);
    change(worktree, { apart: `${lines({ 1: "again" })}chat\n` });
    assert.deepEqual((await host.worktrees.apply(chat.id)).conflicts, []);
    assert.equal(texts(root).apart, texts(worktree).apart);
  });

  it("is a conflict where the user has changed it too", async () => {
    const { root, worktree, answer, apply } = await asking({}, "echo set-up | tee added deleted");
    await answer("always");
    change(worktree, { deleted: "1" });
    await apply();
    change(worktree, { added: "chat", deleted: "2" });
    change(root, { added: "mine", deleted: null });
    assert.deepEqual(
      (await apply()).conflicts.map(({ reason }) => reason),
      ["you and the chat both added it", "you deleted it, and the chat changed it"],
    );
  });
});
