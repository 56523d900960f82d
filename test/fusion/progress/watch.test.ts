import assert from "node:assert/strict";
import { settle, World } from "../world.ts";

const run = (command, output = "", more = {}) => ({ kind: "execute", title: command, command, output, ...more });
const edit = (oldText, newText) => ({ kind: "edit", title: "Edit", diffs: [{ path: "a", oldText, newText }] });
const word = (n) => `${n}`.replace(/\d/g, (digit) => "abcdefghij"[digit]);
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
    "a failure with a new log file each time": (n) =>
      run("npm run nope | tail", `npm error A log is in /a/_logs/2027-01-03T01_33_20_${100 + n}Z-debug-0.log`),
    "a failure with new ids, addresses and temporary names": (n) =>
      run("test", `(node:${n}) <X at 0x7f3a2c1d${n}> /tmp/tmp.${word(n)}/a pytest-${n} pid ${n}`, { exitCode: 1 }),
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

  for (const [name, callAt] of Object.entries({
    command: (n) => run("make", `2 errors in run ${word(n)}, seed ${(n * 37) % 101}`, { exitCode: 2 }),
    tool: (n) => ({ kind: "other", status: "failed", output: `Refused request ${word(n)}` }),
  })) {
    it(`gives longer to a ${name} that keeps failing with unknown noise, and then pauses`, async () => {
      const world = await started();
      assert.equal(await repeat(world.lead, callAt), 33);
      assert.deepEqual([warnings(world.lead), world.state.questions.length], [1, 1]);
    });
  }

  const honest = {
    "a falling count of failures": (n) => run("./mend-one", `${99 - n} failing`, { exitCode: 1 }),
    "polling that fails with news": (n) => run("sleep 5; ./ready", `At ${word(n)}`, { exitCode: 1 }),
    "edits with a new failure between them": (n) => (n % 2 ? run("make", word(n), { exitCode: 1 }) : edit("", `${n}`)),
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

describe("a lead that starts one handoff after another", () => {
  const MOST = 30;
  const permissions = { judge: async () => ({ type: "allow" }), onlyReads: async () => false };

  /** Resolves to the number of handoffs at each warning, and at the end. */
  async function restart({ check, output = () => "", message = "Done.", edits = true, work }) {
    const world = await started({ permissions, attended: false });
    const { lead, sidekick, state } = world;
    world.ports.files.snapshot = async () => `${state.nextKey}`;
    world.ports.files.compare = async () => (edits ? [{ path: "a", status: "modified" }] : []);
    const warned = [];
    for (let n = 0; n < MOST && !lead.turn.signal.aborted; n++) {
      let reply = undefined as string;
      const input = { message: `Try ${n}`, block: true, check };
      void world.tools.sidekick(input, new AbortController().signal).then(({ text }) => (reply = text));
      for (; reply === undefined; await settle()) {
        if (edits) sidekick.work({ ...edit("", `${state.nextKey}`), locations: [{ path: "a" }] });
        if (work) sidekick.work(work(n));
        sidekick.finish(message);
        sidekick.check?.end(1, output(n));
      }
      lead.boundary();
      if (warnings(lead) > warned.length || reply.includes("no progress")) warned.push(n + 1);
    }
    return [...warned, state.handoffs.length];
  }

  const redTests = (n) => run("npm test", word(n), { status: "failed", exitCode: 1 });
  const cases = [
    ["is paused if the check stays red, though files change", { check: "exit 1" }, [3, 5]],
    ["is paused if only the check's noise changes", { check: "a", output: (n) => `(node:${n}) No` }, [3, 5]],
    ["is paused if the check is red and no file changes", { check: "a", output: word, edits: false }, [3, 5]],
    ["is paused if each is blocked", { message: "BLOCKED: no key.", edits: false }, [3, 5]],
    ["has longer if the check fails in new ways", { check: "a", output: word }, [11, 21]],
    ["has longer if the sidekick's own tests are red", { work: redTests }, [15, 25]],
    ["has longer if blocked ones change files", { message: "BLOCKED: what next?" }, [15, 25]],
    ["is spared while the failures get fewer", { check: "a", output: (n) => `# fail ${99 - n}` }, [MOST]],
    ["is spared while they answer new questions", { edits: false }, [MOST]],
  ];
  for (const [name, options, expected] of cases)
    it(name, async () => assert.deepEqual(await restart(options), expected));
});
