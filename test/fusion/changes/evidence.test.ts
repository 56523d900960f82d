import assert from "node:assert/strict";
import { isTestFile } from "../../../src/fusion/changes/test-commands.ts";
import { testRunsIn } from "../../../src/fusion/changes/test-runs.ts";
import { parseScript } from "../../../src/fusion/shell/parse.ts";
import { toMarkdown } from "../../../src/fusion/text/export.ts";
import { World } from "../world.ts";

describe("evidence", () => {
  it("knows a test run by its program", () => {
    const runs = [
      "npm test",
      "npm t",
      "npm run test:unit",
      "cd a && CI=1 npx vitest run",
      "node --test",
      "node test.js",
      "node test/index.js",
      "python3 -m pytest -q",
      "cargo test",
      "go test ./...",
      "./gradlew test",
      "./node_modules/.bin/mocha",
      "make test 2>&1",
      "bash -lc 'npm test'",
      "./run-tests.sh",
      "pnpm -r test",
      "pnpm -w test",
      "pnpm -r --filter api --stream run test",
      "pnpm tsx a.test.ts",
      "yarn workspaces foreach -A run test",
      "node --run test",
      "cargo +nightly test",
      "mvn -B -ntp -U clean verify",
      "./gradlew check",
      "make check",
    ];
    const others = [
      "grep -r test src",
      "cat a.test.ts",
      "ls test/",
      "test -f a",
      "npm install jest",
      "git commit -m test",
      "npm run build",
      "echo npm test",
      "node latest.js",
      "npx eslint test/a.test.js",
      "node --check a.test.js",
      "npm run lint test",
      "pytest --version",
      "npm -w test run build",
      "node --run build",
      "cargo check",
      "npm run check",
      "make -n test",
      "mvn verify -DskipTests",
      "./gradlew assemble -x test",
      "git commit -m 'one; npm test'",
    ];
    const isTestCommand = (command: string) =>
      testRunsIn({ command, outcome: "passed", output: "" }, parseScript).length > 0;
    assert.deepEqual([...runs, ...others].filter(isTestCommand), runs);
  });

  it("knows a test file by its path", () => {
    const tests = [
      "test/a.js",
      "src/a.test.ts",
      "a_test.go",
      "test_a.py",
      "test.js",
      "src/__tests__/a.js",
      "src/FooTest.java",
      "spec/a_spec.rb",
      "pkg/testdata/a.txt",
      "pkg/a.golden",
      "src/snapshots/a.snap",
    ];
    assert.deepEqual([...tests, "src/latest.ts", "contest/a.js", "src/inspect.ts"].filter(isTestFile), tests);
  });

  it("keeps a red test run in the report however many commands follow it", async () => {
    const world = new World();
    await world.start();
    const { reply } = await world.dispatch("Work");
    world.sidekick.work({ kind: "execute", command: "npm test", exitCode: 1 });
    for (let index = 0; index < 30; index++)
      world.sidekick.work({ kind: "execute", command: `false ${index}`, exitCode: 1 });
    world.sidekick.finish("All tests pass.");
    assert.match(
      await reply,
      /\$ npm test → exit 1\n.*\(and 21 other commands\)\n\[Fusion\] The last test run FAILED\.\n\[Fusion\] Sidekick says:\nAll tests pass\.$/s,
    );
  });

  const hidden: [string, object, boolean][] = [
    ["through a pipe", { command: "npm test 2>&1 | tail -5", exitCode: 0, output: "3 passing\n2 failing" }, true],
    ["behind || true", { command: "node --test || true", exitCode: 0, output: "# pass 3\n# fail 1" }, true],
    ["when a later one was cut off", { command: "npm test", status: "cancelled" }, true],
    ["when it passes through a pipe", { command: "npm test | tail", exitCode: 0, output: "3 passed, 0 failed" }, false],
  ];
  for (const [name, last, red] of hidden) {
    it(`judges the last test run rightly ${name}`, async () => {
      const world = new World();
      await world.start();
      const { reply } = await world.dispatch("Work");
      world.sidekick.work({ kind: "execute", command: "npm test", exitCode: 1 });
      world.sidekick.work({ kind: "edit", locations: [{ path: "a.js" }] });
      world.sidekick.work({ kind: "execute", ...last });
      world.sidekick.finish();
      assert.equal((await reply).includes("The last test run FAILED."), red);
    });
  }

  it("reports the answer of a retried model call, without the part that was cut", async () => {
    const world = new World();
    await world.start();
    const { reply } = await world.dispatch("Work");
    world.sidekick.say("The whole");
    world.sidekick.spec.client.update({ type: "notice", level: "warning", text: "Retrying." });
    world.sidekick.finish("The whole answer.");
    assert.match(await reply, /says:\nThe whole answer\.$/);
  });

  it("stores a few versions of a call whose output keeps growing", async () => {
    const world = new World();
    await world.start();
    const call = { id: "big", title: "Build", kind: "execute", locations: [] } as const;
    const update = (status: "running" | "done", size: number) =>
      world.lead.spec.client.update({
        type: "tool",
        call: { ...call, locations: [], status, output: "x".repeat(size) },
      });
    for (let index = 1; index <= 2000; index++) {
      update("running", index * 1000);
      if (index % 100 === 0) await world.clock.advance(100);
    }
    update("done", 2_000_000);
    const stored = world.stored.filter((event) => event.type === "tool");
    assert.equal(stored.length, 2);
    assert.ok(JSON.stringify(world.stored).length < 10_000);
    assert.equal((await world.chat.readBody(stored[1].call.output?.ref ?? "")).length, 2_000_000);
  });
});

describe("the Markdown export", () => {
  it("reads like the chat, and keeps tags and images as text", async () => {
    const world = new World();
    await world.start("Fix <b>it</b>");
    const { reply } = await world.dispatch("Mend `Array<string>`");
    world.sidekick.work({ kind: "execute", command: "npm test", exitCode: 0 });
    world.sidekick.finish("Mended.");
    await reply;
    world.lead.finish("<script>x</script>\n\n![a](http://a.test/a.png)\n\n```html\n<p>\n```");
    await world.chat.idle();
    const expected = [
      "# Fix \\<b>it\\</b>",
      "## You",
      "> Fix \\<b>it\\</b>",
      "## Fusion",
      "> **Handoff 1: completed**\n>\n> Brief: Mend `Array<string>`\n>\n> - `npm test`: exit 0\n>\n> Mended.\n>\n> ```\n> Fusion saw 1 tool call; no change in the workspace's files (ignored ones are not checked).\n> $ npm test → exit 0\n> ```",
      "\\<script>x\\</script>",
      "\\![a](http://a.test/a.png)",
      "```html\n<p>\n```",
      "## Usage",
      "- Lead: no usage recorded\n- Sidekick: no usage recorded\n",
    ];
    assert.equal(toMarkdown(world.state), expected.join("\n\n"));
  });
});
