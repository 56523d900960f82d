import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs, { chmodSync, readdirSync, renameSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join, sep } from "node:path";
import { mock } from "node:test";
import { setTimeout } from "node:timers/promises";
import * as fc from "fast-check";
import { isSettled } from "../../src/workspace/snapshots/scanner.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { bytesIn, git, itOnPosix, Project, picture } from "./project.ts";

/** Lets the files' times grow old enough for a snapshot to trust them. */
const age = () => setTimeout(150);
const many = (count, content = (index) => `${index}\n`) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`d${index % 10}/f${index}.txt`, content(index)]));

describe("snapshots", () => {
  it("list what was added, changed and deleted, with line counts", async () => {
    const project = new Project({ "a.txt": "1\n2\n3\n", "dir/gone.txt": "x\ny", "same.txt": "s", "b.bin": "\0a" });
    const { before, after } = await project.turn(() => {
      project.write({ "a.txt": "1\ntwo\n3\n4\n", "new/é 猫.txt": "n\n", "b.bin": "\0b", empty: "" });
      project.remove("dir");
    });
    assert.deepEqual(await project.files.compare(before, after), [
      { path: "a.txt", status: "modified", added: 2, removed: 1 },
      { path: "b.bin", status: "modified" },
      { path: "dir/gone.txt", status: "deleted", added: 0, removed: 2 },
      { path: "empty", status: "added", added: 0, removed: 0 },
      { path: "new/é 猫.txt", status: "added", added: 1, removed: 0 },
    ]);
    assert.equal(String(await project.workspace.read(before, "dir/gone.txt")), "x\ny");
    assert.equal(await project.workspace.read(after, "dir/gone.txt"), undefined);
  });

  it("give a compact diff of the chosen paths, or none when it is too long", async () => {
    const project = new Project({ "a.txt": "1\r\n2\r\n3\r\n4\r\n5\r\n" });
    const { before, after } = await project.turn({ "a.txt": "1\r\n2\r\n3\r\n4\r\nfive\r\n", b: "b\n", c: "c\n" });
    const diff =
      "--- a.txt\n+++ a.txt\n@@ -3,3 +3,3 @@\n 3\r\n 4\r\n-5\r\n+five\r\n--- /dev/null\n+++ b\n@@ -0,0 +1,1 @@\n+b\n";
    assert.equal(await project.files.patch(before, after, ["a.txt", "b"], diff.length), diff);
    assert.equal(await project.files.patch(before, after, ["a.txt", "b"], diff.length - 1), undefined);
  });

  it("count the lines of a large rewrite", async () => {
    const lines = (word) => Array.from({ length: 50_000 }, (_, i) => (i % 5 ? `${word} ${i}\n` : "}\n")).join("");
    const { files } = await new Project({ a: lines("old") }).turn({ a: lines("new") });
    assert.deepEqual([files[0].added, files[0].removed], [40_000, 40_000]);
  });

  it("see every same-size edit, even within one tick of a coarse clock", async () => {
    const project = new Project();
    const exact = fs.lstatSync;
    const coarse = mock.method(fs, "lstatSync", (path, options) => {
      const stats = exact(path, options);
      if (stats) for (const time of ["mtimeMs", "ctimeMs"]) stats[time] = Math.floor(stats[time] / 2000) * 2000;
      return stats;
    });
    syncBuiltinESMExports();
    try {
      for (let round = 100; round < 150; round++) {
        project.write({ a: `${round}` });
        assert.equal(String(await project.workspace.read(await project.files.snapshot(), "a")), `${round}`);
      }
    } finally {
      coarse.mock.restore();
      syncBuiltinESMExports();
    }
  });

  it("trust a file's times only once a further write would have to change them", () => {
    const at = (time) => ({ mtime: time, ctime: time });
    assert.equal(isSettled(at(10_000.5), 10_020), false);
    assert.equal(isSettled(at(10_000.5), 10_200), true);
    assert.equal(isSettled(at(10_000), 11_900), false, "a clock that counts in two seconds");
    assert.equal(isSettled(at(10_000), 12_200), true);
    assert.equal(isSettled(at(20_000.5), 10_000), false, "a server whose clock is ahead");
  });

  it("see an edit that keeps the size and puts the old time back, in a later process too", async () => {
    const project = new Project(many(600));
    const forge = (text) => {
      project.write({ "d1/f1.txt": text });
      utimesSync(project.path("d1/f1.txt"), 1000.5, 1000.5);
    };
    forge("a");
    await age();
    assert.deepEqual(await project.changed(() => forge("b")), ["d1/f1.txt"]);
    const before = await project.files.snapshot();
    await project.workspace.close();
    assert.equal(readdirSync(join(project.stateDir, "snapshots/v1/scans")).length, 1);
    forge("c");
    const { files } = project.reopened();
    const changes = await files.compare(before, await files.snapshot());
    assert.deepEqual(changes, [{ path: "d1/f1.txt", status: "modified", added: 1, removed: 1 }]);
  });

  it("see two folders change places", async () => {
    const project = new Project({ "a/f": "1", "b/f": "2" });
    await age();
    const swap = () => {
      for (const [from, to] of ["at", "ba", "tb"]) renameSync(project.path(from), project.path(to));
    };
    assert.deepEqual(await project.changed(swap), ["a/f", "b/f"]);
  });

  itOnPosix("see modes and links, and follow no link", async () => {
    const outside = tempDir({ secret: "s" });
    const project = new Project({ "run.sh": "x" });
    const changed = await project.changed(() => {
      chmodSync(project.path("run.sh"), 0o755);
      symlinkSync(outside, project.path("out"));
      symlinkSync("loop", project.path("loop"));
    });
    assert.deepEqual(changed, ["loop", "out", "run.sh"]);
    assert.equal(project.files.name("out/secret"), join(outside, "secret"));
  });

  itOnPosix("say what they do not cover, and never wait on a pipe", async () => {
    const project = new Project(
      { ".gitignore": "*.log\n", "a.log": "", big: "x".repeat(101), "node_modules/p/i.js": "", "sub/x": "" },
      { limits: { fileBytes: 100 } },
    );
    execFileSync("mkfifo", [project.path("sub/.gitignore")]);
    const { before, files } = await project.turn({ big: "y".repeat(102) });
    assert.deepEqual(files, [{ path: "big", status: "modified", author: "sidekick" }]);
    assert.deepEqual(await project.workspace.uncovered(before), [
      { path: "a.log", reason: "ignored" },
      { path: "big", reason: "too large for snapshots" },
      { path: "node_modules", reason: "ignored" },
      { path: "sub/.gitignore", reason: "not a regular file" },
    ]);
    await assert.rejects(project.workspace.read(before, "node_modules/p/i.js"), /not kept: it was ignored/);
  });

  it("say so of a file whose name is not text", async function () {
    if (process.platform !== "linux") this.skip();
    const project = new Project();
    writeFileSync(Buffer.concat([Buffer.from(project.path("caf")), Buffer.from([0xe9])]), "");
    const uncovered = await project.workspace.uncovered(await project.files.snapshot());
    assert.deepEqual(uncovered, [{ path: "caf\uFFFD", reason: "not readable" }]);
  });

  it("cover every root, naming another root's files absolutely", async () => {
    const [first, second] = [tempDir({ ".gitignore": "inner\n", "inner/x": "" }), tempDir()];
    const project = new Project({}, { roots: [first, second, join(first, "inner")] });
    const changed = await project.changed(() => {
      for (const root of [first, second, join(first, "inner")]) writeFiles(root, { f: "1" });
    });
    assert.deepEqual(changed.sort(), [join(second, "f").replaceAll(sep, "/"), "f", "inner/f"].sort());
  });

  it("leave out storage that lies in the workspace", async () => {
    const root = tempDir();
    const project = new Project({}, { roots: [root], stateDir: join(root, ".s/own"), globalDir: join(root, ".s") });
    assert.deepEqual(await project.changed({ a: "", ".s/other/x": "" }), ["a"]);
  });

  it("store an unchanged file once for ten chats", async () => {
    const project = new Project({ big: randomBytes(20_000_000) });
    for (let chat = 0; chat < 10; chat++) await project.reopened().workspace.filesFor(`c${chat}`).snapshot();
    assert.ok(bytesIn(project.stateDir) < 20_100_000);
  });

  itOnPosix("are private to the user", async () => {
    const project = new Project(many(600));
    await project.files.snapshot();
    await project.workspace.close();
    for (const name of readdirSync(project.stateDir, { recursive: true }))
      assert.equal(statSync(join(project.stateDir, String(name))).mode & 0o077, 0, String(name));
  });

  it("refuse a home folder, and what holds it, storing nothing", async () => {
    const home = join(tempDir({ "me/.profile": "" }), "me");
    const variable = process.platform === "win32" ? "USERPROFILE" : "HOME";
    const real = process.env[variable];
    process.env[variable] = home;
    try {
      for (const root of [home, dirname(home)]) {
        const project = new Project({}, { roots: [root] });
        await assert.rejects(project.files.snapshot(), /home folder or disk\. Open a project folder/);
        assert.deepEqual(readdirSync(project.stateDir), []);
      }
    } finally {
      if (real === undefined) delete process.env[variable];
      else process.env[variable] = real;
    }
  });

  it("refuse a tree past the limits before storing any of it", async () => {
    const crowded = new Project(many(200), { limits: { entries: 100 } });
    await assert.rejects(crowded.files.snapshot(), /more than 100 files.*\.gitignore/);
    const heavy = new Project({ a: "x".repeat(2 ** 20), b: "y" }, { limits: { treeBytes: 2 ** 20 } });
    await assert.rejects(heavy.files.snapshot(), /more than 1 MB/);
    assert.deepEqual([...readdirSync(crowded.stateDir), ...readdirSync(heavy.stateDir)], []);
  });

  it("stop at once when the workspace closes, leaving no half-written file", async () => {
    const project = new Project(many(2000, () => randomBytes(2000)));
    const taken = assert.rejects(project.files.snapshot(), /closed/);
    await project.workspace.close();
    await taken;
    assert.deepEqual(picture(project.stateDir), {});
  });
});

