import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Question } from "../../src/fusion/model/questions.ts";
import { git } from "../workspace/project.ts";
import { converse, TestHost } from "./host.ts";
import { brokenPackage } from "./main-job.ts";
import { call, startModelServer, steps } from "./model/server.ts";
import { scriptedConfig } from "./model/settings.ts";
import { cleanEnv } from "./process.ts";
import { tempDir, writeFiles } from "./temp.ts";

const SCRIPTS = {
  check: "node --check index.js",
  build: "mkdir -p dist && cp index.js dist/",
  lint: "! grep -n debugger index.js",
  test: "node test/emit-set.test.js",
};
/** Within the default of `sidekick.maxTurns`. */
const HANDOFF_COMMANDS = 68;
const WORDS = ["createWarning", "emitted", "unlimited", "toLowerCase", "require(", "module.exports", "code", "format"];

/** A real npm package under git, with an ignored `.env`, and the tarball of a tool for it to install. */
export function longJobRepository(): string {
  const root = brokenPackage();
  const tool = tempDir({
    "package/package.json": JSON.stringify({ name: "count-lines", version: "1.0.0", bin: "cli.js" }),
    "package/cli.js":
      '#!/usr/bin/env node\nconsole.log(require("fs").readFileSync(process.argv[2], "utf8").split("\\n").length);',
  });
  writeFiles(root, {
    "package.json": JSON.stringify({ name: "warnings", version: "1.0.0", scripts: SCRIPTS }, undefined, 2),
    ".gitignore": "node_modules\ndist\n.env\n",
    ".env": "SERVICE_TOKEN=made-up-for-this-test\n",
    "vendor/README": "Packages that are installed from here.\n",
  });
  execFileSync("tar", ["-czf", join(root, "vendor", "count-lines.tgz"), "-C", tool, "package"]);
  const setUp = [
    "init",
    "config user.name Test",
    "config user.email test@example.invalid",
    "add -A",
    "commit -m First",
  ];
  for (const command of setUp) git(root, ...command.split(" "));
  return root;
}

/**
 * 200 commands in the mix of two recorded coding conversations: 72 searches, 54 of `npm run`, 6 of `npx`, 20 that write
 * to git and 15 that move, copy or remove files. About three in five start with `cd`, and half hold a pipe.
 */
export function longJobCommands(root: string): string[] {
  const times = (count: number, make: (index: number) => string) => Array.from({ length: count }, (_, at) => make(at));
  const round = (number: number): string[] => {
    const word = (at: number) => WORDS[(number + at) % WORDS.length];
    const searches = times(24, (at) =>
      [
        `grep -n "${word(at >> 2)}" index.js test/*.js`,
        `grep -rn "${word(at >> 2)}" . --include="*.js" | head -${10 + at + number}`,
        `grep -A ${at} -B 2 "${word(at)}\\|emitWarning" index.js | tail -${20 + number}`,
        `grep -r "${word(at >> 2)}" test/ types/ 2>/dev/null | grep -v jest | wc -l`,
      ].at(at % 4),
    );
    const scripts = times(18, (at) => {
      const script = ["check", "build", "lint", "build", "check", "test"][at % 6];
      return `npm run ${script}${at % 3 === 0 ? "" : ` 2>&1 | tail -${5 + at + number}`}`;
    });
    const looks = [
      ...["git status --short", "git diff --stat", `git log --oneline -${3 + number}`, "ls -la test", "wc -l index.js"],
      ...[`sed -n '${number + 1},40p' index.js`, 'find . -name "*.test.js" -not -path "./node_modules/*" | sort'],
      ...["cat package.json | head -20", "git diff index.js | head -50"],
      number === 0 ? "node -e \"console.log(Object.keys(require('./')))\"" : `head -${number}0 README.md`,
    ];
    const note = `examples/note-${number}`;
    const changes = [
      `cp index.js ${note}.js`,
      `cp README.md ${note}.txt`,
      `mv ${note}.txt ${note}.md`,
      `npx count-lines ${note}.js`,
      `npx count-lines ${note}.md | tail -1`,
      `git checkout -b part-${number}`,
      `git add ${note}.js`,
      `git restore --staged ${note}.js`,
      `mv ${note}.js ${note}.old`,
      `rm ${note}.old`,
      `git add ${note}.md`,
      "git add -A",
      `git commit -m "$(cat <<'EOF'\nAdd note ${number}\n\nIt shows how warnings are made.\nEOF\n)"`,
      number === 0 ? "git show --stat HEAD" : `git tag part-${number}-done`,
    ];
    return [...searches.flatMap((search, at) => [search, scripts[at], looks[at]]).filter(Boolean), ...changes];
  };
  const commands = ["ls", "npm install ./vendor/count-lines.tgz", ...round(0), ...round(1), ...round(2)];
  return commands.map((command, at) => (at % 5 < 3 ? `cd ${root} && ${command}` : command));
}

/**
 * Has a built-in sidekick really run the job in three handoffs, on default settings but for `config`, and accepts each rule that is
 * offered. Fails unless every command worked. Gives the questions that were asked.
 */
export async function runLongJob(
  config: Record<string, unknown> = {},
  env: Record<string, string> = {},
): Promise<Question[]> {
  const root = longJobRepository();
  const commands = longJobCommands(root);
  assert.equal(commands.length, 200);
  const parts = [0, 1, 2].map((part) => commands.slice(part * HANDOFF_COMMANDS, (part + 1) * HANDOFF_COMMANDS));
  const model = await startModelServer(
    steps({
      strong: [...parts.map((_, part) => call("sidekick", { message: `Add note ${part}.` })), "Done."],
      cheap: parts.flatMap((part) => [...part.map((command) => call("bash", { command })), "Added."]),
    }),
  );
  const offline = { npm_config_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };
  const test = new TestHost(
    { ...scriptedConfig(model.url), ...config },
    { roots: [root], env: cleanEnv({ ...offline, ...env }) },
  );
  const questions: Question[] = [];
  try {
    const chat = test.host.newChat();
    chat.feed.subscribe((event) => {
      if (event.type !== "question") return;
      questions.push(event.question);
      const choice = event.question.choices.some(({ id }) => id === "always") ? "always" : "allow";
      queueMicrotask(() => chat.answer(event.id, { choice }));
    });
    assert.equal(await converse(chat, "Add three notes, and commit each."), "Done.");
    const calls = chat.feed.state.handoffs.flatMap(({ entries }) =>
      entries.flatMap((entry) => (entry.type === "tool" ? [entry.call] : [])),
    );
    assert.equal(calls.length, commands.length);
    assert.deepEqual(
      calls.filter(({ exitCode }) => exitCode !== 0),
      [],
    );
  } finally {
    await test.close();
    await model.close();
  }
  assert.equal(git(root, "log", "--format=%s"), "Add note 2\nAdd note 1\nAdd note 0\nFirst\n");
  assert.match(readFileSync(join(root, "package.json"), "utf8"), /count-lines/);
  assert.ok(existsSync(join(root, "dist", "index.js")));
  return questions;
}
