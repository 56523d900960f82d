import assert from "node:assert/strict";
import { settle, World } from "../world.ts";

const run = (command, output = "", more = {}) => ({ kind: "execute", title: command, command, output, ...more });
const edit = (oldText, newText) => ({ kind: "edit", title: "Edit", diffs: [{ path: "a", oldText, newText }] });
const warnings = (puppet) => puppet.context.filter((text) => text.includes("You are making no progress")).length;

/** Makes calls until the agent is cancelled, and resolves to their number. */
async function repeat(puppet, callAt, most = 60) {
  let calls = 0;
  for (; calls < most && !puppet.turn.signal.aborted; await settle()) puppet.work(callAt(calls++));
  puppet.obeyCancel();
  await settle();
  return calls;
}

async function started(ports = {}) {
  const world = new World({ reminders: false }, ports);
  await world.start();
  return world;
}

describe("the watch on progress", () => {
  const loops = {
    "one call": () => run("ls", "a"),
    "a test whose duration alone changes": (n) => run("npm test", `1 failing (${n}ms)`, { exitCode: 1 }),
    "a cycle of three": (n) => run(`cat ${n % 3}`),
    "an edit that is made and taken back": (n) => [edit("1", "2"), run("make"), edit("2", "1"), run("make")][n % 4],
    "denials of ever new commands": (n) => run(`rm ${n}`, "", { status: "denied" }),
    "a denied sleep": () => run("sleep 1", "", { status: "denied" }),
    "one denied call between new ones": (n) => (n % 2 ? run(`cat ${n}`) : run("rm a", "", { status: "denied" })),
  };
  for (const [name, callAt] of Object.entries(loops)) {
    it(`warns once of ${name}, and then pauses`, async () => {
      const world = await started();
      assert.ok((await repeat(world.lead, callAt)) <= 20);
      assert.equal(warnings(world.lead), 1);
      assert.equal(world.state.questions[0].question.title, "The lead is making no progress.");
      assert.equal(world.lead.turn, undefined);
    });
  }

  const honest = {
    "edits with the same red test between them": (n) => (n % 2 ? run("npm test", "1 failing") : edit("", `${n}`)),
    "polling with sleep": () => run("sleep 5; curl localhost", "refused"),
    "polling with sleep as a call of its own": (n) => run(n % 2 ? "cat status" : "sleep 5"),
    "a call whose result changes": (n) => run("wc -l log", `${n}`),
    "calls that differ only in hidden arguments": (n) => ({ kind: "other", argumentsDigest: `${n}` }),
    "reading every file twice": (n) => run(`cat ${Math.floor(n / 20)}-${n % 10}`),
  };
  for (const [name, callAt] of Object.entries(honest)) {
    it(`spares ${name}`, async () => {
      const world = await started();
      assert.equal(await repeat(world.lead, callAt), 60);
      assert.equal(warnings(world.lead), 0);
    });
  }

  it("spares a lead that polls a running handoff, but not one that polls none", async () => {
    const world = await started();
    const poll = async (times) => {
      for (let n = 0; n < times; n++, await settle()) {
        await world.tools.read({ block: false }, new AbortController().signal);
        world.lead.boundary();
      }
    };
    await world.dispatch("Work", false);
    await poll(60);
    assert.equal(warnings(world.lead), 0);
    world.sidekick.finish();
    await settle();
    await poll(14);
    assert.deepEqual([warnings(world.lead), world.lead.turn.signal.aborted], [1, true]);
  });

  it("warns an agent that cannot be steered with a prompt, and goes on or stops as the user says", async () => {
    const world = await started();
    const { sidekick, state, chat } = world;
    sidekick.steerable = false;
    await world.dispatch("Work");
    await repeat(sidekick, loops["one call"]);
    assert.match(sidekick.turn.text, /You are making no progress. “ls” gave the same result/);
    await repeat(sidekick, loops["one call"]);
    await world.clock.advance(3_600_000);
    chat.answer(state.questions[0].id, { choice: "continue" });
    await settle();
    assert.match(sidekick.turn.text, /The user lets you go on/);
    await repeat(sidekick, loops["one call"]);
    await repeat(sidekick, loops["one call"]);
    chat.answer(state.questions[0].id, { choice: "stop" });
    await settle();
    world.lead.obeyCancel();
    await chat.idle();
    assert.deepEqual(
      [state.handoffs.map(({ report }) => report.status), state.outcome.type],
      [["stopped"], "cancelled"],
    );
  });

  it("takes a message to the paused role as the answer", async () => {
    const world = await started();
    await repeat(world.lead, loops["one call"]);
    world.chat.send({ text: "Look in b" });
    await settle();
    world.lead.work();
    await settle();
    world.lead.boundary();
    assert.deepEqual([world.state.questions, world.lead.context.at(-1)], [[], "Look in b"]);
  });

  it("ends a lead that restarts failed handoffs, across wakes, when nobody can be asked", async () => {
    const world = await started({ attended: false });
    for (let n = 0; n < 5; n++) {
      await world.dispatch(`Try ${n}`, false);
      world.lead.finish();
      await settle();
      world.sidekick.crash();
      await settle();
      world.lead.accept();
    }
    await world.dispatch("Once more", false);
    world.lead.obeyCancel();
    await world.chat.idle();
    assert.deepEqual([warnings(world.lead), world.state.handoffs.length], [1, 5]);
    assert.match(world.state.outcome.message, /^The lead is making no progress. 5 handoffs in a row .* It crashed/);
  });
});
