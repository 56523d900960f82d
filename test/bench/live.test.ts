import assert from "node:assert/strict";
import { join } from "node:path";
import { INTACT, isSolved, setUp, TASKS } from "../../bench/live/tasks.ts";
import { CliUser } from "../support/cli.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { projectRoot } from "../support/process.ts";
import { writeFiles } from "../support/temp.ts";

const FIX = call("edit", {
  path: "lib/diff/base.js",
  edits: [{ oldText: "options.ignorecase", newText: "options.ignoreCase" }],
});
const DEAR = { strong: { cost: { input: 0, output: 1000 } } };
const ONE_DOLLAR = { output: 1000 };

describe("the live benchmark", () => {
  let model: ModelServer;
  beforeEach(async () => {
    model = await startModelServer(steps({}));
  });
  afterEach(() => model.close());

  function bench(args, options: object = DEAR) {
    const user = new CliUser(scriptedSettings(model.url, options));
    return user.spawn([process.execPath, join(projectRoot, "bench/live/main.ts"), "--config", user.config, ...args])
      .result;
  }

  for (const task of TASKS) {
    it(`has hidden tests for ${task.name} that fail until the library is whole`, async () => {
      const root = setUp(task);
      assert.equal(await isSolved(task, root), false);
      writeFiles(root, INTACT);
      assert.equal(await isSolved(task, root), true);
    });
  }

  it("runs a task solo and paired, believes only the hidden tests, and allows only the test command", async () => {
    const brief = { ...call("sidekick", { message: "Fix it." }), usage: ONE_DOLLAR };
    const commands = ["npm test", "npm test && echo more"].map((command) => call("bash", { command }));
    model.use(
      steps({ strong: [{ text: "Fixed!", usage: ONE_DOLLAR }, brief, "Done."], cheap: [FIX, ...commands, "Fixed."] }),
    );

    const { code, stdout, stderr } = await bench(["--task", "ignore-case", "--arm", "solo", "--arm", "paired"]);
    assert.equal(code, 0, stderr);
    assert.match(stdout, /\| Total \| Solo \| 0 of 1 \| ~\$1\.00 \| .* \| 0 \|/);
    assert.match(stdout, /\| Total \| Paired \| 1 of 1 \| ~\$1\.0\d \| .* \| 1 \|/);
    assert.match(model.turns("cheap")[2].latest, /pass 1/);
    assert.match(model.turns("strong").at(-1).latest, /Denied: npm test && echo more/);
  });

  it("has arms for the check, for the sidekick first, and for the lead alone at low thinking", async () => {
    const strong = [call("sidekick", { message: "Fix it." }), "Done.", "Reviewed.", "Fixed!"];
    model.use(steps({ strong, cheap: [FIX, "Fixed.", FIX, "Fixed."] }));
    const arms = ["check", "sidekick-first", "solo-low"].flatMap((arm) => ["--arm", arm]);
    const { code, stdout, stderr } = await bench(["--task", "ignore-case", ...arms], { strong: { reasoning: true } });
    assert.equal(code, 0, stderr);
    assert.match(
      stdout,
      /Total \| Paired, with fusion.check \| 1 of 1 .*Total \| Sidekick first \| 1 of 1 .*Total \| Solo, low thinking \| 0 of 1/s,
    );
    const [briefing, checked, reviewing, low] = model.turns("strong");
    for (const { latest } of [checked, reviewing]) assert.match(latest, /The check `npm test` passed/);
    assert.ok(low.body.thinking.budget_tokens < briefing.body.thinking.budget_tokens);
  });

  it("makes no model call once the cap is spent", async () => {
    model.use(() => ({ ...call("ls"), usage: ONE_DOLLAR }));
    const { code, stderr } = await bench(["--cap", "2.5"]);
    assert.deepEqual([code, model.requests.length], [1, 3]);
    assert.match(stderr, /The cap of \$2\.50 is spent/);
  });

  it("stops at once on a model that has no price", async () => {
    model.use(() => call("ls"));
    const { code, stderr } = await bench([], { strong: { cost: undefined } });
    assert.deepEqual([code, model.requests.length], [1, 1]);
    assert.match(stderr, /the cap cannot be kept/);
  });

  it("refuses a cap that is not an amount", async () => {
    const { code, stderr } = await bench(["--cap", "lots"]);
    assert.deepEqual([code, model.requests.length], [2, 0]);
    assert.match(stderr, /at cap/);
  });
});
