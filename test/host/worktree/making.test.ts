import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout } from "node:timers/promises";
import { bringOverFolder } from "../../../src/host/bring-over.ts";
import { UnappliedWork } from "../../../src/host/worktree-keeper.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { git } from "../../workspace/project.ts";
import { change, closeHosts, hostIn, pathOf, repository, started, texts, traces, workingFiles } from "./repository.ts";

describe("making a chat's worktree", () => {
  afterEach(closeHosts);

  it("copies the folder as it is, with its index, and runs nothing of the repository's", async () => {
    const root = repository({ staged: "1", edited: "1", gone: "1", "big.lfs": "content", "crlf.txt": "a\r\nb\r\n" });
    change(root, { staged: "2", ".gitignore": "*.log\ndist/\n", "dist/kept.js": "kept" });
    git(root, "add", "-f", "staged", "dist/kept.js");
    change(root, { edited: "2", gone: null, "new/file": "3", "run.sh": "" });
    chmodSync(join(root, "run.sh"), 0o777);
    symlinkSync("edited", join(root, "link"));
    const [expected, status] = [workingFiles(root), git(root, "status", "--short")];
    change(root, { "a.log": "", "dist/built.js": "" });
    const ran = join(tempDir(), "ran");
    for (const hook of ["post-checkout", "reference-transaction", "post-index-change"]) {
      writeFiles(root, { [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch ${ran}\n` });
      chmodSync(join(root, ".git/hooks", hook), 0o755);
    }
    writeFiles(root, { ".git/info/attributes": "*.lfs filter=lfs\n" });
    for (const step of ["clean", "smudge"]) git(root, "config", `filter.lfs.${step}`, `touch ${ran}; cat`);
    git(root, "config", "core.autocrlf", "input");
    const own = () => [readFileSync(join(root, ".git/index")), git(root, "for-each-ref")];
    const before = own();

    const test = hostIn(root);
    const chat = await test.host.newWorktreeChat();
    assert.deepEqual(workingFiles(pathOf(chat)), expected);
    assert.deepEqual(await test.host.worktrees.unapplied(chat.id), []);
    assert.deepEqual([existsSync(ran), pathOf(chat).startsWith(root), own()], [false, false, before]);
    assert.equal(git(pathOf(chat), "-c", "core.autocrlf=false", "status", "--short"), status);
    await chat.close();
    await test.close();
    assert.deepEqual([traces(test.options.globalDir, root), await test.host.store.list()], [[], []]);
  });

  it("copies a tree that is large enough for two threads", async () => {
    const root = repository({});
    const files = Array.from({ length: 1200 }, (_, index) => [
      `${index % 7}/${index}`,
      `${index}\n`.repeat(index % 50),
    ]);
    change(root, { ...Object.fromEntries(files), big: "x".repeat(100_000) });
    chmodSync(join(root, "0/0"), 0o777);
    const { host } = hostIn(root);
    const chat = await host.newWorktreeChat();
    assert.deepEqual(workingFiles(pathOf(chat)), workingFiles(root));
    change(pathOf(chat), { "0/7": "changed" });
    assert.deepEqual(await host.worktrees.unapplied(chat.id), ["0/7"]);
  });

  it("brings the ignored files that .worktreeinclude names, however that was saved", async () => {
    const root = repository({ ".gitignore": ".env\nlocal/\nnode_modules/\n*.log\n" });
    const ignored = {
      ".env": "A=1",
      "local/keys/a.pem": "",
      "local/other": "",
      "node_modules/x/.env": "",
      "a.log": "",
    };
    change(root, ignored);
    for (const encoding of ["utf8", "utf16le"] as const) {
      change(root, { ".worktreeinclude": Buffer.from("\uFEFF.env\r\n# keys\r\n*.pem\r\n", encoding) });
      const copied = Object.keys(texts(pathOf(await hostIn(root).host.newWorktreeChat())));
      assert.deepEqual(
        copied.filter((name) => name in ignored),
        [".env", "local/keys/a.pem"],
      );
    }
  });

  it("has the user's set-up, also where git ignores it", async () => {
    const root = repository({ ".gitignore": "CLAUDE.local.md\n.claude/\n" });
    const setUp = {
      "CLAUDE.local.md": "Mine.",
      ".claude/skills/a/SKILL.md": "A.",
      ".claude/skills/a/lib/a.sh": "",
    };
    change(root, { ...setUp, ".claude/other": "", ".claude/skills/a/node_modules/x.js": "" });
    const { host } = hostIn(root);
    const chat = await host.newWorktreeChat();
    const { ".gitignore": _, ...copied } = texts(pathOf(chat));
    assert.deepEqual(copied, setUp);
    assert.deepEqual(
      (await chat.setUp.overview()).rows.map(({ name }) => name),
      ["CLAUDE.local.md", "a"],
    );
    assert.deepEqual(await host.worktrees.unapplied(chat.id), []);
  });

  it("keeps secret what an agent ignore file lists, also where git ignores that file", async () => {
    const listed = { "data/customers.csv": "", "app/plan.md": "", "linked.txt": "" };
    const root = repository({ ...listed, ".gitignore": ".*ignore\nlocal/\n", ".worktreeinclude": "*.csv" });
    change(root, {
      ".cursorignore": "data/",
      "app/.aiignore": "plan.md",
      "local/.rooignore": "*.csv",
      "local/a.csv": "",
    });
    symlinkSync(relative(root, join(tempDir({ list: "linked.txt" }), "list")), join(root, ".clineignore"));
    const { host } = hostIn(root);
    const chat = await host.newWorktreeChat();
    const { secrets } = host.siteOf(chat.id).workspace;
    assert.deepEqual(
      [...Object.keys(listed), "local/a.csv"].filter((name) => !secrets.holds(name)),
      [],
    );
    assert.deepEqual(await host.worktrees.unapplied(chat.id), []);
  });

  it("works before the first commit, and in a linked, sparse worktree", async () => {
    const fresh = tempDir({ a: "1" });
    git(fresh, "init", "-q");
    const linked = join(tempDir(), "linked");
    git(repository({ a: "1", "far/b": "" }), "worktree", "add", "-q", linked);
    git(linked, "sparse-checkout", "set", "near");
    for (const root of [fresh, linked]) {
      const { host } = hostIn(root);
      const chat = await host.newWorktreeChat();
      assert.equal(git(pathOf(chat), "status", "--short"), git(root, "status", "--short"));
      change(pathOf(chat), { a: "2" });
      const { branch } = await host.worktrees.makeBranch(chat.id);
      assert.equal(git(root, "ls-tree", "-r", "--name-only", branch), root === fresh ? "a\n" : "a\nfar/b\n");
      await host.worktrees.apply(chat.id);
      assert.deepEqual(texts(root), { a: "2" });
    }
  });

  it("works in a subfolder, and applies what changed above it too", async () => {
    const top = repository({ lock: "1", "app/a": "1" });
    const { host } = hostIn(join(top, "app"));
    const chat = await host.newWorktreeChat();
    change(pathOf(chat), { a: "2", "../lock": "2" });
    await host.worktrees.apply(chat.id);
    assert.deepEqual(texts(top), { lock: "2", "app/a": "2" });
  });

  it("applies changes in a submodule, and refuses a branch that would lack them", async () => {
    const root = repository({});
    git(root, "-c", "protocol.file.allow=always", "submodule", "-q", "add", repository({ a: "1" }), "lib");
    const { host } = hostIn(root);
    const chat = await host.newWorktreeChat();
    change(pathOf(chat), { "lib/a": "2" });
    await assert.rejects(host.worktrees.makeBranch(chat.id), /cannot hold the changes in lib\//);
    await host.worktrees.apply(chat.id);
    assert.equal(git(join(root, "lib"), "status", "--short"), " M a\n");
  });

  it("refuses a folder without git, an ignored one, and storage inside the repository", async () => {
    const root = repository({ ".gitignore": "scratch/", "scratch/a": "" });
    await assert.rejects(hostIn(tempDir()).host.newWorktreeChat(), /needs git, and .* is not in a git repository/);
    await assert.rejects(
      hostIn(join(root, "scratch")).host.newWorktreeChat(),
      /needs git, and the repository .* ignores/,
    );
    await assert.rejects(hostIn(root, { globalDir: join(root, "state") }).host.newWorktreeChat(), /must lie outside/);
    const broken = hostIn(tempDir({ ".git/junk": "", a: "" }));
    await assert.rejects(broken.host.newWorktreeChat(), /cannot be made: git says: .*not a git repository/);
    assert.deepEqual(traces(broken.options.globalDir, broken.root), []);
  });
});

describe("removing a chat's worktree", () => {
  afterEach(closeHosts);

  it("asks for unapplied work, ignored files too, but not for build output", async () => {
    const { test, chat, worktree, root, apply } = await started({ ".gitignore": "*.local\ndist/\n" });
    const { host } = test;
    change(worktree, { a: "1", "notes.local": "notes", "dist/out.js": "", "node_modules/x/y": "" });
    await assert.rejects(host.deleteChat(chat.id), /not applied, in 2 files:\n {2}a\n {2}notes.local$/);
    assert.deepEqual((await apply()).leftOut, ["notes.local"]);
    await assert.rejects(host.worktrees.discard(chat.id), UnappliedWork);
    change(root, { "notes.local": "notes" });
    await host.deleteChat(chat.id);
    assert.deepEqual([traces(test.options.globalDir, root), await host.store.list()], [[], []]);
  });

  it("asks for ignored files that are only named like build output", async () => {
    const { test, chat, worktree } = await started({ ".gitignore": "scratch/\ntry/*\n*.ipynb\n/build-*\n" });
    const own = ["dist_a.ipynb", "scratch/build-notes.md", "scratch/lib/helper.py", "try/lib/helper.py"];
    const built = ["build-arm/a", "scratch/node_modules/x/y", "scratch/lib/helper.pyc", "scratch/target/CACHEDIR.TAG"];
    await setTimeout(15);
    change(worktree, Object.fromEntries([...own, ...built].map((name) => [name, ""])));
    assert.deepEqual((await test.host.worktrees.unapplied(chat.id)).sort(), own);
  });

  it("keeps new files that an agent ignore file lists out of a branch", async () => {
    const { test, chat, worktree, root } = await started({ ".cursorignore": "*.csv" });
    change(root, { ".aiignore": "later" });
    change(worktree, { a: "", "customers.csv": "", later: "" });
    assert.deepEqual((await test.host.worktrees.makeBranch(chat.id, "work")).leftOut, ["customers.csv", "later"]);
    assert.equal(git(root, "diff", "--name-only", "main", "work"), "a\n");
  });

  it("follows no link, gets past read-only folders, and leaves the apply to undo and redo", async () => {
    const { test, chat, worktree, root, apply, undo } = await started({ a: "1" });
    change(worktree, { a: "2" });
    await apply();
    const outside = tempDir({ precious: "mine" });
    symlinkSync(outside, join(worktree, "link"), "junction");
    change(worktree, { "cache/file": "" });
    chmodSync(join(worktree, "cache"), 0o500);
    await test.host.worktrees.discard(chat.id, { force: true });
    assert.deepEqual([texts(outside), traces(test.options.globalDir, root)], [{ precious: "mine" }, []]);
    assert.throws(() => chat.send({ text: "Go on" }), /worktree was discarded/);
    await undo();
    assert.deepEqual(texts(root), { a: "1" });
    await undo({ entryId: chat.feed.state.applies.at(-1).id });
    assert.deepEqual(texts(root), { a: "2" });
  });

  it("counts a branch as keeping the work, while the branch is there and nothing has changed", async () => {
    const { test, chat, worktree, root } = await started({ a: "1", b: "1" });
    const { worktrees } = test.host;
    change(worktree, { a: "2", b: null, "c/d": "3", "node_modules/x": "" });
    await assert.rejects(worktrees.makeBranch(chat.id, "main"), /There is a branch main already/);
    await assert.rejects(worktrees.makeBranch(chat.id, "a..b"), /does not allow "a..b"/);
    await worktrees.makeBranch(chat.id, "work");
    assert.equal(git(root, "diff", "--name-status", "main", "work"), "M\ta\nD\tb\nA\tc/d\n");
    assert.deepEqual([git(root, "status", "--short"), await worktrees.unapplied(chat.id)], ["", []]);
    git(root, "branch", "-D", "work");
    assert.equal((await worktrees.unapplied(chat.id)).length, 3);
  });

  it("keeps secrets, other repositories and files held back from git out of a branch, and asks for their changes", async () => {
    const root = repository({ a: "1", local: "1", "tracked.pem": "1" });
    change(root, { ".env.prod": "KEY=1", "nested/n": "" });
    git(join(root, "nested"), "init", "-q");
    git(root, "update-index", "--skip-worktree", "local");
    const { host } = hostIn(root);
    const chat = await host.newWorktreeChat();
    change(pathOf(chat), { a: "2", local: "2", "tracked.pem": "2", "new.key": "2" });
    const { leftOut } = await host.worktrees.makeBranch(chat.id, "work");
    assert.equal(git(root, "diff", "--name-only", "main", "work"), "a\ntracked.pem\n");
    assert.deepEqual(leftOut, [".env.prod", "local", "new.key"]);
    assert.deepEqual(await host.worktrees.unapplied(chat.id), ["local", "new.key"]);
    change(pathOf(chat), { "nested/n": "2" });
    await assert.rejects(host.worktrees.makeBranch(chat.id), /cannot hold the changes in nested\//);
  });

  it("asks for commits and repositories that were made there, though their files are applied", async () => {
    const { test, chat, worktree, apply } = await started({ a: "1" });
    const { host } = test;
    change(worktree, { a: "2" });
    git(worktree, "commit", "-qam", "Step one");
    await apply();
    await assert.rejects(host.deleteChat(chat.id), /has 1 commit that no branch has:\n {2}\w+ Step one$/);
    await host.worktrees.makeBranch(chat.id);
    git(worktree, "init", "-q", "inner");
    await assert.rejects(host.deleteChat(chat.id), /1 file:\n {2}inner\/.git$/);
    change(worktree, { inner: null });
    await host.deleteChat(chat.id);
  });

  it("gets its git back after the folder was cloned anew", async () => {
    const { test, chat, worktree, root } = await started({ a: "1", b: "1" });
    change(worktree, { a: "2" });
    const old = join(tempDir(), "old");
    renameSync(root, old);
    git(old, "commit", "-q", "--allow-empty", "-m", "Later");
    git(old, "clone", "-q", old, root);
    await test.host.worktrees.makeBranch(chat.id, "work");
    assert.equal(git(worktree, "status", "--short"), " M a\n");
    assert.equal(git(root, "rev-parse", "work~"), git(root, "rev-parse", "main~"));
    await test.host.deleteChat(chat.id);
    assert.deepEqual(traces(test.options.globalDir, root), []);
  });

  it("says so when it was deleted by hand, and still removes git's entry", async () => {
    const { test, chat, worktree, root, apply } = await started({ a: "1" });
    rmSync(worktree, { recursive: true });
    await assert.rejects(apply(), /worktree has been deleted from /);
    assert.equal(chat.feed.state.worktree.removed, true);
    await test.host.deleteChat(chat.id);
    assert.deepEqual(traces(test.options.globalDir, root), []);
  });

  it("keeps the work through git's and the snapshots' collection, and a move of the folder", async () => {
    const { test, chat, worktree, root } = await started({ a: "1" });
    change(worktree, { a: "2" });
    await test.host.workspace.filesFor("other").snapshot();
    await test.host.workspace.release("other");
    await test.close();
    git(root, "gc", "-q", "--prune=now");
    const moved = join(tempDir(), "moved");
    mkdirSync(moved);
    renameSync(root, moved);
    const { host } = hostIn(moved, { globalDir: test.options.globalDir });
    await bringOverFolder(host, (await host.store.movedFolders())[0]);
    await host.worktrees.apply(chat.id);
    assert.deepEqual([texts(moved), git(worktree, "status", "--short")], [{ a: "2" }, " M a\n"]);
    await host.deleteChat(chat.id);
    assert.deepEqual(traces(test.options.globalDir, moved), []);
  });
});
