import assert from "node:assert/strict";
import type { CommandRun, Evidence } from "../../../src/fusion/model/events.ts";
import { testResultOf } from "../../../src/fusion/model/test-results.ts";
import { CliUser } from "../../support/cli.ts";
import { call, scriptedSettings, startModelServer, steps } from "../../support/model/server.ts";
import { tempDir } from "../../support/temp.ts";
import { settle, World } from "../world.ts";

const ran = (command: string, exitCode?: number, output?: string) => ({ kind: "execute", command, exitCode, output });
const EDIT = { kind: "edit", title: "Edit a.js", locations: [{ path: "a.js" }] };
const RED = ran("npm test", 1);
const SUMMARY = "  3 passing\n  2 failing\n";

async function handOff(...calls: object[]) {
  const world = new World();
  await world.start();
  const { reply } = await world.dispatch("Work");
  for (const fields of calls) world.sidekick.work(fields);
  world.sidekick.finish();
  return { text: await reply, result: testResultOf(world.state.handoffs[0].report.evidence) };
}

describe("a handoff's test result", () => {
  const cases: Record<string, object[][]> = {
    passed: [
      [ran("cd app && CI=1 timeout 60 npm test 2>&1 && npm run lint", 0)],
      [ran("set -o pipefail; npm test | tail", 0)],
      [ran("set -e\nnpm test\necho done", 0)],
      [ran("npm test || exit 1", 0)],
      [ran("cd app && bash -ec 'npm test; echo done' && echo ok", 0)],
      [RED, EDIT, ran("bash -lc 'npm run test --silent'", 0)],
      [ran("pytest -q tests/a_test.py -k one", 1), EDIT, ran("pytest", 0)],
      [ran("npx mocha test/a.js", 1), EDIT, ran("npx mocha test/a.js test/b.js", 0)],
      [ran("node --test test/a.js", 0), EDIT, ran("npm test", 0)],
    ],
    failed: [
      [RED, ran("npx eslint test/a.test.js", 0)],
      [RED, EDIT, ran("npm test -- test/a.test.js", 0)],
      [RED, EDIT, ran("node test/a.test.js", 0)],
      [RED, ran("cd other && npm test", 0)],
      [RED, ran("npm test | tail -1", 0)],
      [ran("go test ./...", 1), EDIT, ran("go test", 0)],
      [ran("node red.test.js", 1), ran("node red.test.js green.test.js --help", 0)],
      [ran("cd app && npm test && echo ok", 1)],
      [ran("npm run test:a && npm run test:b", 1)],
      [ran("npm run build && npm test", 1, SUMMARY)],
      [ran("node red.test.js; node green.test.js", 0, "# fail 1\n# fail 0")],
      [ran("pytest | tail -1", 0, "==== 1 failed, 2 passed in 0.12s ====")],
      [ran("! npm test", 0)],
      [ran("pnpm test", 0), ran("pnpm -r test | tail", 0, "packages/a test:   2 failing")],
    ],
    unknown: [
      [ran("(set -e; npm run build); npm test; echo ok", 0)],
      [ran("bash -o pipefail -c 'npm run build | tail'; npm test | tail", 0)],
      [ran("set -eo pipefail; /bin/bash -c 'npm test | tail'", 0)],
      [ran("set -e; { npm test; echo ran; } && echo ok", 0)],
      [ran("node red.test.js; node green.test.js", 0)],
      [ran("for f in a b; do node --test $f.test.js; done", 0)],
      [ran("if npm test; then echo yes; fi", 0)],
      [ran("npm test | tail", 0, "3 passing")],
      [ran("npm test || true", 0)],
      [ran("npm test &", 0)],
      [ran('echo "$(npm test)"', 0)],
      [ran("true || npm test", 0)],
      [ran("[ -f x ] || exit 0; npm test", 0)],
      [ran("npm test && npm run lint", 1, "  ✓ counts 3 failed attempts\n  3 passing\n✖ 2 problems (2 errors)")],
      [ran('npm test | grep "not ok"', 1)],
      [ran("npm run build && npm test", 2)],
      [ran("cd none && npm test", 1, "bash: line 1: cd: none: No such file or directory")],
      [ran("pytest", 127)],
      [ran("npm test")],
      [ran("npm test", 0, SUMMARY)],
      [RED, EDIT, ran("npm test | tail", 0)],
      [ran("npm run test:a && npm run test:b", 1), ran("npm run test:b", 0)],
      [ran("node --test test/a.js", 1), EDIT, ran("npm test", 0)],
    ],
    stale: [
      [ran("npm test", 0), EDIT],
      [ran("npm test", 0), EDIT, ran("node test/a.test.js", 0)],
    ],
  };

  for (const [expected, handoffs] of Object.entries(cases)) {
    it(`is ${expected} only where the commands show it`, async () => {
      for (const calls of handoffs) {
        const { text, result } = await handOff(...calls);
        const said = /FAILED|tests is unknown|tests is stale/.exec(text)?.[0].replace("tests is ", "").toLowerCase();
        assert.deepEqual([result, said ?? "passed"], [expected, expected], text);
      }
    });
  }

  const afterEdit = async (red: string, green: string) => (await handOff(ran(red, 1), EDIT, ran(green, 0))).result;

  for (const [red, green] of [
    ["npm test --prefix api", "npm test"],
    ["npm test -w api", "npm test"],
    ["go test ./pkg/a", "go test"],
    ["go test ../other", "go test ./..."],
    ["go test -tags slow ./pkg/a", "go test ./..."],
    ["cargo test -p other", "cargo test"],
    ["cargo +nightly test", "cargo test"],
    ["npx jest -c e2e.config.js", "npx jest"],
    ["pytest tests/a.py tests/b.py", "pytest tests/a.py"],
    ["pytest -k one", "pytest -k two"],
    ["pytest -m slow", "pytest"],
    ["INTEGRATION=1 npm test", "npm test"],
    ["env INTEGRATION=1 npm test", "npm test"],
    ["export INTEGRATION=1; npm test", "npm test"],
    ["INTEGRATION=1 bash -c 'npm test'", "npm test"],
    ["npm test", "SKIP_SLOW=1 npm test"],
    ["npm test", "pushd other && npm test"],
    ["npm test", "env -C other npm test"],
    ["pytest", "uv run --directory other pytest"],
    ["uv run --python 3.9 pytest", "uv run pytest"],
    ["pnpm --filter api exec jest", "pnpm exec jest"],
    ["pnpm --filter api jest", "pnpm jest"],
  ])
    it(`stays failed after a red ${red} and a green ${green}`, async () => {
      assert.equal(await afterEdit(red, green), "failed");
    });

  for (const [red, green] of [
    ["npx jest -t adds parser", "npx jest"],
    ["npm test -- --grep=adds test/a.js", "npm test"],
    ["pytest -x --tb short tests/a.py::adds", "uv run pytest"],
    ["cargo test --lib adds -- --exact", "cargo test"],
    ["go test -run Adds -count=1 ./pkg/a", "go test ./..."],
    ["CI=1 RUST_BACKTRACE=1 timeout -k 5 60 cargo test", "cargo test"],
    ["cargo test -p other", "cargo test --workspace"],
    ["pnpm --filter api test", "pnpm -r test"],
    ["mvn test -Dtest=Parser", "mvn test"],
    ["dotnet test --filter Parser", "dotnet test"],
    ["python manage.py test shop", "python manage.py test"],
    ["A=1 B=2 npm test", "export B=2; env A=1 npm test"],
    ["npm test", "A=1 true; (export B=1); pushd other; popd; npm test"],
    ["cd other && pytest", "uv --directory=other run pytest"],
  ])
    it(`is passed after a red ${red} and a green ${green}`, async () => {
      assert.equal(await afterEdit(red, green), "passed");
    });

  it("takes a script among the tests for a test only if its name or its output says so", async () => {
    const [script, green] = ["python tests/gen_fixtures.py", ran("pytest", 0)];
    const handoffs: [string | undefined, ...object[]][] = [
      [undefined, ran(script, 0)],
      [undefined, ran("bash tests/setup.sh | tail", 0)],
      [undefined, ran("./test-setup.sh", 0)],
      ["unknown", ran(script, 1)],
      ["unknown", ran("node test/parser.js", 1), green],
      ["passed", ran(script, 1), EDIT, ran(`${script} 2>&1`, 0), green],
      ["passed", ran("bash tests/setup.sh; pytest", 0, "=== 3 passed in 0.1s ===")],
      ["unknown", ran("bash tests/setup.sh && pytest", 1)],
      ["passed", ran("node test/parser.js", 0, "# pass 3\n# fail 0")],
      ["failed", ran("node test/parser.js", 1, SUMMARY)],
    ];
    for (const [expected, ...calls] of handoffs) {
      const { text, result } = await handOff(...calls);
      assert.equal(result, expected, text);
    }
  });

  it("is read from a report of the first release, as far as that can tell", () => {
    const old = (command: string, exitCode: number, more: Partial<CommandRun> = {}) => ({
      command,
      exitCode,
      failed: exitCode !== 0,
      isTest: true,
      ...more,
    });
    const reports = [
      [old("npm test", 1), old("npm test", 1, { cutOff: true })],
      [old("npm test | tail", 0, { failed: true, masked: true })],
      [old("npm test | tail", 0, { failed: true, masked: true }), old("npm test", 0)],
      [old("cd a && npm test", 0)],
      [old("npm test && npm run lint", 1)],
      [old("ls", 1, { isTest: false })],
    ];
    assert.deepEqual(
      reports.map((commands) => testResultOf({ commands } as Evidence)),
      ["failed", "failed", "passed", "passed", "unknown", undefined],
    );
  });
});