describe("ignore rules", () => {
  async function covered(project: Project): Promise<string[]> {
    const snapshot = await project.files.snapshot();
    const paths = Object.keys(picture(project.root)).filter((path) => !path.includes(".git/"));
    const held = await Promise.all(paths.map((path) => project.workspace.read(snapshot, path).catch(() => undefined)));
    return paths.filter((_, index) => held[index]).sort();
  }

  itOnPosix("agree with git on random nested rules", async () => {
    const folders = ["", "a/", "a/b/", "[id]/", "(x) #!+/", "build/", "a/build/"];
    const patterns = ["*.log", "x", "/x", "build", "build/", "/build", "b/", "b/x", "**/b", "a/**", "*", "*/", "x  "];
    const line = fc.tuple(fc.constantFrom("", "", "!"), fc.constantFrom(...patterns, "# c", "", "[xy]", "\\#h"));
    const rules = fc.array(line, { maxLength: 3 }).map((lines) => lines.map((parts) => parts.join("")).join("\n"));
    const names = folders.flatMap((folder) => ["x", "y.log", "#h"].map((name) => [folder + name, ""]));
    const project = new Project(Object.fromEntries(names));
    git(project.root, "init");
    const property = fc.asyncProperty(fc.tuple(...folders.map(() => rules)), async (texts) => {
      project.write(Object.fromEntries(folders.map((folder, index) => [`${folder}.gitignore`, texts[index]])));
      const byGit = git(project.root, "ls-files", "-z", "--others", "--exclude-standard").split("\0").filter(Boolean);
      assert.deepEqual(await covered(project), byGit.sort());
    });
    await fc.assert(property, { seed: 5, numRuns: Number(process.env.FUSION_RUNS ?? 60) });
  });

  it("are read however an editor saved them, and without a repository", async () => {
    const project = new Project({ ".gitignore": "\uFEFFa\r\nb/\r\n", a: "", "b/x": "", c: "" });
    project.write({ "s/.gitignore": "\uFEFFd\r\n", "s/d": "" });
    assert.deepEqual(await covered(project), [".gitignore", "c", "s/.gitignore"]);
  });

  it("come from the enclosing repository, unless it ignores the whole workspace", async () => {
    const top = tempDir({ ".git/info/exclude": "mine", ".gitignore": "*.log\nscratch" });
    const files = { "a.log": "", mine: "", b: "" };
    for (const name of ["app", "scratch"]) writeFiles(join(top, name), files);
    assert.deepEqual(await covered(new Project({}, { roots: [join(top, "app")] })), ["b"]);
    assert.deepEqual(await covered(new Project({}, { roots: [join(top, "scratch")] })), ["a.log", "b", "mine"]);
  });

  it("start afresh in a nested repository", async () => {
    const project = new Project({ ".gitignore": "*.log", "lib/.git/HEAD": "", "lib/.gitignore": "out" });
    project.write({ "lib/a.log": "", "lib/out": "" });
    assert.deepEqual(await covered(project), [".gitignore", "lib/.gitignore", "lib/a.log"]);
  });

  it("do not make a file look added or deleted by changing", async () => {
    const project = new Project({ ".gitignore": ".env", ".env": "key", "data/x": "1" });
    await age();
    assert.deepEqual(await project.changed({ ".gitignore": "data" }), [".gitignore"]);
    assert.deepEqual(await project.changed({ ".env": "other", "data/x": "2" }), [".env"]);
  });
});
