import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as fc from "fast-check";
import { filesIn } from "../../../src/system/search/folder.ts";
import { allBut } from "../../../src/system/search/glob.ts";
import { patternArguments } from "../../../src/system/search/lines.ts";
import { Ripgrep, ripgrepPath } from "../../../src/system/search/ripgrep.ts";
import { cleanEnv, projectRoot } from "../../support/process.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";

const filled = (...names) => Object.fromEntries(names.map((name) => [name, "needle\n"]));
const list = async (dir, selection?) => [...(await filesIn(new Ripgrep(projectRoot), dir, selection))];
const holders = (dir) => list(dir, { holding: patternArguments({ pattern: "needle" }) });

function git(cwd, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" });
}

function repository(files) {
  const dir = tempDir(files);
  git(dir, "init");
  return dir;
}

async function assertAgreesWithGit(dir) {
  const listed = git(dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0").slice(0, -1);
  assert.deepEqual(await list(dir), listed.sort());
}

describe("the files that a search sees", () => {
  const { env } = process;
  let home: string;
  let restore: () => void;

  beforeEach(() => {
    home = tempDir();
    const before = { ...env };
    const become = (values) => {
      for (const name of Object.keys(env)) delete env[name];
      Object.assign(env, values);
    };
    become(cleanEnv({ HOME: home }));
    restore = () => become(before);
  });
  afterEach(() => restore());

  it("leave out what info/exclude and the user's ignore file list, in a linked worktree too", async () => {
    writeFiles(home, {
      ".gitconfig": `[includeIf "gitdir:${basename(dirname(home))}/"]\n\tpath = more # mine\n`,
      more: '[core]\r\n\texcludesFile = "~/my ignore"\r\n',
      "my ignore": "*.key\n/top\n",
    });
    const files = filled("a.ts", ".hidden/b", "secret", "x.key", "top", "sub/top", "sub/secret");
    const main = repository(files);
    writeFiles(main, { ".git/info/exclude": "secret\n" });
    git(main, "commit", "--allow-empty", "-m", "Start");
    const linked = join(tempDir(), "linked");
    git(main, "worktree", "add", linked);
    writeFiles(linked, files);
    for (const dir of [main, linked]) {
      assert.deepEqual(await holders(dir), [".hidden/b", "a.ts", "sub/top"]);
      await assertAgreesWithGit(dir);
      await assertAgreesWithGit(join(dir, "sub"));
    }
  });

  it("follow an include that depends on the remote or the branch", async () => {
    const conditions = ["hasconfig:remote.*.url:https://forge.invalid/acme/**", "onbranch:work/"];
    for (const condition of conditions) {
      writeFiles(home, {
        ".gitconfig": `[includeIf "${condition}"]\n\tpath = work\n`,
        work: "[core]\n\texcludesFile = ~/ignore\n",
        ignore: "creds.txt\n",
      });
      const [work, other] = [repository(filled("a", "creds.txt")), repository(filled("a", "creds.txt"))];
      git(work, "remote", "add", "origin", "https://forge.invalid/acme/app.git");
      git(work, "checkout", "-b", "work/x");
      git(other, "remote", "add", "origin", "https://forge.invalid/mine/acme/app.git");
      assert.deepEqual([await holders(work), await holders(other)], [["a"], ["a", "creds.txt"]]);
      await assertAgreesWithGit(work);
    }
  });

  it("follow the repository's setting on letter case", async () => {
    const dir = repository({ ".gitignore": "build\n", ...filled("pkg/BUILD", "build/x") });
    git(dir, "config", "core.ignoreCase", "false");
    assert.deepEqual(await holders(dir), ["pkg/BUILD"]);
    git(dir, "config", "core.ignoreCase", "true");
    assert.deepEqual(await holders(dir), []);
  });

  it("include what git tracks in spite of a rule, as the index and the rules change", async () => {
    const files = filled("dist/kept", "dist/gone", "dist/loose", "node_modules/kept", "node_modules/loose", "src/a");
    const dir = repository({ ".gitignore": "dist\n", "dist/binary": "needle\0", ...files });
    git(dir, "add", "-f", "dist/kept", "dist/gone", "dist/binary", "node_modules/kept", "src");
    rmSync(join(dir, "dist/gone"));
    assert.deepEqual(await holders(dir), ["dist/kept", "node_modules/kept", "src/a"]);
    writeFiles(dir, { "src/.gitignore": "*\n" });
    assert.deepEqual(await holders(dir), ["dist/kept", "node_modules/kept", "src/a"]);
    git(dir, "rm", "--cached", "dist/kept");
    assert.deepEqual(await holders(dir), ["node_modules/kept", "src/a"]);
    assert.deepEqual(await holders(join(dir, "dist")), ["kept", "loose"]);
  });

  it("include a submodule's, under its own rules", async () => {
    const dir = repository({
      ".gitignore": "*.ts\n",
      "sub/.gitignore": "*.log\n",
      ...filled("sub/a.ts", "sub/b.log", "sub/c.log"),
    });
    for (const args of [["init"], ["add", "-f", "b.log"], ["commit", "-m", "Start"]]) git(join(dir, "sub"), ...args);
    git(dir, "add", "sub");
    assert.deepEqual(await holders(dir), ["sub/a.ts", "sub/b.log"]);
  });

  it("are never reached through a link that git tracks, or that replaced a folder", async () => {
    const outside = tempDir(filled("a"));
    const dir = repository({ ".gitignore": "out*\n", ...filled("out/a") });
    symlinkSync(join(outside, "a"), join(dir, "outer"));
    git(dir, "add", "-f", ".");
    rmSync(join(dir, "out"), { recursive: true });
    symlinkSync(outside, join(dir, "out"), "junction");
    assert.deepEqual(await holders(dir), []);
  });

  it("are listed without running what the repository's configuration names, and without git", async () => {
    const dir = repository({ ".gitignore": "*.log\n", ...filled("a.log", "b") });
    git(dir, "add", "-f", ".");
    git(dir, "config", "core.fsmonitor", "echo > ran #");
    assert.deepEqual(await holders(dir), ["a.log", "b"]);
    assert.ok(!existsSync(join(dir, "ran")));
    writeFiles(dir, { ".gitignore": "*.log\n*.tmp\n" });
    env.PATH = "";
    assert.deepEqual(await holders(dir), ["b"]);
  });

  it("follow .gitignore without a repository, but no rules above the folder nor other programs'", async () => {
    const outer = tempDir({ ".gitignore": "*\n" });
    const dir = join(outer, "project");
    writeFiles(dir, {
      ".gitignore": "\uFEFF*.log\r\n",
      ".ignore": "a\n",
      "own/.gitignore": "!node_modules\n",
      ...filled("a", "b.log", "node_modules/c", "own/node_modules/d", ".hg/e", "-f", "g é"),
    });
    assert.deepEqual(await holders(dir), ["-f", "a", "g é", "own/node_modules/d"]);
    assert.deepEqual(await list(dir, { glob: allBut(["**/.*", "own", "{a,-f}"]) }), ["g é"]);
  });

  it("agree with git on random nested rules, from the top and from a folder", async () => {
    const names = ["a", "b", "c.x"];
    const paths = ["", "a/", "b/", "a/b/", "b/a/"].flatMap((folder) => [`${folder}c.x`, `${folder}d`]);
    const dir = repository(filled(...paths));
    git(dir, "add", "b/a/d");
    const step = fc.constantFrom(...names, "d", "*", "**", "*.x", "[ab]");
    const rule = fc
      .tuple(
        fc.constantFrom("", "", "!", "/", "!/"),
        fc.array(step, { minLength: 1, maxLength: 2 }),
        fc.constantFrom("", "/"),
      )
      .map(([start, steps, end]) => start + steps.join("/") + end);
    const rules = fc.array(rule, { maxLength: 3 }).map((lines) => lines.join("\n"));
    const agrees = fc.asyncProperty(rules, rules, rules, async (exclude, top, inner) => {
      writeFiles(dir, { ".git/info/exclude": exclude, ".gitignore": top, "a/.gitignore": inner });
      await assertAgreesWithGit(dir);
      if ((await list(dir)).some((path) => path.startsWith("a/"))) await assertAgreesWithGit(join(dir, "a"));
    });
    await fc.assert(agrees, { numRuns: 15, seed: 1, examples: [["", "{a,d}", ""]] });
  });

  it("come in git's order, however many they are", async () => {
    const names = Array.from({ length: 3500 }, (_, place) => `${(place * 7) % 30}/${place}`);
    assert.deepEqual(await list(tempDir(filled(...names))), names.sort());
  });

  it("are not waited for after a cancel", async () => {
    const stop = new AbortController();
    const listing = filesIn(new Ripgrep(projectRoot, stop.signal), tempDir(filled("a")));
    stop.abort();
    await assert.rejects(listing, { name: "AbortError" });
  });

  it("cannot be listed by a package for another platform, which says so", () => {
    assert.throws(() => ripgrepPath(tempDir()), /no ripgrep for \w+-\w+/);
  });
});
