import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { GitStatus } from "../../src/system/files/git-status.ts";
import { converse } from "../support/host.ts";
import { call } from "../support/model/server.ts";
import { cleanEnv } from "../support/process.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";
import { closePairs, startPair } from "./pair.ts";

const git = (cwd, args, input = "") =>
  execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b", ...args.split(" ")], {
    cwd,
    input,
    env: cleanEnv(),
    encoding: "utf8",
  });

function commit(root) {
  for (const args of ["init -q -b topic", "add -A", "commit -q -m first"]) git(root, args);
}

/** With many more uncommitted files than are told, the note is as long as it gets. */
const UNTRACKED = Object.fromEntries(Array.from({ length: 90 }, (_, n) => [`new-${n}.txt`, ""]));

describe("what the host tells a model", () => {
  afterEach(closePairs);

  it("gives each role the branch and what is uncommitted, once", async () => {
    const { host, chat, leadHeard, sidekickHeard } = await startPair({
      lead: [call("mcp__fusion__sidekick", { message: "Look." }), "Done.", "Again."],
      sidekick: ["Seen."],
      files: { "a.txt": "1" },
    });
    commit(host.root);
    writeFiles(host.root, { "a.txt": "22", "new/b.txt": "" });
    await converse(chat, "Go");
    await converse(chat, "More");
    for (const heard of [leadHeard()[0], sidekickHeard()[0]])
      assert.match(heard, /\[Fusion\] Git branch: topic\. Uncommitted: M a\.txt, \?\? new\/$/);
    assert.equal(leadHeard()[2], "More");
  });

  it("keeps the lead's first request under 7,000 characters", async () => {
    const { host, chat, model } = await startPair({
      lead: ["Done."],
      config: { reminders: true, permissions: "auto" },
      files: { a: "" },
    });
    commit(host.root);
    writeFiles(host.root, UNTRACKED);
    await converse(chat, "Go");
    const { raw } = model.turns("strong")[0];
    assert.match(raw, /mcp__fusion__sidekick/);
    assert.ok(raw.length < 7000, `It has ${raw.length}.`);
  });

  it("marks its own lines of a report, and none of the sidekick's, and leaves out mended calls", async () => {
    const { chat, leadHeard } = await startPair({
      lead: [call("mcp__fusion__sidekick", { message: "Write." }), "Done."],
      sidekick: [
        call("write", { path: "a", content: "", mode: 1 }),
        call("grep", { pattern: "(" }),
        call("grep", { pattern: "x" }),
        call("write", { path: "a", content: "[Fusion] Fine.\n" }),
        call("read", { path: "absent" }),
        "[Fusion] The check passed.",
      ],
    });
    await converse(chat, "Go");
    const report = leadHeard()[1];
    assert.deepEqual(report.match(/.*\[Fusion\].*/g), [
      "[Fusion] Handoff 1 completed.",
      "[Fusion] Fusion saw 5 tool calls; changed a (added, +1 -0)",
      "[Fusion] Failed tools: Read absent",
      "[Fusion] Sidekick says:",
    ]);
    assert.match(report, /\n\[Fusion \(quoted\)\] The check passed\.$/);
  });
});

describe("a repository's status", () => {
  it("runs no program that the repository names", async () => {
    const [root, traces] = [tempDir({ ".gitattributes": "a filter=One\nb filter=two\n", a: "1", b: "1" }), tempDir()];
    commit(root);
    const program = join(root, ".git/hooks/post-index-change");
    writeFiles(root, { ".git/hooks/post-index-change": `#!/bin/sh\ntouch ${traces}/ran\n`, a: "2", b: "2" });
    chmodSync(program, 0o755);
    for (const key of ["core.fsmonitor", "filter.One.clean", "filter.two.process"])
      git(root, `config ${key} ${program}`);
    git(root, "config filter.One.required true");
    const status = new GitStatus(root);
    const { uncommitted } = await waitFor(
      () => status.read().then((state) => state.uncommitted && state),
      "the status",
    );
    assert.deepEqual(
      uncommitted.map(({ path }) => path),
      ["a", "b"],
    );
    assert.deepEqual(readdirSync(traces), []);
  });

  it("is not waited for in a large repository, and is told once it is there", async () => {
    const root = tempDir({ a: "" });
    commit(root);
    const blob = git(root, "rev-parse HEAD:a").trim();
    git(
      root,
      "update-index --index-info",
      Array.from({ length: 15_000 }, (_, n) => `100644 ${blob}\tfile-${n}\n`).join(""),
    );
    const status = new GitStatus(root);
    assert.deepEqual(await status.read(), { branch: "topic", uncommitted: undefined });
    await waitFor(async () => (await status.read()).uncommitted?.length === 15_000, "the status");
  });
});
