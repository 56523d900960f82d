import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readdirSync, renameSync, statSync, symlinkSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";
import { git, itOnPosix, itWithGit, Project, picture } from "./project.ts";

describe("restore", () => {
  it("takes back the agent's changes and keeps the user's", async () => {
    const project = new Project({ a: "a", c: "c", gone: "g" });
    const turn = await project.turn(() => {
      project.write({ a: "agent", made: "m" });
      project.remove("gone");
    });
    project.write({ b: "user", c: "user" });
    assert.deepEqual(await project.preview([turn]), { a: "rewrite safe", gone: "recreate safe", made: "delete safe" });
    await project.restore([turn]);
    assert.deepEqual(readFiles(project.root), { a: "a", b: "user", c: "user", gone: "g" });
  });

  it("asks about a file that the user changed since, changed between turns, or may have written", async () => {
    const project = new Project({ since: "0", between: "0", mixed: "0", unknown: "0", agents: "0" });
    const turns = [await project.turn({ since: "1", between: "1", agents: "1" })];
    project.write({ since: "user", between: "user" });
    turns.push(await project.turn({ between: "user+2", agents: "2" }, "both"));
    turns.push(await project.turn({ mixed: "1" }, "mixed"), await project.turn({ unknown: "1" }, "unknown"));
    const { items } = await project.workspace.planRestore(turns);
    assert.deepEqual(
      items.map(({ path, status, reason }) => [path, status, reason]),
      [
        ["agents", "safe", undefined],
        ["between", "ask", "You, or something else, changed it between these changes."],
        ["mixed", "ask", "An agent changed it, and so did you, a command or another program."],
        ["since", "ask", "You, or something else, changed it since."],
        ["unknown", "ask", "It is not known who changed it."],
      ],
    );
  });

  it("reverts a single file", async () => {
    const project = new Project({ a: "0", b: "0" });
    const plan = await project.workspace.planRestore([await project.turn({ a: "1", b: "1" })], ["b"]);
    const { files } = await project.workspace.applyRestore("chat", plan, ["a", "b"]);
    assert.deepEqual(files, [{ path: "b", status: "modified", added: 1, removed: 1, author: "restore" }]);
    assert.deepEqual(readFiles(project.root), { a: "1", b: "0" });
  });

  it("can be undone after a reload, with the user's overwritten text, and redone", async () => {
    const project = new Project({ a: "0" });
    const turns = [await project.turn({ a: "1", b: "1" }), await project.turn({ "dir/c": "2" })];
    project.write({ a: "user" });
    const restored = await project.restore(turns, ["a"]);
    assert.deepEqual(readdirSync(project.root), ["a"]);
    await project.workspace.close();
    const reloaded = project.reopened();
    const undone = await reloaded.undo(restored);
    assert.deepEqual(readFiles(project.root), { a: "user", b: "1", "dir/c": "2" });
    assert.deepEqual(
      (await reloaded.files.compare(undone.before, undone.after)).map(({ path }) => path),
      ["a", "b", "dir/c"],
    );
    await reloaded.undo(undone);
    assert.deepEqual(readFiles(project.root), { a: "0" });
  });

  it("never takes what a restore or an undo put there for an agent's work", async () => {
    const project = new Project({ a: "0" });
    const first = await project.turn({ a: "1" });
    project.write({ a: "1 user" });
    const restored = await project.restore([first], ["a"]);
    const second = await project.turn({ b: "1" });
    const undone = await project.undo(restored);
    assert.deepEqual(await project.preview([second, undone]), { a: "rewrite ask", b: "delete safe" });
    assert.deepEqual(await project.preview([undone]), { a: "rewrite ask" });
  });

  it("stays safe for a version that only agents made, when a restore brought it back", async () => {
    const project = new Project({ a: "0" });
    const turns = [await project.turn({ a: "1" }), await project.turn({ a: "2" })];
    const restored = await project.restore([turns[1]]);
    assert.deepEqual(await project.preview([...turns, restored]), { a: "rewrite safe" });
  });

  it("writes only the file that differs", async () => {
    const project = new Project(Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`f${index}`, "0"])));
    const turn = await project.turn({ f7: "1", f8: "1" });
    project.write({ f8: "0" });
    const stamps = () =>
      readdirSync(project.root).map((name) => {
        const { ino, ctimeMs, mtimeMs } = statSync(project.path(name));
        return name === "f7" || [ino, ctimeMs, mtimeMs];
      });
    const before = stamps();
    await project.restore([turn]);
    assert.deepEqual(stamps(), before);
    assert.equal(readFiles(project.root).f7, "0");
  });

  itWithGit("gives back the very bytes, whatever git is told to convert", async () => {
    const gbk = Buffer.from([0xc4, 0xe3, 0xba, 0xc3, 0x20, 0x61, 0x0a]);
    const project = new Project({ ".gitattributes": "* text eol=lf", bom: "\uFEFFa", crlf: "a\r\nb\n", gbk });
    git(project.root, "init");
    git(project.root, "config", "core.autocrlf", "true");
    const original = picture(project.root);
    await project.restore([await project.turn({ bom: "a", crlf: "a\nb\n", gbk: gbk.toString() })]);
    assert.deepEqual(picture(project.root), original);
  });

  itOnPosix("gives back modes and links, and turns folders back into files and files into folders", async () => {
    const project = new Project({ "run.sh": "x", file: "f", "private/deep/key": "k", plain: "p" });
    chmodSync(project.path("run.sh"), 0o755);
    chmodSync(project.path("private"), 0o700);
    symlinkSync("nowhere", project.path("link"));
    const original = picture(project.root);
    const turn = await project.turn(() => {
      chmodSync(project.path("run.sh"), 0o400);
      for (const name of ["file", "private", "link", "plain"]) project.remove(name);
      project.write({ "file/in/side": "1", private: "2", link: "3" });
      symlinkSync("run.sh", project.path("plain"));
    });
    const changed = picture(project.root);
    const restored = await project.restore([turn]);
    assert.deepEqual(picture(project.root), original);
    assert.equal(statSync(project.path("private")).mode & 0o777, 0o700);
    await project.undo(restored);
    assert.deepEqual(picture(project.root), changed);
  });

  it("takes back a rename that changed only letter case", async () => {
    const project = new Project({ readme: "text" });
    await project.restore([await project.turn(() => renameSync(project.path("readme"), project.path("README")))]);
    assert.deepEqual(readFiles(project.root), { readme: "text" });
  });

  it("removes the folders that the agent made, unless the user has put something there", async () => {
    const project = new Project();
    mkdirSync(project.path("was-empty"));
    const turn = await project.turn({ "was-empty/a": "", "new/deep/a": "", "shared/a": "" });
    project.write({ "shared/mine": "" });
    await project.restore([turn]);
    assert.deepEqual(readdirSync(project.root), ["shared", "was-empty"]);
  });

  it("brings back the earlier of a file and a folder that had the same path", async () => {
    const project = new Project({ x: "file" });
    const turns = [await project.turn(() => project.remove("x"))];
    project.write({ "x/inner": "user" });
    turns.push(await project.turn(() => project.remove("x")));
    assert.deepEqual(await project.preview(turns), { x: "recreate safe", "x/inner": "recreate impossible" });
  });

  it("leaves a folder with the user's file in it where a file used to be", async () => {
    const project = new Project({ x: "file" });
    const turn = await project.turn(() => {
      project.remove("x");
      project.write({ "x/agent": "" });
    });
    project.write({ "x/mine.log": "user" });
    assert.deepEqual(await project.preview([turn]), { x: "recreate impossible", "x/agent": "delete safe" });
    await assert.rejects(project.restore([turn], ["x"]), /Nothing was restored.*x\/mine\.log is in its way/);
    assert.deepEqual(readFiles(project.root), { "x/agent": "", "x/mine.log": "user" });
  });

  itOnPosix("never writes or deletes through a link that has taken a folder's place", async () => {
    const outside = tempDir({ a: "1", made: "m" });
    const project = new Project({ "dir/a": "0" });
    const turn = await project.turn({ "dir/a": "1", "dir/made": "m" });
    project.remove("dir");
    symlinkSync(outside, project.path("dir"));
    assert.deepEqual(await project.preview([turn]), { "dir/a": "recreate impossible" });
    await project.restore([turn]);
    assert.deepEqual(readFiles(outside), { a: "1", made: "m" });
  });

  it("spares ignored files, whether they became ignored or stopped being so", async () => {
    const project = new Project({ ".gitignore": ".env", ".env": "key" });
    const turn = await project.turn({ ".gitignore": "data", "data/x": "agent" });
    project.write({ "data/y": "user" });
    assert.deepEqual(await project.preview([turn]), { ".gitignore": "rewrite safe" });
    await project.restore([turn]);
    assert.deepEqual(readFiles(project.root), {
      ".env": "key",
      ".gitignore": ".env",
      "data/x": "agent",
      "data/y": "user",
    });
  });

  it("brings back a file that was changed and then ignored in one turn", async () => {
    const files = { "keys.json": "user", "conf/a": "user", "conf/gone": "user", "conf/same": "user" };
    const project = new Project(files);
    const turn = await project.turn(() => {
      project.write({ "keys.json": "agent", "conf/a": "agent", ".gitignore": "keys.json\nconf" });
      project.remove("conf/gone");
    });
    assert.deepEqual(
      turn.files.map(({ path, status }) => `${path} ${status}`),
      [".gitignore added", "conf/a modified", "conf/gone deleted", "keys.json modified"],
    );
    await project.restore([turn], ["keys.json", "conf/a", "conf/gone"]);
    assert.deepEqual(readFiles(project.root), files);
  });

  it("backs up a file that has since been ignored before deleting it", async () => {
    const project = new Project();
    const turn = await project.turn({ "data/x": "agent" });
    project.write({ ".gitignore": "data", "data/x": "user" });
    const restored = await project.restore([turn], ["data/x"]);
    assert.equal(existsSync(project.path("data/x")), false);
    await project.undo(restored);
    assert.equal(readFiles(project.root)["data/x"], "user");
  });

  it("leaves alone what it could not back up or does not hold", async () => {
    const project = new Project({ shrunk: "x".repeat(11), grown: "x" }, { limits: { fileBytes: 10 } });
    const turn = await project.turn({ shrunk: "x", grown: "x".repeat(11), made: "x".repeat(11) });
    const impossible = { grown: "rewrite impossible", made: "delete impossible", shrunk: "rewrite impossible" };
    assert.deepEqual(await project.preview([turn]), impossible);
  });

  it("changes nothing if a file changed after the preview", async () => {
    const project = new Project({ a: "0", b: "0" });
    const plan = await project.workspace.planRestore([await project.turn({ a: "1", b: "1" })]);
    project.write({ b: "u" });
    await assert.rejects(project.workspace.applyRestore("chat", plan, ["a", "b"]), /b changed after the preview/);
    assert.deepEqual(readFiles(project.root), { a: "1", b: "u" });
  });

  it("is recorded before its first file changes, so that one which was cut short can be undone", async () => {
    const project = new Project({ a: "0", b: "0" });
    const turn = await project.turn({ a: "1", b: "1" });
    project.write({ a: "user" });
    const recorded = [];
    await project.workspace.applyRestore("chat", await project.workspace.planRestore([turn]), ["a", "b"], (changes) =>
      recorded.push({ changes, files: [project.text("a"), project.text("b")] }),
    );
    assert.deepEqual(
      recorded.map(({ files }) => files),
      [["user", "1"]],
    );
    // As a kill between the two files leaves them.
    project.write({ b: "1" });
    await project.reopened().undo(recorded[0].changes);
    assert.deepEqual(readFiles(project.root), { a: "user", b: "1" });
  });

  it("puts back what it had done if the user saves a file while it runs", async () => {
    const version = (text) => Object.fromEntries(Array.from({ length: 500 }, (_, i) => [`f${1000 + i}`, text]));
    const project = new Project(version("0"));
    const turn = await project.turn(version("1"));
    const inode = () => statSync(project.path("f1000")).ino;
    const untouched = inode();
    const saveOnceBegun = () =>
      inode() === untouched ? setImmediate(saveOnceBegun) : project.write({ f1499: "user" });
    saveOnceBegun();
    const recorded = [];
    const plan = await project.workspace.planRestore([turn]);
    const restoring = project.workspace.applyRestore("chat", plan, Object.keys(version("")), (...record) =>
      recorded.push(record),
    );
    await assert.rejects(restoring, /f1499 changed after the preview/);
    const [[begun], [back, step]] = recorded;
    assert.deepEqual([back.before, back.after, step], [begun.after, begun.before, "taken-back"]);
    assert.deepEqual(readFiles(project.root), { ...version("1"), f1499: "user" });
  });

  itWithGit("covers a nested repository's files and touches no repository's data", async () => {
    const project = new Project({ a: "0", "lib/b": "0" });
    for (const dir of [project.path("lib"), project.root]) {
      git(dir, "init");
      git(dir, "add", ".");
      git(dir, "commit", "-m", "first");
    }
    const original = picture(project.root);
    const turn = await project.turn({ a: "1", "lib/b": "1" });
    assert.deepEqual(await project.preview([turn]), { a: "rewrite safe", "lib/b": "rewrite safe" });
    await project.restore([turn]);
    assert.deepEqual(picture(project.root), original);
  });

  it("refuses paths outside the workspace or in .git, whatever a stored chat says", async () => {
    const project = new Project({ ".git/HEAD": "ref" });
    const files = [".git/HEAD", "../beside", ""].map((path) => ({ path, status: "added", author: "lead" }) as const);
    const { items } = await project.workspace.planRestore([{ ...(await project.turn({})), files }]);
    assert.deepEqual(
      items.map(({ status }) => status),
      ["impossible", "impossible", "impossible"],
    );
  });

  it("restores another root", async () => {
    const second = tempDir({ b: "0" });
    const project = new Project({}, { roots: [tempDir(), second] });
    await project.restore([await project.turn(() => writeFiles(second, { b: "1", "new/c": "1" }))]);
    assert.deepEqual([readdirSync(second), readFiles(second)], [["b"], { b: "0" }]);
  });

  it("aborts when the snapshot is gone, before or after the preview", async () => {
    const project = new Project({ a: "0" });
    const turn = await project.turn({ a: "1", b: "1" });
    const plan = await project.workspace.planRestore([turn]);
    await rm(join(project.stateDir, "snapshots"), { recursive: true, maxRetries: 20 });
    await assert.rejects(project.workspace.planRestore([turn]), /no longer stored/);
    await assert.rejects(project.workspace.applyRestore("chat", plan, ["a", "b"]), /no longer stored/);
    assert.deepEqual(readFiles(project.root), { a: "1", b: "1" });
  });
});
