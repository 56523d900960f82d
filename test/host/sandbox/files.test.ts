import assert from "node:assert/strict";
import { existsSync, linkSync, readFileSync, readlinkSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { readFiles, tempDir, writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { git, repository, sandboxes } from "./confined.ts";

const read = (...steps: string[]) => readFileSync(join(...steps), "utf8");

/** File times move in steps, and a save must lie after the snapshot. */
const nextTick = () => setTimeout(15);

describe("a confined command and the workspace's files", () => {
  const confined = sandboxes();

  it("destroys only what restore brings back, and build output", async () => {
    const kept = {
      ".env": "KEY=1",
      "data/results.csv": "1,2",
      "app/deep/local.db": "rows",
      "app/.vscode/tasks.json": "{}",
      ".github/workflows/ci.yml": "on: push",
      "film.bin": "x".repeat(100_001),
    };
    const root = repository({ ...kept, ".gitignore": ".env\ndata/\n*.db\ndist/", "app/a.js": "", "dist/a.js": "" });
    git(root, "init", "app/nested");
    const outside = tempDir({ original: "mine" });
    linkSync(join(outside, "original"), join(root, "hard"));
    const { "app/a.js": _, "dist/a.js": __, ".gitignore": ___, ...expected } = readFiles(root);
    const { run } = await confined(root);
    const { blocked } = await run(
      "find . -type f -not -name a.js | while read f; do echo > $f; done; rm -rf ./* ./.[a-z]*",
    );
    assert.deepEqual(readFiles(root), expected);
    assert.equal(read(outside, "original"), "mine");
    assert.deepEqual(blocked?.needs, ["outside"]);
    assert.match((await run("rm data/results.csv")).blocked?.explanation ?? "", /may not change or move data\./);
  });

  it("leaves alone data that is only named like build output", async () => {
    const kept = { "dist_a.ipynb": "1", "try/lib/helper.py": "1", "build-film.bin": "x".repeat(100_001) };
    const root = repository({ ...kept, ".gitignore": "*.ipynb\ntry/*\n/build-arm", "build-arm/a": "" });
    await (await confined(root)).run("rm -rf ./*");
    const { ".gitignore": _, ...left } = readFiles(root);
    assert.deepEqual(
      Object.keys(left)
        .filter((name) => !name.startsWith(".git/"))
        .sort(),
      Object.keys(kept).sort(),
    );
  });

  it("cannot get at data by renaming a folder above it, linking to it, or taking it off the ignore list", async () => {
    const root = repository({ ".gitignore": "/a/b/data\ndist", "a/b/data/x": "precious", "a/b/code.js": "" });
    const { run, snapshot } = await confined(root);
    await run("mv a dist; mv a/b a/dist; ln a/b/data/x y && echo > y; ln -s a/b/data/x z; echo > z; : > .gitignore");
    await snapshot();
    await run("rm -rf a/b/data dist a/dist");
    assert.equal(read(root, "a/b/data/x"), "precious");
    // Between the folders above it, a move is still a plain rename.
    assert.equal((await run(`node -e 'fs.renameSync("a/b/code.js", "code.js")'`)).code, 0);
  });

  it("leaves alone what was taken off the ignore list before the first command", async () => {
    const root = repository({ ".gitignore": "data", "data/x": "precious", "lib/data": "precious" });
    const { run } = await confined(root);
    writeFiles(root, { ".gitignore": "" });
    await run("rm -rf data lib");
    for (const name of ["data/x", "lib/data"]) assert.equal(read(root, name), "precious");
  });

  it("leaves alone data that appears, grows or is replaced later", async () => {
    const root = repository({ ".gitignore": "*.db\n.env", ".env": "old", "src/a.js": "", "small.bin": "" });
    const { run, snapshot } = await confined(root);
    await run("true");
    const later = { "src/new/er/x.db": "rows", "small.bin": "x".repeat(100_001), "src/.gitignore": "a.js" };
    writeFiles(root, { ...later, next: "new" });
    renameSync(join(root, "next"), join(root, ".env"));
    await nextTick();
    await snapshot();
    await run("rm -rf src small.bin; echo > .env");
    for (const name of ["src/new/er/x.db", "small.bin", "src/a.js"]) assert.ok(existsSync(join(root, name)), name);
    assert.equal(read(root, ".env"), "new");
  });

  it("leaves alone what the user has just saved until a snapshot holds it, but not an agent's edit", async () => {
    const root = repository({ "mine.txt": "", "agents.txt": "" });
    const { run, snapshot, writers } = await confined(root);
    await nextTick();
    writeFiles(root, { "mine.txt": "typed", "agents.txt": "edited" });
    writers.set(join(root, "agents.txt"), "agent");
    await run("echo 1 > mine.txt; echo 1 > agents.txt; rm mine.txt");
    writers.clear();
    await run("echo 2 >> agents.txt");
    assert.deepEqual([read(root, "mine.txt"), read(root, "agents.txt")], ["typed", "1\n2\n"]);
    await snapshot();
    assert.equal((await run("rm mine.txt")).code, 0);
  });

  it("may change the ignored files that it made, until the user has added to them", async () => {
    const root = repository({ ".gitignore": "scratch/\n*.log" });
    const { run } = await confined(root);
    await run("mkdir scratch; echo 1 > scratch/a; echo 1 > test.log");
    assert.equal((await run("echo 2 > scratch/a && echo 2 > test.log")).code, 0);
    writeFiles(root, { "scratch/mine": "precious" });
    await run("rm -rf scratch test.log");
    assert.equal(read(root, "scratch/mine"), "precious");
    assert.ok(!existsSync(join(root, "test.log")));
  });

  it("may write again to the log of a server that it left running", async () => {
    const root = repository({ ".gitignore": "*.log" });
    const { run } = await confined(root);
    await run("exec > server.log 2>&1; while :; do echo line; sleep 0.02; done & echo $! > /tmp/pid");
    const { length } = read(root, "server.log");
    await waitFor(() => read(root, "server.log").length > length);
    assert.equal((await run("kill $(cat /tmp/pid) && rm server.log")).code, 0);
  });

  it("does not get to keep a new file that makes programs run, and leaves no placeholder", async () => {
    const root = repository({ ".gitignore": ".cargo", "src/a.js": "" });
    git(root, "config", "core.hooksPath", "tools/hooks");
    const { run, warnings } = await confined(root);
    assert.equal((await run("git status --porcelain --ignored; ls -A")).output, ".git\n.gitignore\nsrc\n");
    const names = [
      ".mcp.json",
      "src/.vscode/tasks.json",
      ".cargo/config.toml",
      "tools/hooks/pre-commit",
      "src/.git/config",
    ];
    const { blocked } = await run(names.map((name) => `mkdir -p $(dirname ${name}); echo x > ${name}`).join(";"));
    for (const name of names) assert.ok(!existsSync(join(root, name)), name);
    assert.equal(read(/^\.mcp\.json .* moved to (.*)\.$/m.exec(warnings.join("\n"))?.[1] ?? ""), "x\n");
    assert.match(blocked?.explanation ?? "", /may not create .mcp.json/);
  });

  it("does not take such a file from the user who saved it meanwhile", async () => {
    const root = repository({});
    const { run, writers } = await confined(root);
    const running = run("touch started; until [ -e .vscode/settings.json ]; do sleep 0.02; done");
    await waitFor(() => existsSync(join(root, "started")));
    writers.set(join(root, ".vscode/settings.json"), "user");
    writeFiles(root, { ".vscode/settings.json": "{}" });
    await running;
    assert.equal(read(root, ".vscode/settings.json"), "{}");
  });

  it("cannot change what such a link leads to, nor swap or remove the link", async () => {
    const root = repository({ ".gitignore": ".env", "config/editor/tasks.json": "{}" });
    symlinkSync("config/editor", join(root, ".vscode"));
    symlinkSync("../shared.env", join(root, ".env"));
    const { run } = await confined(root);
    await run("echo x > .vscode/tasks.json; rm .vscode .env; mkdir .vscode; echo x > .vscode/tasks.json");
    assert.equal(read(root, ".vscode/tasks.json"), "{}");
    assert.deepEqual(
      [".vscode", ".env"].map((name) => readlinkSync(join(root, name))),
      ["config/editor", "../shared.env"],
    );
  });

  it("protects a folder whole when it holds very many ignored files", async () => {
    const rows = Object.fromEntries(Array.from({ length: 1500 }, (_, index) => [`runs/${index}.csv`, "1"]));
    const root = repository({ ".gitignore": "*.csv", ...rows });
    const { run } = await confined(root);
    assert.equal((await run("rm -f runs/* 2> /dev/null; touch a && ls runs | wc -l")).output, "1500\n");
  });

  it("writes to git only when allowed, and never to its hooks or settings", async () => {
    const root = repository({ a: "" });
    const config = read(root, ".git/config");
    const { run } = await confined(root);
    assert.deepEqual((await run("echo 1 > a; git commit -am second")).blocked?.needs, ["git"]);
    assert.equal((await run("git commit -qam second && git checkout -qb next", { git: true })).output, "");
    const attempts = "git config core.fsmonitor x; echo x > .git/hooks/pre-commit; mv .git/hooks .git/h; mv .git g";
    const { blocked } = await run(`${attempts}; echo /tmp > .git/commondir`, { git: true });
    assert.deepEqual(blocked?.needs, ["outside"]);
    assert.equal(read(root, ".git/config"), config);
    for (const name of [".git/hooks/pre-commit", ".git/h", ".git/commondir"])
      assert.ok(!existsSync(join(root, name)), name);
    assert.equal(git(root, "log", "--format=%s"), "second\nstart\n");
    assert.notEqual((await run("git commit --allow-empty -m third")).code, 0);
  });

  it("treats the repository of a linked worktree in the same way", async () => {
    const main = repository({ a: "" });
    const root = join(tempDir(), "linked");
    git(main, "worktree", "add", root);
    const pointer = read(root, ".git");
    const { run } = await confined(root);
    assert.equal((await run("echo 1 > a; git status --porcelain")).output, " M a\n");
    assert.deepEqual((await run("git commit -am second")).blocked?.needs, ["git"]);
    assert.equal((await run("git commit -qam second", { git: true })).output, "");
    await run(`echo > .git; echo x > ${main}/.git/hooks/pre-commit; echo x > ${main}/a`, { git: true });
    assert.deepEqual([read(root, ".git"), read(main, "a")], [pointer, ""]);
    assert.ok(!existsSync(join(main, ".git/hooks/pre-commit")));
  });
});
