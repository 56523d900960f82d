import assert from "node:assert/strict";
import { chmodSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "../../support/temp.ts";
import { change, closeHosts, hostIn, lines, pathOf, started, texts, workingFiles } from "./repository.ts";

const reasonsOf = ({ conflicts }) => Object.fromEntries(conflicts.map(({ path, reason }) => [path, reason]));

describe("applying a worktree", () => {
  afterEach(closeHosts);

  it("carries every kind of change into the working files only, once, and can undo it", async () => {
    const { root, worktree, apply, undo, chat } = await started({ a: "1", gone: "", file: "", "dir/x": "", run: "" });
    const [before, index] = [workingFiles(root), readFileSync(join(root, ".git/index"))];
    change(worktree, { a: "2", gone: null, file: null, dir: null });
    change(worktree, { "file/x": "1", dir: "2", "new/ü b": Buffer.from([0, 255, 13, 10]) });
    chmodSync(join(worktree, "run"), 0o755);
    symlinkSync("a", join(worktree, "link"));
    await apply();
    assert.deepEqual([workingFiles(root), readFileSync(join(root, ".git/index"))], [workingFiles(worktree), index]);
    assert.deepEqual([(await apply()).applied, chat.feed.state.worktree.unapplied], [undefined, false]);
    await undo();
    assert.deepEqual([workingFiles(root), chat.feed.state.worktree.unapplied], [before, true]);
    await apply();
    assert.deepEqual(workingFiles(root), workingFiles(worktree));
    assert.match(
      chat.feed.state.notes.join("\n"),
      /applied the work.*\n.*undid their last apply.*\n.*applied the work/,
    );
  });

  it("keeps the user's edits from before and after, and does not bring back what they took out", async () => {
    const { root, worktree, apply, undo } = await started({ a: lines() });
    change(root, { a: lines({ 1: "mine" }) });
    chmodSync(join(root, "a"), 0o755);
    change(worktree, { a: lines({ 4: "first" }), b: "unwanted" });
    await apply();
    change(root, { b: null });
    change(worktree, { a: lines({ 4: "first", 7: "second" }) });
    await apply();
    assert.deepEqual(texts(root), { a: lines({ 1: "mine", 4: "first", 7: "second" }) });
    change(root, { a: lines({ 1: "mine", 4: "first", 7: "second", 10: "later" }) });
    await undo();
    await undo();
    assert.deepEqual(texts(root), { a: lines({ 1: "mine", 10: "later" }) });
    assert.equal(statSync(join(root, "a")).mode & 0o777, 0o755);
    await assert.rejects(undo(), /no apply to undo/);
  });

  it("merges across line endings, encodings and either side's rename", async () => {
    const latin = (text: string) => Buffer.from(text, "latin1");
    const other = (replaced = {}) => lines(replaced).replaceAll("line", "row");
    const { root, worktree, apply } = await started({
      crlf: lines({}, "\r\n"),
      turned: lines(),
      old: latin(lines({ 5: "é" })),
      a: lines(),
      x: other(),
    });
    change(root, {
      crlf: lines({ 1: "mine" }, "\r\n"),
      turned: lines({ 1: "mine" }, "\r\n"),
      old: latin(lines({ 1: "à", 5: "é" })),
    });
    change(worktree, {
      crlf: lines({ 9: "chat" }, "\r\n"),
      turned: lines({ 9: "chat" }),
      old: latin(lines({ 5: "é", 9: "ü" })),
    });
    change(root, { a: lines({ 1: "mine" }), x: null, y: other({ 1: "mine" }) });
    change(worktree, { a: null, b: lines({ 9: "chat" }), x: other({ 9: "chat" }) });
    assert.deepEqual((await apply()).conflicts, []);
    const both = { 1: "mine", 9: "chat" };
    const [crlf, old] = [lines(both, "\r\n"), lines({ 1: "à", 5: "é", 9: "ü" })];
    assert.deepEqual(texts(root), { crlf, turned: crlf, old, b: lines(both), y: other(both) });
  });

  it("changes nothing on a conflict, and with markers keeps both sides of each", async () => {
    const { root, worktree, apply, undo } = await started({ text: lines(), "i.png": "\0", mine: "1", theirs: "1" });
    const outside = tempDir();
    change(root, { text: lines({ 5: "mine" }), "i.png": "\0mine", mine: "mine", theirs: null, "dir/x": "mine" });
    symlinkSync(outside, join(root, "link"));
    change(worktree, {
      text: lines({ 5: "chat" }),
      "i.png": "\0chat",
      mine: null,
      theirs: "chat",
      dir: "chat",
      "link/x": "chat",
      fine: "",
    });
    const before = texts(root);
    assert.deepEqual(reasonsOf(await apply()), {
      dir: "dir/x is in its way",
      "i.png": "you and the chat both changed it, and it is no text",
      "link/x": "link is in its way",
      mine: "you changed it, and the chat deleted it",
      text: "you and the chat changed the same lines",
      theirs: "you deleted it, and the chat changed it",
    });
    assert.deepEqual(texts(root), before);
    await apply({ markers: true });
    const text = lines({ 5: "<<<<<<< your folder\nmine\n=======\nchat\n>>>>>>> the chat" });
    const beside = {
      "dir.from-chat": "chat",
      "i.from-chat.png": "\0chat",
      "link.from-chat/x": "chat",
      "theirs.from-chat": "chat",
    };
    assert.deepEqual([texts(root), texts(outside)], [{ ...before, ...beside, text, fine: "" }, {}]);
    await undo();
    assert.deepEqual(texts(root), before);
  });

  it("finds a place for a changed file whose folder the user has made a file", async () => {
    const { root, worktree, apply } = await started({ "a/x": "1" });
    change(root, { a: null });
    change(root, { a: "mine" });
    change(worktree, { "a/x": "chat" });
    await apply({ markers: true });
    assert.deepEqual(texts(root), { a: "mine", "a.from-chat/x": "chat" });
  });

  it("hands conflicts back, and applies none that the pair has left unsettled", async () => {
    const { root, worktree, apply, test, chat } = await started({ text: lines(), image: "\0" });
    change(root, { text: lines({ 1: "also mine", 5: "mine" }), image: "\0mine" });
    change(worktree, { text: lines({ 5: "chat" }), image: "\0chat" });
    const before = texts(root);
    assert.match(await test.host.worktrees.handBack(chat.id), /image.from-folder.*\n- text: we changed the same lines/);
    assert.deepEqual(Object.keys(reasonsOf(await apply())).sort(), ["image.from-folder", "text"]);
    assert.deepEqual(texts(root), before);
    assert.match(texts(worktree).text, /^also mine\n.*mine\n=======\nchat\n/s);
    change(worktree, { text: lines({ 1: "also mine", 5: "both" }), "image.from-folder": null });
    await apply();
    assert.deepEqual(texts(root), { text: lines({ 1: "also mine", 5: "both" }), image: "\0chat" });
  });

  it("sees a change that a new ignore rule hides", async () => {
    const { root, worktree, apply } = await started({ kept: "" });
    change(worktree, { draft: "1" });
    await apply();
    change(worktree, { ".gitignore": "draft", draft: "2" });
    await apply();
    assert.equal(texts(root).draft, "2");
  });

  it("takes turns with a host that has other storage", async () => {
    const { root, worktree, apply } = await started({ a: lines() });
    const { host } = hostIn(root);
    const second = await host.newWorktreeChat();
    change(worktree, { a: lines({ 1: "first" }) });
    change(pathOf(second), { a: lines({ 9: "second" }) });
    await Promise.all([apply(), host.worktrees.apply(second.id)]);
    assert.deepEqual(texts(root), { a: lines({ 1: "first", 9: "second" }) });
  });
});
