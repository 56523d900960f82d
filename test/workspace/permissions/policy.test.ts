import assert from "node:assert/strict";
import { linkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { programPlaces } from "../../../src/workspace/permissions/program-places.ts";
import { readFiles, tempDir, writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { git, itOnPosix, Project } from "../project.ts";
import { DEFAULT_MODE, on, policyOf, run } from "./support.ts";

describe("permissions by default", () => {
  it("allow reads, and edits that restore can undo, in every root", async () => {
    const second = tempDir();
    const project = new Project({ a: "", ".gitignore": "notes", notes: "" }, { roots: [tempDir(), second] });
    await policyOf(project).allows(
      on("read", project.path("a"), "notes", ".git/config"),
      on("search", project.root),
      on("edit", "a", "new/deep/file", ".gitignore", "..dots", "src/vscode.ts", ".github/README.md", join(second, "b")),
      on("delete", "a"),
      on("move", "a", "b"),
    );
  });

  it("ask before a command that may change something, whatever kind the agent gives it", async () => {
    const requests = [run("touch b"), on("execute"), { ...on("read", "a"), command: "rm a" }];
    await policyOf(new Project()).asks(/command/, ...requests);
  });

  it("ask when no path is named, or the effect is unknown", async () => {
    const policy = policyOf(new Project());
    await policy.asks(/names no file/, on("read"), on("search"), on("edit"), on("delete", " "));
    await policy.asks(/cannot be checked|network/, on("other"), on("other", "a"), on("fetch"), on("think"));
    await policy.asks(/cannot be checked/, on("edit", "a\0b"));
  });

  it("ask about anything outside the workspace", async () => {
    const project = new Project();
    const diffs = [{ path: join(tempDir(), "x"), oldText: null, newText: "" }];
    await policyOf(project).asks(
      /outside the workspace/,
      on("read", "../x"),
      on("read", `${project.root}-beside/x`),
      on("search", "a", ".."),
      on("read", "~/notes"),
      on("edit", "a/../../x"),
      on("move", "a", join(tempDir(), "a")),
      { ...on("edit", "a"), diffs },
    );
  });

  itOnPosix("resolve links, dangling ones too", async () => {
    const outside = tempDir({ secret: "", "deep/x": "" });
    const project = new Project({ a: "" });
    const links = { file: join(outside, "secret"), dir: join(outside, "deep"), dangling: join(outside, "none") };
    for (const [name, target] of Object.entries({ ...links, chain: "dangling", inner: "a", hook: ".git/hooks/x" }))
      symlinkSync(target, project.path(name));
    const policy = policyOf(project);
    for (const path of ["file", "dir/x", "dir/new/deep", "dangling", "dangling/child", "chain", "dir/../secret"])
      await policy.asks(/outside the workspace/, on("read", path), on("edit", path));
    await policy.asks(/can make programs run/, on("edit", "hook"));
    await policy.allows(on("edit", "inner"));
  });

  itOnPosix("know a workspace that was opened through a link", async () => {
    const [real, link] = [tempDir({ a: "" }), join(tempDir(), "link")];
    symlinkSync(real, link);
    await policyOf(new Project({}, { roots: [link] })).allows(on("edit", join(link, "a"), join(real, "a")));
  });

  it("ask about files that make programs run, in any spelling, and offer no rule", async () => {
    const project = new Project();
    const policy = policyOf(project, DEFAULT_MODE, project.path("fusion.json"));
    const paths = [
      ...[".git", ".git/hooks/pre-commit", "lib/.git/config", ".vscode/tasks.json", "app.code-workspace"],
      ...[".claude/settings.json", ".gemini/settings.json", ".mcp.json", ".codex/config.toml", "opencode.json"],
      ...[".husky/pre-push", ".envrc", ".github/workflows/ci.yml", ".config/fusion/config.json", "fusion.json"],
      ...["lefthook.yml", ".lefthook-local.yaml", ".lintstagedrc", "lint-staged.config.js", "mise/conf.d/a.toml"],
      ...[".GIT/config", ".VSCode/tasks.json", ".MCP.json", ".git./config", ".g\u200cit/config", "x/../.git/config"],
    ];
    for (const path of paths) {
      await policy.remember(on("edit", path));
      await policy.asks(/can make programs run/, on("edit", path), on("delete", path), on("move", "a", path));
    }
    assert.deepEqual(await policy.rules(), []);
  });

  itOnPosix("ask about the ordinary file behind such a file's link", async () => {
    const project = new Project({ "conf/mcp.json": "", "scripts/hook": "", ".git/hooks/other": "", "editor/a": "" });
    symlinkSync("conf/mcp.json", project.path(".mcp.json"));
    symlinkSync("editor", project.path(".vscode"));
    symlinkSync("../../scripts/hook", project.path(".git/hooks/pre-commit"));
    const edits = ["conf/mcp.json", "scripts/hook", "editor/tasks.json", ".vscode/a"].map((path) => on("edit", path));
    await policyOf(project).asks(/can make programs run/, ...edits);
    await policyOf(project).allows(on("edit", "scripts/other"));
  });

  it("ask about every edit that restore could not undo", async () => {
    const files = { ".gitignore": ".env\nbuild/", "sub/.gitignore": "*.db", big: "x".repeat(101), shared: "" };
    const project = new Project(files, { limits: { fileBytes: 100 } });
    linkSync(project.path("shared"), join(tempDir(), "twin"));
    const policy = policyOf(project);
    const ignored = [".env", "build/new/x", "sub/a.db", "node_modules/p/index.js"];
    await policy.asks(/could not undo this: .* is ignored/, ...ignored.map((path) => on("edit", path)));
    await policy.asks(/too large/, on("edit", "big"));
    await policy.asks(/hard-linked/, on("edit", "shared"));
    await policy.asks(/a folder/, on("delete", "sub"), on("delete", "."));
  });

  it("ask before an edit replaces what the user saved during the turn, until a snapshot holds it", async () => {
    const project = new Project({ a: "old", b: "old" });
    const files = project.workspace.filesFor("chat");
    await files.snapshot();
    const takenAt = Date.now();
    await waitFor(
      () => (writeFiles(project.root, { a: "mine" }), project.workspace.touches.times.changedAt("a") > takenAt + 1),
    );
    project.workspace.userSaved("a");
    await policyOf(project).asks(/a is saved by you since the last snapshot/, on("edit", "a"));
    await policyOf(project).allows(on("edit", "b"));
    await files.snapshot();
    await policyOf(project).allows(on("edit", "a"));
  });

  it("still ask about a file that was ignored when the turn began", async () => {
    const project = new Project({ ".gitignore": ".env", ".env": "key" });
    await project.turn({ ".gitignore": "" });
    await policyOf(project).asks(/missing from a recent snapshot/, on("edit", ".env"));
  });

  itOnPosix("ask about a file that makes programs run, when a link in a subfolder stands in for it", async () => {
    const project = new Project({ "shared/tasks.json": "", "app/index.js": "" });
    symlinkSync(project.path("shared"), project.path("app/.vscode"));
    await policyOf(project).asks(/make programs run/, on("edit", "app/.vscode/tasks.json"));
  });

  it("ask about the files of CI services, build tools and other agents", async () => {
    const files = [".gitlab-ci.yml", ".cargo/config.toml", ".yarn/releases/yarn.cjs", ".roo/mcp.json", ".nvim.lua"];
    await policyOf(new Project()).asks(/make programs run/, ...files.map((file) => on("edit", file)));
  });

  it("ask about Python's start-up files, local actions and pipelines, but not about their lookalikes", async () => {
    const files = [
      ...["venv/lib/python3.12/site-packages/a.pth", "venv/a.pth", "env/Lib/site-packages/a.pth", "env/bin/activate"],
      ...[".github/actions/x/action.yml", "Jenkinsfile", "ci/Jenkinsfile.release", "mise.local.toml", ".mise.ci.toml"],
    ];
    const policy = policyOf(new Project());
    await policy.asks(/make programs run/, ...files.map((file) => on("edit", file)));
    await policy.allows(on("edit", "models/weights.pth", "src/activate.ts", "docs/promise.toml"));
  });

  it("ask about the hooks, includes and programs that git's configuration names, as it changes", async () => {
    const project = new Project({ "tools/clean.py": "", "tools/other.py": "", "app/a": "" });
    git(project.root, "init");
    git(project.path("app"), "init");
    const policy = policyOf(project);
    const files = [
      "scripts/hooks/pre-commit",
      "conf/git",
      "conf/branch",
      "tools/clean.py",
      "tools/watch",
      "app/pre-push",
    ];
    await policy.allows(on("edit", ...files));
    git(project.root, "config", "core.hooksPath", "scripts/hooks");
    git(project.root, "config", "include.path", "../conf/git");
    git(project.root, "config", "includeIf.onbranch:other.path", "../conf/branch");
    git(project.root, "config", "filter.x.clean", "python tools/clean.py %f");
    git(project.root, "config", "core.fsmonitor", "./tools/watch");
    git(project.path("app"), "config", "core.hooksPath", ".");
    await policy.asks(/make programs run/, ...files.map((file) => on("edit", file)));
    await policy.allows(on("edit", "scripts/build", "tools/other.py", "app/a", "python"));
    const places = [".git", "conf/branch", "conf/git", "scripts/hooks", "tools/clean.py", "tools/watch"];
    assert.deepEqual(
      programPlaces(project.root).sort(),
      places.map((name) => project.path(name)),
    );
  });

  it("ask about a repository's data under another name", async () => {
    const project = new Project({ ".git": "gitdir: ./.bare\n" });
    for (const name of [".bare", "mirrors/old"]) git(tempDir(), "init", "--bare", project.path(name));
    const files = [".bare/config", ".bare/hooks/pre-commit", "mirrors/old/hooks/update"];
    await policyOf(project).asks(/make programs run/, ...files.map((file) => on("edit", file)));
    await policyOf(project).allows(on("edit", "mirrors/README.md"));
  });

  it("ask about every edit when no snapshot could be taken", async () => {
    const project = new Project({ a: "", b: "" }, { limits: { entries: 1 } });
    project.files.prepare();
    await policyOf(project).asks(/none could be taken/, on("edit", "a"));
  });

  it("keep Fusion's storage closed, though it lies in the workspace", async () => {
    const root = tempDir();
    const project = new Project({}, { roots: [root], stateDir: join(root, "state") });
    writeFiles(project.stateDir, { "chats/c/journal.jsonl": "" });
    const policy = policyOf(project);
    await policy.asks(/outside/, on("read", "state/chats/c/journal.jsonl"), on("search", "state"));
    await policy.asks(/own storage/, on("edit", "state/permissions/x.json"));
  });
});

describe("permission modes", () => {
  it("`edits` and `ask` ask before any command", async () => {
    for (const mode of ["edits", "ask"] as const) {
      const requests = [run("ls"), run("x=1"), on("execute"), { ...on("read", "a"), command: "cat a" }];
      await policyOf(new Project(), mode).asks(/command/, ...requests);
    }
  });

  it("`ask` also asks before ordinary edits, and `all` never asks", async () => {
    const project = new Project();
    await policyOf(project, "ask").asks(/ask before each edit/, on("edit", "a"));
    await policyOf(project, "ask").allows(on("read", "a"));
    await policyOf(project, "all").allows(run("ls"), on("edit", "../x", ".git/config"), on("other"));
  });
});

describe("always allow", () => {
  it("covers that command with other arguments, and no other", async () => {
    const policy = policyOf(new Project());
    await policy.remember(run("npm test"));
    await policy.allows(run("npm test"), run(" npm  test\n"), run("npm test -- -u"));
    const endings = [" && other", "; other", " | other", " || other", " & other", "\nother", "\rother", " > file"];
    const others = [...endings, " $(other)", " `other`", " <(other)", " --script-shell=other", "s", "\u00a0x"];
    const commands = [...others.map((ending) => `npm test${ending}`), "A=1 npm test", "npm\ntest", "npm", "NPM test"];
    await policy.asks(/command/, ...commands.map((command) => run(command)), run("npm test", tempDir()));
  });

  it("does not join or split two exact rules, nor even out quoted spaces", async () => {
    const policy = policyOf(new Project());
    for (const command of ["rm a", "rm b", 'rm "x y"', "rm c && rm d"]) await policy.remember(run(command));
    await policy.allows(run("rm c && rm d"));
    await policy.asks(/command/, run("rm a | rm b"), run("rm a && rm b"), run('rm "x  y"'), run("rm c"));
  });

  it("covers a path for that kind of access alone", async () => {
    const [policy, outside] = [policyOf(new Project()), tempDir()];
    await policy.remember(on("read", join(outside, "a")));
    await policy.allows(on("read", join(outside, "a")));
    await policy.asks(/outside/, on("edit", join(outside, "a")), on("read", join(outside, "b")), on("search", outside));
  });

  itOnPosix("stores the path that was shown, though a link moves meanwhile", async () => {
    const [project, outside] = [new Project(), tempDir()];
    const [policy, request] = [policyOf(project), on("read", "link")];
    symlinkSync(join(outside, "shown"), project.path("link"));
    await policy.asks(/outside/, request);
    rmSync(project.path("link"));
    symlinkSync(join(outside, "other"), project.path("link"));
    await policy.remember(request);
    await policy.asks(/outside/, on("read", "link"));
  });

  it("holds across windows of one workspace only, outside its files, until forgotten", async () => {
    const project = new Project();
    const [one, two] = [policyOf(project), policyOf(project.reopened())];
    await Promise.all([one.remember(run("make")), two.remember({ ...on("other"), title: "tracker: list" })]);
    assert.deepEqual(await one.rules(), ["Run make", 'Use "tracker: list"']);
    await two.allows(run("make"));
    await policyOf(new Project({}, { stateDir: project.stateDir })).asks(/command/, run("make"));
    assert.deepEqual(readFiles(project.root), {});
    await one.forget("Run make");
    await two.asks(/command/, run("make"));
  });
});
