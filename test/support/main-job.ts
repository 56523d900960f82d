import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { call, type ModelServer, type Script, type Step, steps } from "./model/server.ts";
import { cleanEnv, projectRoot } from "./process.ts";
import { tempDir } from "./temp.ts";

const PACKAGE = join(projectRoot, "node_modules", "process-warning");
const FAULTS = [
  { oldText: "code = code.toLowerCase()", newText: "code = code.toUpperCase()" },
  {
    oldText: "warning.emitted === true && warning.unlimited === true",
    newText: "warning.emitted === true && warning.unlimited !== true",
  },
];
/** Found only in what the sidekick's tools print: in index.js, and in the test runner's output. */
const TOOL_OUTPUT = ["module.exports.processWarning", "# duration_ms"];

export const TASK = "Two of this package's test files fail. Please mend the code.";
/** The sidekick runs it once in each handoff; by default each run asks first. */
export const TEST_COMMAND = "node --test --test-reporter=tap test/index.test.js test/emit-once-only.test.js";
export const BRIEFS = [
  `Make the tests pass by changing index.js only. Verify with: ${TEST_COMMAND}`,
  "The last test run was red: a limited warning must be emitted only once. Mend that too, and run the tests again.",
];
export const ANSWER = "Both faults in `index.js` are mended, and the tests pass.";

/** A copy of process-warning, an npm package that ships its tests, with two faults put into it. */
export function brokenPackage(folder: string = tempDir()): string {
  cpSync(PACKAGE, folder, { recursive: true, dereference: true });
  const file = join(folder, "index.js");
  writeFileSync(
    file,
    FAULTS.reduce((code, { oldText, newText }) => code.replace(newText, oldText), readFileSync(file, "utf8")),
  );
  return folder;
}

/** Each step goes on only if the request holds what a real model would need for it. */
function after(expected: RegExp, reply: Exclude<Step, Script>): Step {
  return (request) => {
    assert.match(request.latest, expected);
    return reply;
  };
}

/**
 * The sidekick (model `cheap`) mends one fault and claims success. The lead (any other model) sees the red run in the
 * evidence and hands back a correction.
 */
export function mainJobScript(): Script {
  return steps({
    "*": [
      after(/test files fail/, call("sidekick", { message: BRIEFS[0] }, "I will have the sidekick look into it.")),
      after(
        /exit(ed| code)?:? 1/,
        call("sidekick", { message: BRIEFS[1] }, "It claims success, but its test run failed."),
      ),
      after(/exit(ed| code)?:? 0/, ANSWER),
    ],
    cheap: [
      after(/Make the tests pass/, call("read", { path: "index.js" })),
      after(/toLowerCase/, call("edit", { path: "index.js", edits: [FAULTS[0]] })),
      call("bash", { command: TEST_COMMAND }),
      after(/# fail 1/, "Codes are upper case again. All tests pass."),
      after(/emitted only once/, call("edit", { path: "index.js", edits: [FAULTS[1]] })),
      call("bash", { command: TEST_COMMAND }),
      after(/# fail 0/, "A limited warning is now emitted once, and both test files pass."),
    ],
  });
}

/** The package is as it was published, its own tests pass, and each role saw what it should and no more. */
export function assertMended(folder: string, model: ModelServer): void {
  assert.deepEqual(model.errors, []);
  assert.equal(readFileSync(join(folder, "index.js"), "utf8"), readFileSync(join(PACKAGE, "index.js"), "utf8"));
  const tests = spawnSync(process.execPath, ["--test"], { cwd: folder, env: cleanEnv(), encoding: "utf8" });
  assert.equal(tests.status, 0, tests.stdout);

  const leadRequests = model.requests.filter((request) => request.model !== "cheap");
  assert.equal(leadRequests.filter(({ kind }) => kind === "turn").length, 3);
  const secondHandoff = model.turns("cheap").find(({ latest }) => latest.includes(BRIEFS[1]));
  for (const text of [BRIEFS[0], ...TOOL_OUTPUT])
    assert.ok(secondHandoff?.text.includes(text), `The sidekick lost "${text}"`);
  for (const text of TOOL_OUTPUT)
    assert.ok(!leadRequests.some(({ raw }) => raw.includes(text)), `The lead was sent "${text}"`);
}
