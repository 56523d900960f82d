import assert from "node:assert/strict";
import { readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { writePrivateFile } from "../../src/store/disk.ts";
import { tryLock } from "../../src/store/lock.ts";
import { renameWhenFree } from "../../src/system/files/busy.ts";
import { writeBytes } from "../../src/system/files/disk.ts";
import { resolveGiven } from "../../src/system/files/given-path.ts";
import { readFiles, tempDir } from "../support/temp.ts";
import { on, policyOf } from "../workspace/permissions/support.ts";
import { Project } from "../workspace/project.ts";
import { holdOpen, shortNameOf } from "./support.ts";

const BRIEFLY_MS = 400;
const withSmallDrive = (path: string) => path[0].toLowerCase() + path.slice(1);

describe("names on Windows", () => {
  it("give a file one name, in any case, by its short name and in Git Bash's form", () => {
    const folder = tempDir({ "Long Folder/Read Me.markdown": "" });
    const { workspace } = new Project({}, { roots: [withSmallDrive(shortNameOf(folder))] });
    const file = join(folder, "Long Folder/Read Me.markdown");
    const inGitBash = `/${withSmallDrive(file).replace(":", "").replaceAll("\\", "/")}`;
    const spellings = [withSmallDrive(file), file.toUpperCase(), shortNameOf(file), `\\\\?\\${file}`];
    for (const path of [...spellings, "long folder\\read me.MARKDOWN", resolveGiven(inGitBash, folder)])
      assert.equal(workspace.name(path), "Long Folder/Read Me.markdown", path);
    assert.equal(workspace.name("LONG FOLDER/New.txt"), "Long Folder/New.txt");
  });

  it("do not get an edit past the policy", async () => {
    const project = new Project({ ".vscode/tasks.json": "", ".gitignore": "local.txt", "local.txt": "", "a.txt": "" });
    await project.files.snapshot();
    const policy = policyOf(project);
    await policy.allows(on("edit", withSmallDrive(project.path("A.TXT"))), on("edit", "console.ts"));
    const tasks = [".VSCODE\\Tasks.json", shortNameOf(project.path(".vscode/tasks.json"))];
    await policy.asks(/make programs run/, ...tasks.map((path) => on("edit", path)));
    await policy.asks(/ignored/, on("edit", "LOCAL.TXT"));
    await policy.asks(/stream/, on("edit", "a.txt:hidden"), on("read", "local.txt::$DATA"));
    await policy.asks(/device/, on("edit", "nul"), on("read", "CON"), on("edit", "src/aux.c"));
    await policy.asks(/dot or space/, on("edit", "local.txt."), on("edit", ".vscode /tasks.json"));
  });

  it("that Explorer could not open or delete are not created", () => {
    const folder = tempDir();
    for (const name of ["nul", "COM1.txt", "aux/a.txt", "a.txt:hidden", "a.", "a "])
      assert.throws(() => writeBytes(join(folder, name), Buffer.from("a"), undefined), /Choose another name/);
    assert.deepEqual(readdirSync(folder), []);
  });
});

describe("snapshots and restore on Windows", () => {
  it("take back edits, new files, deletions and a rename in case, and undo that", async () => {
    const files = { "src/a.txt": "a\r\n", "src/deep/b.txt": "b", "Readme.md": "r" };
    const project = new Project(files);
    const turn = await project.turn(() => {
      project.write({ "src/a.txt": "changed\r\n", "new/c.txt": "c" });
      project.remove("src/deep");
      renameSync(project.path("Readme.md"), project.path("between"));
      renameSync(project.path("between"), project.path("README.md"));
    });
    const changed = readFiles(project.root);
    const restored = await project.restore([turn]);
    assert.deepEqual(readFiles(project.root), files);
    await project.undo(restored);
    assert.deepEqual(readFiles(project.root), changed);
  });

  it("wait for a program that has the file open for a moment", async () => {
    const project = new Project({ "a.txt": "old" });
    const turn = await project.turn({ "a.txt": "new" });
    const { exited } = await holdOpen(project.path("a.txt"), BRIEFLY_MS);
    await project.restore([turn]).finally(() => exited);
    assert.deepEqual(readFiles(project.root), { "a.txt": "old" });
  });

  it("change nothing if it keeps the file open", async () => {
    const project = new Project({ "a.txt": "old", "b.txt": "old" });
    const turn = await project.turn({ "a.txt": "new", "b.txt": "new" });
    const { holder, exited } = await holdOpen(project.path("b.txt"), 60_000);
    await assert
      .rejects(project.restore([turn]), /Nothing was restored: .*another program has/)
      .finally(() => holder.kill());
    await exited;
    assert.deepEqual(readFiles(project.root), { "a.txt": "new", "b.txt": "new" });
  });
});

describe("a file that another program holds for a moment", () => {
  const changes = {
    "is saved by the store": (file) => writePrivateFile(file, "new"),
    "is edited by an agent": (file) => writeBytes(file, Buffer.from("new"), Buffer.from("old")),
    "is replaced by a rename": (file) => renameWhenFree(join(tempDir({ draft: "new" }), "draft"), file),
  };
  for (const [title, change] of Object.entries(changes)) {
    it(title, async () => {
      const file = join(tempDir({ file: "old" }), "file");
      const { exited } = await holdOpen(file, BRIEFLY_MS);
      await change(file);
      await exited;
      assert.equal(readFileSync(file, "utf8"), "new");
    });
  }
});

describe("a lock on Windows", () => {
  it("holds under every spelling of its folder", () => {
    const dir = tempDir();
    const lock = tryLock(dir);
    assert.deepEqual([tryLock(dir.toUpperCase()), tryLock(shortNameOf(dir))], [undefined, undefined]);
    lock.release();
    tryLock(withSmallDrive(dir)).release();
  });
});
