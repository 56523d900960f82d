import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import * as fc from "fast-check";
import { foldAll } from "../../src/fusion/model/fold.ts";
import { CliUser } from "../support/cli.ts";
import { call, scriptedSettings, startModelServer } from "../support/model/server.ts";
import { processTree, waitForExit } from "../support/process.ts";
import { readFiles } from "../support/temp.ts";
import { Project } from "../workspace/project.ts";
import { TestStore } from "./chats.ts";

const KILLS = Number(process.env.FUSION_KILLS ?? 3);
const INPUT = { strong: 1000, cheap: 10 };

/** The kill comes `delayMs` after the sidekick's model call number `round`, to the host alone or to its agents too. */
const moment = fc.record({ round: fc.integer({ min: 1, max: 6 }), delayMs: fc.nat(40), all: fc.boolean() });
const beforeAnyOutput = { round: 1, delayMs: 0, all: true };
const moments = [beforeAnyOutput, ...(await fc.sample(fc.noBias(moment), { seed: 7, numRuns: KILLS }))];

/** The lead hands off, and the sidekick works without end: a file by its tool, then one by a command, and so on. */
function script({ model, text, latest, messages }) {
  const usage = { input: INPUT[model], output: 1, cacheRead: 0, cacheWrite: 0 };
  if (model === "strong") {
    if (!text.includes("Carry on")) return { ...call("sidekick", { message: "FIRST BRIEF" }), usage };
    return {
      ...(latest.includes("Carry on") ? call("sidekick", { message: "SECOND BRIEF" }) : { text: "End." }),
      usage,
    };
  }
  if (text.includes("SECOND BRIEF")) return { text: "Resumed.", usage };
  const step = messages.filter(({ role }) => role === "assistant").length + 1;
  const work =
    step % 2 ? call("write", { path: `f${step}`, content: "x" }) : call("bash", { command: `echo x > f${step}` });
  return { ...work, text: `Step ${step} of the work.`, chunkSize: 8, paceMs: 1, usage };
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}

async function killAndResume({ round, delayMs, all }, model): Promise<void> {
  const user = new CliUser({ ...scriptedSettings(model.url), "fusion.permissions": "all" });
  const { child, result } = user.start("run", "THE TASK");
  await model.waitFor(() => model.turns("cheap").length >= round);
  const agents = processTree(child.pid);
  await setTimeout(delayMs);
  for (const { pid } of [child, ...(all ? agents : [])]) kill(pid);
  await result;
  await waitForExit(agents);

  // A turn is complete once the next model call has been made.
  const completed = model.turns("cheap").length - 1;
  const answered = model.turns("cheap").filter(({ usage }) => usage).length;
  const written = Object.keys(readFiles(user.folder));
  const stateDir = join(user.state, dirname(globSync("**/chats", { cwd: user.state })[0]));
  const store = new TestStore({ stateDir });
  const [{ id }] = await store.list();
  const killed = foldAll(await store.read(id));
  const done = killed.handoffs[0].entries.filter((entry) => entry.type === "tool" && entry.call.status === "done");
  assert.ok(done.length >= completed, `${done.length} of ${completed} completed turns are in the chat`);
  const counted = killed.sidekick.spend.input / INPUT.cheap;
  assert.ok(completed <= counted && counted <= answered, `${counted} calls counted, of ${completed} to ${answered}`);
  assert.equal(killed.lead.spend.input, INPUT.strong);

  const resumed = await user.run("run", "--continue", "Carry on");
  assert.equal(resumed.code, 0, resumed.stderr);
  const state = foldAll(await store.read(id));
  assert.deepEqual(
    state.handoffs.map(({ report }) => report.status),
    ["interrupted", "completed"],
  );
  const { files } = state.handoffs[0].report.evidence.changes;
  assert.deepEqual(files.map(({ path }) => path).sort(), written.sort());
  for (const { path, author } of files.filter(({ path }) => Number(path.slice(1)) <= completed))
    assert.equal(author, Number(path.slice(1)) % 2 ? "sidekick" : "unknown", path);
  assert.equal(state.lead.spend.input, 3 * INPUT.strong);
  assert.equal(state.sidekick.spend.input, (counted + 1) * INPUT.cheap);

  const [lead, sidekick] = [model.turns("strong")[1], model.turns("cheap").at(-1)];
  for (const words of ["THE TASK", "FIRST BRIEF", "interrupted"]) assert.ok(lead.text.includes(words), words);
  for (const words of ["FIRST BRIEF", ...Array.from({ length: completed }, (_, index) => `Step ${index + 1} of`)])
    assert.equal(sidekick.text.split(words).length, 2, `the sidekick remembers "${words}" once`);
  for (const { messages } of [lead, sidekick]) {
    const results = messages.flatMap(({ callId }) => callId ?? []);
    assert.deepEqual(
      results,
      messages.flatMap(({ calls = [] }) => calls.map(({ id }) => id)),
    );
  }

  await new Project({}, { roots: [user.folder], stateDir }).restore([state.turns[0].changes], written);
  assert.deepEqual(readFiles(user.folder), {});
}

describe("a host killed during a handoff", () => {
  for (const [index, when] of moments.entries()) {
    it(`leaves every completed turn and the right totals (${index + 1}: ${JSON.stringify(when)})`, async () => {
      const model = await startModelServer(script);
      await killAndResume(when, model).finally(() => model.close());
    });
  }
});
