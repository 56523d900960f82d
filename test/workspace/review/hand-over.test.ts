import assert from "node:assert/strict";
import { takeNews } from "../../../src/workspace/review/news.ts";
import { rewriteOnDisk } from "../../../src/workspace/review/reviews.ts";
import { change, closeHosts, lines, reviewed, texts } from "../../host/worktree/repository.ts";

describe("The hunks of a worktree chat", () => {
  afterEach(closeHosts);

  it("move to the user's folder with each apply, except those kept or the user's, and outlast the worktree", async () => {
    const { root, worktree, chat, test, reviews, asAgent, apply, undo } = await reviewed({ a: lines({}, "\r\n") });
    const { workspace } = test.host.siteOf(chat.id);
    const look = (name) => reviews.look(test.host.workspace.absolute(name));
    const offered = (name) => look(name).hunks.map(({ start }) => look(name).page.lines[start].trim());
    const work = { 1: "kept", 3: "open", 5: "both" };
    asAgent(() => change(worktree, { a: lines(work, "\r\n"), new: "new\n" }));
    reviews.keep(workspace.absolute("a"), reviews.look(workspace.absolute("a")).hunks[0].ids);
    change(worktree, { a: lines({ ...work, 7: "typed there" }, "\r\n") });
    change(root, { a: lines({ 5: "both", 10: "typed here" }, "\r\n") });

    await apply();
    assert.deepEqual([offered("a"), offered("new"), reviews.pendingOf(chat.id).changes], [["open"], ["new"], 2]);
    await undo();
    assert.deepEqual([offered("a"), offered("new")], [[], []]);
    asAgent(() => change(worktree, { new: "new\nmore\n" }));
    await apply();
    await test.host.worktrees.discard(chat.id);
    assert.deepEqual([offered("a"), offered("new")], [["open"], ["new"]]);
    assert.deepEqual(reviews.pendingOf(chat.id), { files: 2, changes: 2, added: 3, removed: 1 });

    for (const name of ["a", "new"]) rewriteOnDisk(reviews.revert(look(name), look(name).hunks));
    assert.deepEqual(texts(root), { a: lines({ 1: "kept", 5: "both", 7: "typed there", 10: "typed here" }, "\r\n") });
    look("a");
    assert.match(takeNews(reviews, workspace, chat.id), /a:3: .*"open".*in the user's folder; your worktree/);
  });

  it("are told of, if they were reverted there before an apply", async () => {
    const { worktree, chat, test, reviews, asAgent, apply } = await reviewed({ a: lines() });
    asAgent(() => change(worktree, { a: lines({ 1: "unwanted", 5: "wanted" }) }));
    const review = reviews.look(test.host.siteOf(chat.id).workspace.absolute("a"));
    rewriteOnDisk(reviews.revert(review, [review.hunks[0]]));
    reviews.look(review.record.path);
    await apply();
    const notes = chat.feed.events.filter(({ type }) => type === "note").map(({ text }) => text);
    assert.match(notes.join("\n"), /reverted these changes.*\n- a:1: .*"unwanted"/);
  });
});
