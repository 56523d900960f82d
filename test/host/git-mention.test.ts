import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { attachGitChanges } from "../../src/host/git-mention.ts";
import { TestHost } from "../support/host.ts";
import { cleanEnv } from "../support/process.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

function git(cwd, ...commands) {
  for (const args of commands)
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b", ...args.split(" ")], { cwd, env: cleanEnv() });
}

function repository(files) {
  const root = tempDir(files);
  git(root, "init -q", "add -A", "commit -q -m first");
  return root;
}

async function mentioned(...roots) {
  const { host } = new TestHost({}, { roots });
  return (await attachGitChanges(host.siteAt(roots[0])).finally(() => host.close())).text;
}

describe("@git", () => {
  it("gives what is staged, not staged and untracked, and no secret", async () => {
    const root = repository({ "a.txt": "one\n", ".env": "TOKEN=old-9f8e7d6c5b\n", "x.pem": "old key text\n" });
    writeFiles(root, { "a.txt": "two\n" });
    git(root, "add -A", "mv x.pem notes.txt");
    writeFiles(root, {
      "a.txt": "three\n",
      ".env": "TOKEN=new-1a2b3c4d5e\n",
      "new dir/é [1].txt": "\ufeffuses new-1a2b3c4d5e\r\n",
      "b.bin": "\0",
    });
    symlinkSync(join(tempDir({ private: "outside text" }), "private"), join(root, "link"));
    const text = await mentioned(root);
    assert.match(text, /^ M \.env \(held back: may hold secrets\)\nMM a\.txt\nR {2}x\.pem -> notes\.txt \(held back/);
    assert.match(text, /\nStaged:\n.*-one\n\+two\n\nNot staged:\n.*-two\n\+three\n\nUntracked:\n/s);
    assert.match(text, /b\/b\.bin \(not shown: binary\).*b\/new dir\/é \[1\]\.txt\n\+uses \[masked secret TOKEN\]$/s);
    assert.doesNotMatch(text, /9f8e7d|1a2b3c|old key|outside text/);
  });

  it("tells of each folder: before a first commit, clean, without git, and inside a larger repository", async () => {
    const [unborn, large] = [tempDir({ a: "first\n" }), repository({ "app/in": "1\n", out: "1\n" })];
    git(unborn, "init -q", "add -A");
    writeFiles(large, { "app/in": "2\n", out: "hidden\n" });
    const parts = (await mentioned(unborn, repository({ a: "" }), tempDir(), join(large, "app"))).split(/^In .*\n/m);
    assert.match(parts[1], /^A {2}a\n\nStaged:.*\+first/s);
    assert.match(parts[2], /^There are no uncommitted changes/);
    assert.match(parts[3], /^This folder is not in a git repository/);
    assert.match(parts[4], /^ M in\n\nNot staged:\ndiff --git a\/in b\/in.*\+2$/s);
  });

  it("keeps small changes whole beside a huge one, and counts the files past its limit", async () => {
    const root = repository({ "a.lock": "", "b.txt": "" });
    const many = Array.from({ length: 230 }, (_, n) => [`new/${n}`, "x\n"]);
    writeFiles(root, { "a.lock": "entry\n".repeat(100_000), "b.txt": "small\n", ...Object.fromEntries(many) });
    const text = await mentioned(root);
    assert.ok(text.length < 70_000, `It has ${text.length}.`);
    assert.match(text, /and 32 more\n.*\+entry\n\[The rest of this file's change.*\+small/s);
  });

  it("runs no program that the repository names", async () => {
    const [root, traces] = [repository({ ".gitattributes": "a filter=f\nb diff=d\n", a: "1\n", b: "1\n" }), tempDir()];
    writeFiles(root, { c: "" });
    git(root, "add c");
    const program = join(root, ".git/hooks/post-index-change");
    writeFiles(root, { ".git/hooks/post-index-change": `#!/bin/sh\ntouch ${traces}/ran\n`, a: "2\n", b: "3\n" });
    chmodSync(program, 0o755);
    const keys = [
      "core.fsmonitor",
      "core.pager",
      "filter.f.clean",
      "diff.external",
      "diff.d.textconv",
      "diff.d.command",
    ];
    git(root, ...keys.map((key) => `config ${key} ${program}`));
    // Unchanged but for its time, which a plain `git diff` would write to the index.
    utimesSync(join(root, "c"), 1, 1);
    assert.match(await mentioned(root), /\+2\n.*\+3$/s);
    assert.deepEqual(readdirSync(traces), []);
  });
});
