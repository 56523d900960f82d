import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { readFiles, tempDir } from "../support/temp.ts";
import { git, itOnPosix, itWithGit, Project, picture } from "./project.ts";

describe("credentials in a workspace", () => {
  itWithGit("are never copied, at any depth and even if git tracks them", async () => {
    const secrets = [".ssh/id_ed25519", ".aws/credentials", "old/home/.config/gh/hosts.yml", ".netrc", ".gnupg/key"];
    const project = new Project(Object.fromEntries(secrets.map((path) => [path, "THE-KEY"])));
    project.write({ ".gitignore": ".gnupg\n!.ssh", "notes.txt": "THE-NOTES" });
    git(project.root, "init");
    git(project.root, "add", "--force", ".");
    await project.files.snapshot();
    const stored = Object.values(picture(project.stateDir)).join();
    assert.deepEqual([stored.includes("THE-NOTES"), stored.includes("THE-KEY")], [true, false]);
    assert.match(await project.workspace.whyNotRestorable(project.workspace.absolute(".ssh/config")), /credentials/);
  });

  it("include a package manager's settings in a folder that looks like a home, and only there", async () => {
    const project = new Project({ "old/.bashrc": "", "old/.npmrc": "THE-KEY", "old/.m2/settings.xml": "THE-KEY" });
    project.write({ "old/app/.npmrc": "THE-SETTINGS" });
    await project.files.snapshot();
    const stored = Object.values(picture(project.stateDir)).join();
    assert.deepEqual([stored.includes("THE-SETTINGS"), stored.includes("THE-KEY")], [true, false]);
  });

  it("are not copied when their folder is the workspace", async () => {
    const project = new Project({}, { roots: [join(tempDir({ ".ssh/id_rsa": "key" }), ".ssh")] });
    await assert.rejects(project.files.snapshot(), /a place for credentials/);
  });
});

describe("a file that git tracks although it is ignored", () => {
  function tracking(files: Record<string, string>, repository = ""): Project {
    const project = new Project({ [join(repository, ".gitignore")]: "dist/\n*.gen", ...files });
    git(project.path(repository), "init");
    git(project.path(repository), "add", "--force", ".");
    return project;
  }

  itWithGit("is listed and restored, while its ignored neighbours are not looked at", async () => {
    const project = tracking({ "dist/kept.js": "0", "dist/gone.js": "0", "a.gen": "0" });
    project.write({ "dist/built.js": "0" });
    const turn = await project.turn(() => {
      project.write({ "dist/kept.js": "1", "dist/built.js": "1", "a.gen": "1" });
      git(project.root, "rm", "--force", "dist/gone.js");
    });
    assert.deepEqual(
      turn.files.map(({ path, status }) => `${path} ${status}`),
      ["a.gen modified", "dist/gone.js deleted", "dist/kept.js modified"],
    );
    const why = (name: string) => project.workspace.whyNotRestorable(project.workspace.absolute(name));
    assert.deepEqual([await why("dist/kept.js"), await why("dist/built.js")], [undefined, "ignored"]);
    await project.restore([turn]);
    assert.deepEqual(readFiles(project.path("dist")), { "kept.js": "0", "gone.js": "0", "built.js": "1" });
  });

  itWithGit("is covered in a nested repository, and from the moment that a rule ignores it", async () => {
    const project = tracking({ "lib/a.gen": "0", "lib/b.txt": "0" }, "lib");
    const turn = await project.turn({ "lib/a.gen": "1", "lib/b.txt": "1", "lib/.gitignore": "*.gen\nb.txt" });
    assert.deepEqual(await project.preview([turn]), {
      "lib/.gitignore": "rewrite safe",
      "lib/a.gen": "rewrite safe",
      "lib/b.txt": "rewrite safe",
    });
  });

  itOnPosix("is not read through a link that has taken its folder's place", async () => {
    const project = tracking({ "dist/a.js": "0" });
    const elsewhere = tempDir({ "a.js": "NOT-OURS" });
    await project.turn(() => {
      project.remove("dist");
      symlinkSync(elsewhere, project.path("dist"));
    });
    assert.ok(!Object.values(picture(project.stateDir)).join().includes("NOT-OURS"));
    assert.equal(readFileSync(join(elsewhere, "a.js"), "utf8"), "NOT-OURS");
  });
});
