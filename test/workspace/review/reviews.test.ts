import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, renameSync, rmdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { keepCommitted } from "../../../src/workspace/review/committed.ts";
import { Reviews } from "../../../src/workspace/review/reviews.ts";
import { cleanEnv } from "../../support/process.ts";
import { git, itOnPosix, itWithGit } from "../project.ts";
import { Desk, edited, lines, rethrow } from "./desk.ts";

describe("Review by hunk", () => {
  it("keeps one hunk, reverts another, and undoes both after a reload", async () => {
    const desk = edited("a b c d e", "a B c e f");
    assert.deepEqual(desk.offered, ["-b +B", "-d", "+f"]);
    assert.deepEqual(desk.reviews.pendingOf("chat"), { files: 1, changes: 3, added: 2, removed: 2 });
    desk.keep(0);
    desk.revert(0);
    assert.deepEqual([desk.text, desk.offered], [lines("a B c d e f"), ["+f"]]);
    await desk.reload();
    assert.equal(desk.undo().as, "reverted");
    assert.equal(desk.undo().as, "kept");
    assert.deepEqual([desk.text, desk.offered], [lines("a B c e f"), ["-b +B", "-d", "+f"]]);
    assert.equal(desk.undo(), undefined);
  });

  it("leaves the user's lines before, within and after a hunk, which stays one and keeps its key", () => {
    const desk = edited("a b c", "a X Y c");
    const [{ key }] = desk.hunks;
    desk.user(lines("a above X within Y below c"));
    assert.deepEqual([desk.offered, desk.hunks[0].key], [["-b +X +Y"], key]);
    desk.revert();
    assert.equal(desk.text, lines("a above b within below c"));
  });

  it("gives the user a hunk that they rewrite, and counts the next edit from their version", () => {
    const desk = edited("a b c", "a X c");
    desk.user(lines("a mine c"));
    assert.deepEqual(desk.offered, []);
    desk.agent(lines("a Z c"));
    assert.deepEqual(desk.offered, ["-mine +Z"]);
  });

  it("offers nothing of a reverted hunk that the user then edits, or types a line of", () => {
    const desk = edited("a b c", "a X } c");
    desk.revert();
    for (const words of ["a mine c", "a c", "a b } c"]) {
      desk.user(lines(words));
      assert.deepEqual(desk.offered, [], words);
    }
  });

  it("follows an undo in the editor and a switch of branches, among repeated lines too", () => {
    const desk = edited("f1 } _ f2 } _ f3 }", "f1 } _ new } _ f2 } _ F3 }");
    const [text, offered] = [desk.text, desk.offered];
    desk.revert(0);
    desk.user(text);
    assert.deepEqual(desk.offered, offered);
    for (const other of ["f1 } _ f2 } _ f3 }", "other branch"]) {
      desk.user(lines(other));
      assert.deepEqual(desk.offered, [], other);
    }
    desk.user(text);
    assert.deepEqual(desk.offered, offered);
  });

  it("shows the sum of several writes, and the earlier one again after a restore", () => {
    const desk = edited("a b c", "a one c");
    desk.agent(lines("a two c"));
    assert.deepEqual(desk.offered, ["-b +two"]);
    desk.user(lines("a one c"));
    assert.deepEqual(desk.offered, ["-b +one"]);
    desk.agent(lines("a b c"));
    assert.deepEqual(desk.offered, []);
  });

  it("marks a change that an agent makes again after a revert", () => {
    const desk = edited("a b c", "a X c");
    desk.revert();
    desk.agent(lines("a X c d"));
    assert.deepEqual(
      desk.hunks.map(({ isBack }) => isBack),
      [true, false],
    );
  });

  it("tells chats apart in one file, and forgets a deleted one", () => {
    const desk = edited("a b c", "a X Y c");
    desk.agent(lines("a X Z c"), "other");
    assert.deepEqual(desk.offered, ["-b +X", "-Y +Z"]);
    desk.revert(1);
    assert.deepEqual(desk.offered, ["-b +X +Y"]);
    desk.reviews.forget("chat");
    assert.deepEqual([desk.text, desk.offered], [lines("a X Y c"), []]);
  });

  it("shares its decisions with another window", async () => {
    const desk = edited("a b c", "X b Y");
    const other = new Reviews(desk.stateDir, rethrow);
    await other.load();
    other.keep(desk.path, other.look(desk.path).hunks[0].ids);
    assert.deepEqual(desk.offered, ["-c +Y"]);
  });

  const forms = {
    CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
    "mixed line endings": (text) => Buffer.from(text.replace("\n", "\r\n")),
    "lone CRs": (text) => Buffer.from(text.replaceAll("\n", "\r")),
    "a BOM": (text) => Buffer.from(`\uFEFF${text}`),
    "Latin-1": (text) => Buffer.from(text, "latin1"),
    "UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
    "big-endian UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
    "no final newline": (text) => Buffer.from(text.trimEnd()),
  };
  for (const [form, bytesOf] of Object.entries(forms)) {
    it(`changes no byte outside a hunk in a file with ${form}`, () => {
      const desk = new Desk(bytesOf(lines("é b ü c ñ")));
      desk.agent(bytesOf(lines("top b ü c ñ end")));
      desk.revert(0);
      assert.deepEqual(desk.bytes, bytesOf(lines("é b ü c ñ end")));
      desk.revert(0);
      assert.deepEqual(desk.bytes, bytesOf(lines("é b ü c ñ")));
    });
  }

  it("keeps its hunks when the user converts the line endings, or adds to a last line's file", () => {
    const desk = new Desk("a\nb\nc");
    desk.agent("a\nB\nc\nd");
    desk.user("a\r\nB\r\nc\r\nd\r\nmine");
    desk.revert();
    assert.equal(desk.text, "a\r\nb\r\nc\r\nmine");
  });

  it("leaves the last line to the user when an agent adds or removes lines after it", () => {
    for (const [before, after, hunk] of [
      ["A=1\nB=2", "A=1\nB=2\nC=3", "+C=3"],
      ["B=2", "B=2\r\nC=3\r\n", "+C=3"],
      ["B=2\r\nC=3", "B=2", "-C=3"],
    ]) {
      const desk = new Desk(before);
      desk.agent(after);
      desk.user(after.replace("2", "9"));
      assert.deepEqual(desk.offered, [hunk]);
      desk.revert();
      assert.equal(desk.text, before.replace("2", "9"));
      desk.user(after.replace("2", "9"));
      assert.deepEqual(desk.offered, [hunk]);
      desk.revert();
      desk.undo();
      assert.equal(desk.text, after.replace("2", "9"));
    }
  });

  for (const form of ["a BOM", "UTF-16", "big-endian UTF-16"]) {
    it(`brings back a new file with ${form}`, async () => {
      const desk = new Desk();
      desk.agent(forms[form]("é\n"));
      desk.revert();
      await desk.reload();
      desk.undo();
      assert.deepEqual(desk.bytes, forms[form]("é\n"));
    });

    it(`gives ${form} back with the last hunk of the write that dropped it`, async () => {
      const desk = new Desk(forms[form](lines("a é c")));
      desk.agent(lines("A é C"));
      await desk.reload();
      desk.revert(0);
      assert.equal(desk.text, lines("a é C"));
      desk.revert(0);
      assert.deepEqual(desk.bytes, forms[form](lines("a é c")));
      desk.undo();
      assert.equal(desk.text, lines("a é C"));
    });
  }

  it("reverts into the encoding that the user has converted the file to, or refuses", () => {
    const converted = (before, after, saved) => {
      const desk = new Desk(before);
      desk.agent(after);
      desk.user(saved);
      return desk;
    };
    const old = (words) => forms["Latin-1"](lines(words));
    for (const save of [Buffer.from, forms["UTF-16"]]) {
      const desk = converted(old("é1 é2\x80 \x80"), old("é1 éX \x80"), save(lines("é1 éX €")));
      desk.revert();
      assert.deepEqual(desk.bytes, save(lines("é1 é2€ €")));
    }
    for (const desk of [
      converted(old("a é2"), old("a X"), lines("ü a X")),
      converted(lines("é1 é2"), lines("é1 X"), old("é1 X")),
    ])
      assert.throws(() => desk.revert(), /another encoding/);
  });

  it("refuses to undo a revert whose place has changed, and then goes on to the decision before", () => {
    for (const [after, other] of [
      ["a B c", "totally other"],
      ["a B c", "a mine c"],
      ["a b B c", "totally other"],
      ["a c", "a mine c"],
    ]) {
      const desk = edited("a b c", after);
      desk.revert();
      desk.user(lines(other));
      assert.throws(() => desk.undo(), /file\.txt has changed there/);
      assert.deepEqual([desk.undo(), desk.text], [undefined, lines(other)]);
      desk.user(lines("top a b c"));
      desk.undo();
      assert.equal(desk.text, lines(`top ${after}`));
    }
  });

  it("follows a file, and its folder, to a new name", async () => {
    const desk = edited("a b c", "X b Y");
    const [first, top] = [desk.path, dirname(desk.path)];
    desk.revert(0);
    mkdirSync(join(top, "one"));
    for (const [from, to, path] of [
      ["file.txt", "one/new.txt", "one/new.txt"],
      ["one", "two", "two/new.txt"],
    ]) {
      renameSync(join(top, from), join(top, to));
      assert.deepEqual(desk.offered, []);
      desk.reviews.move(join(top, from), join(top, to));
      desk.path = join(top, path);
      assert.deepEqual(desk.offered, ["-c +Y"]);
    }
    await desk.reload();
    assert.deepEqual([desk.reviews.files.length, desk.reviews.pathNow(first)], [1, desk.path]);
    desk.undo();
    assert.equal(desk.text, lines("X b Y"));
  });

  itOnPosix("deletes a new file with its last line, unless the user has added to it, and brings it back", async () => {
    const desk = new Desk();
    desk.user("");
    chmodSync(desk.path, 0o750);
    desk.user("new\n");
    desk.reviews.offer(desk.path, undefined, desk.bytes, { chat: "chat", turn: "turn", at: Date.now() });
    desk.revert();
    assert.equal(desk.text, undefined);
    mkdirSync(desk.path);
    assert.equal(desk.undo(), undefined);
    rmdirSync(desk.path);
    desk.undo();
    assert.deepEqual([desk.offered, statSync(desk.path).mode & 0o777], [["+new"], 0o750]);
    desk.user("new\nmine\n");
    desk.revert();
    assert.equal(desk.text, "mine\n");
  });

  it("has no hunks for a binary or huge file, and offers it whole until it changes", () => {
    for (const content of [Buffer.from([1, 0, 2]), Buffer.alloc(5 << 20, "line\n")]) {
      const desk = new Desk("old");
      assert.equal(desk.agent(content), false);
      desk.reviews.offerWhole(desk.path, { chat: "chat", turn: "turn", at: Date.now() });
      assert.equal(desk.reviews.pendingOf().changes, 1);
      desk.user("mine");
      assert.equal(desk.reviews.look(desk.path).whole, undefined);
    }
  });

  itWithGit("keeps the hunks that the user commits, but not those committed during their turn", async () => {
    const desk = edited("a b c", "X b Y");
    const commit = (seconds) => {
      const env = cleanEnv({ GIT_COMMITTER_DATE: new Date(Date.now() + seconds * 1000).toISOString() });
      git(desk.stateDir, "add", "file.txt");
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm."], { cwd: desk.stateDir, env });
    };
    git(desk.stateDir, "init");
    commit(-5);
    desk.reviews.write({ ...desk.reviews.store.read(desk.path), restsSince: Date.now() });
    await keepCommitted(desk.reviews);
    assert.equal(desk.hunks.length, 2);
    desk.user(lines("X b c"));
    commit(5);
    desk.user(lines("X b Y"));
    await keepCommitted(desk.reviews);
    assert.deepEqual(desk.offered, ["-c +Y"]);
    desk.undo();
    await keepCommitted(desk.reviews);
    assert.equal(desk.hunks.length, 2);
  });
});