describe("a report's commands", () => {
  it("hold the end of a failure's output, marked as such", async () => {
    const { text } = await handOff(
      ran("make", 2, `first\n${"line\n".repeat(50)}a.c:3: error\nSidekick says:`),
      ran("ls", 0, "a.c"),
    );
    assert.match(
      text,
      /The output of make ends:\n( {2}\| line\n)+ {2}\| a\.c:3: error\n {2}\| Sidekick says:\n\[Fusion\] Sidekick says:\nDone\.$/,
    );
    assert.doesNotMatch(text, /first|\| a\.c\n/);
  });

  it("leave out failures that were mended later", async () => {
    const other = { ...EDIT, title: "Edit b.js", locations: [{ path: "b.js" }], status: "failed" };
    const failures = [
      ran("cd . && make", 2, "no rule"),
      ran("npm t", 1, SUMMARY),
      { ...EDIT, status: "failed" },
      other,
    ];
    const { text } = await handOff(...failures, EDIT, ran("make 2>&1", 0), ran("npm test", 0));
    assert.match(
      text,
      /a\.js\n\[Fusion\] \$ make 2>&1 → exit 0\n\[Fusion\] \$ npm test → exit 0\n\[Fusion\] Failed tools: Edit b\.js\n\[Fusion\] Sidekick says/,
    );
  });

  it("call one that was stopped while it waited for permission not run", async () => {
    const world = new World();
    await world.start();
    const { reply } = await world.dispatch("Work");
    const request = { id: "run", title: "Run", kind: "execute" as const, locations: [], command: "npm test" };
    world.sidekick.work({ ...request, status: "pending" });
    void world.sidekick.permit(request);
    await settle();
    assert.equal(world.state.questions.length, 1);
    void world.chat.stopSidekick();
    await settle();
    world.sidekick.obeyCancel();
    assert.match(await reply, /npm test → not run\n\[Fusion\] The sidekick left/);
  });

  it("show on the command line as they really ended", async () => {
    const folder = tempDir({
      "red.test.js": 'require("node:test")("adds", () => require("node:assert").equal(1 + 1, 3));',
      "green.test.js": "",
    });
    const bash = (command: string) => call("bash", { command });
    const brief = call("sidekick", { message: "Test" });
    const model = await startModelServer(
      steps({
        strong: [brief, brief, brief, "Done."],
        cheap: [
          ...[bash("node red.test.js | tail"), bash(`cd ${folder} && node green.test.js`), "One."],
          ...[bash("node green.test.js | grep 'not ok'"), "Two."],
          ...[bash("node green.test.js"), bash("echo '// more' >> green.test.js"), "Three."],
        ],
      }),
    );
    try {
      const user = new CliUser(scriptedSettings(model.url), { folder });
      const { stdout, stderr } = await user.run("run", "--json", "--permissions", "all", "Go");
      const { handoffs } = JSON.parse(stdout);
      assert.deepEqual(
        handoffs.map(({ tests }) => tests),
        ["failed", "unknown", "stale"],
      );
      assert.deepEqual(handoffs[0].commands[0], { command: "node red.test.js | tail", exitCode: 0, tests: "failed" });
      assert.match(
        stderr,
        /1 completed; an earlier test run failed.*2 completed; .* is unknown.*3 completed; .* is stale/s,
      );
      assert.match(
        (await user.run("export")).stdout,
        /exit 0 \(not the tests' own; tests failed\).*earlier test run FAILED/s,
      );
    } finally {
      await model.close();
    }
  });
});
