import assert from "node:assert/strict";
import fs, { readlinkSync, renameSync, symlinkSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { readFiles, tempDir } from "../support/temp.ts";
import { on, policyOf, run } from "./permissions/support.ts";
import { itOnPosix, Project } from "./project.ts";

const [COMPOSED, DECOMPOSED] = ["NFC", "NFD"].map((form) => "café.txt".normalize(form));

describe("macOS's names, as far as any system shows them", () => {
  itOnPosix("takes /tmp and /private/tmp for one workspace", async () => {
    const top = tempDir({ "private/tmp/work/a.txt": "old" });
    symlinkSync("private/tmp", join(top, "tmp"));
    const project = new Project({}, { roots: [join(top, "tmp/work")], stateDir: join(top, "tmp/work/state") });
    const turn = await project.turn({ "a.txt": "new" });
    assert.deepEqual(
      turn.files.map(({ path }) => path),
      ["a.txt"],
    );
    const policy = policyOf(project);
    for (const tmp of ["tmp", "private/tmp"]) {
      const file = join(top, tmp, "work/a.txt");
      assert.equal(project.workspace.name(file), "a.txt");
      await policy.allows(on("edit", file), run(`cat ${file}`));
      await policy.asks(/outside/, on("edit", join(top, tmp, "other.txt")));
      await policy.asks(/storage/, on("edit", join(top, tmp, "work/state/a")));
    }
    await project.restore([turn]);
    assert.equal(project.text("a.txt"), "old");
  });

  it("asks about a file that makes programs run, in any spelling that leads to it", async () => {
    const names = [".GIT/config", ".VSCode/tasks.json", ".g\u200cit/hooks/pre-commit", ".vſcode/tasks.json"];
    await policyOf(new Project()).asks(/make programs run/, ...names.map((name) => on("edit", name)));
  });

  it("takes back a rename between composed and decomposed accents", async () => {
    const project = new Project({ [DECOMPOSED]: "text" });
    await project.restore([await project.turn(() => renameSync(project.path(DECOMPOSED), project.path(COMPOSED)))]);
    assert.deepEqual(readFiles(project.root), { [DECOMPOSED]: "text" });
  });

  it("does so on a disk where the file answers to both", async () => {
    const project = new Project({ [DECOMPOSED]: "text" });
    const turn = await project.turn(() => renameSync(project.path(DECOMPOSED), project.path(COMPOSED)));
    const [{ lstatSync, openSync }, { native }] = [fs, fs.realpathSync];
    const lenient =
      (call) =>
      (path, ...rest) =>
        call(String(path).normalize(), ...rest);
    Object.assign(fs, { lstatSync: lenient(lstatSync), openSync: lenient(openSync) });
    fs.realpathSync.native = lenient(native);
    syncBuiltinESMExports();
    try {
      assert.deepEqual(await project.preview([turn]), { [DECOMPOSED]: "recreate safe", [COMPOSED]: "delete safe" });
    } finally {
      Object.assign(fs, { lstatSync, openSync });
      fs.realpathSync.native = native;
      syncBuiltinESMExports();
    }
  });

  it("sees a link whose name differs from its target's only in case, where case counts", async function () {
    if (process.platform !== "linux") this.skip();
    const project = new Project({ "README.md": "text" });
    const restored = await project.restore([
      await project.turn(() => symlinkSync("README.md", project.path("readme.md"))),
    ]);
    assert.deepEqual(fs.readdirSync(project.root), ["README.md"]);
    await project.undo(restored);
    assert.equal(readlinkSync(project.path("readme.md")), "README.md");
  });
});
