import assert from "node:assert/strict";
import * as fc from "fast-check";
import type { ChatEvent } from "../../../src/fusion/model/events.ts";
import { foldAll } from "../../../src/fusion/model/fold.ts";
import type { Role } from "../../../src/fusion/model/roles.ts";
import { elapsedMs } from "../../../src/fusion/model/state.ts";
import type { ToolReply } from "../../../src/fusion/ports/agent.ts";
import type { Verdict } from "../../../src/fusion/ports/permissions.ts";
import { settle, World } from "../world.ts";

const RUNS = Number(process.env.FUSION_SEQUENCES ?? 2000);
const SEED = Number(process.env.FUSION_SEED ?? 20270102);
const DEADLINE_MS = 120_000;
const MAX_TURNS = 4;

/** Drives a chat, and keeps its own account of what went in, to check the chat's against. */
class Run {
  readonly world = new World(
    { "sidekick.timeoutMinutes": DEADLINE_MS / 60_000, "sidekick.maxTurns": MAX_TURNS },
    { permissions: { judge: async () => this.verdict, remember: async () => {} } },
  );
  verdict: Verdict = { type: "allow" };
  /** What happened while a check ran. */
  readonly duringChecks = new Set<string>();
  readonly spent = { lead: 0, sidekick: 0 };
  readonly accepted: string[] = [];
  readonly refused: string[] = [];
  readonly written: string[] = [];
  readonly faults: string[] = [];
  readonly calls = new Set<AbortController>();
  /** Handoffs that may still wake the lead, and those that ended and must reach it unasked. */
  readonly mayWake = new Set<string>();
  readonly owed = new Set<string>();
  running = 0;
  serial = 0;
  serialAtStop = 0;
  /** Calls with nothing to wait for. Five are a loop, for which the lead's prompt is cancelled to warn it. */
  idleCalls = 0;

  constructor() {
    this.world.chat.feed.subscribe((event) => this.watch(event));
  }

  watch(event: ChatEvent) {
    const { state } = this.world;
    const last = state.handoff?.entries.findLast((entry) => entry.type === "tool");
    if (event.type === "handoff-update" && this.world.sidekick.check) this.duringChecks.add("update");
    if (event.type === "tool" && last?.call.check && event.call.status === "running" && state.sidekick.stopping)
      this.faults.push("a check started after its handoff was stopped");
    if (event.type === "handoff-start") {
      if (++this.running > 1) this.faults.push("two handoffs ran at once");
      if (Number(/\d+/.exec(event.brief)) < this.serialAtStop) this.faults.push("work from before a stop started");
      this.mayWake.add(event.id);
    } else if (event.type === "handoff-end") {
      this.running--;
      if (this.world.sidekick.check) this.faults.push("a check outlived its handoff");
      if (this.mayWake.has(event.id)) this.owed.add(event.id);
    } else if (event.type === "report-read") {
      this.mayWake.delete(event.id);
      this.owed.delete(event.id);
    } else if (event.type === "lead-start") {
      const due = state.unread.filter(({ id }) => this.mayWake.has(id));
      if (event.cause === "wake" && due.length === 0) this.faults.push("a wake came that no report was owed");
      for (const { id } of due) {
        this.mayWake.delete(id);
        this.owed.delete(id);
      }
    }
  }

  name(kind: string) {
    return `<${kind}${this.serial++}>`;
  }

  call(run: (signal: AbortSignal) => Promise<ToolReply>, then: (reply: ToolReply) => void = () => {}) {
    const { lead } = this.world;
    if (!lead.turn) return;
    lead.accept();
    const call = new AbortController();
    this.calls.add(call);
    void run(call.signal).then((reply) => {
      this.calls.delete(call);
      // What is lost once a reply has left for the agent is the transport's to answer for.
      lead.context.push(reply.text);
      if (reply.text.startsWith("[Fusion] No handoff is running")) this.idleCalls++;
      const taken = [...reply.text.matchAll(/Handoff (\d+) (completed|ended)/g)].map(([, number]) => Number(number));
      const readBeforeDrop = call.signal.reason ?? taken;
      if (taken.some((number) => !readBeforeDrop.includes(number))) this.faults.push("a dropped call took a report");
      then(reply);
    });
  }

  dispatch(block: boolean) {
    const message = this.name("brief");
    this.call(
      (signal) => this.world.tools.sidekick({ message, block }, signal),
      ({ isError }) => (isError ? this.refused : this.accepted).push(message),
    );
  }

  write(delivery: "steer" | "queue") {
    const text = this.name("user");
    this.written.push(text);
    this.world.chat.send({ text, delivery });
  }

  spend(role: Role) {
    if (!this.world[role].turn) return;
    const input = ++this.serial;
    this.spent[role] += input;
    const spend = { input, output: 0, cacheRead: 0, cacheWrite: 0, cost: input, basis: "reported" } as const;
    this.world[role].spec.client.update({ type: "usage", spend });
  }

  answer(choice: string) {
    for (const { id } of this.world.state.questions) this.world.chat.answer(id, { choice });
  }

  spareRunning() {
    this.mayWake.delete(this.world.state.handoff?.id ?? "");
  }

  /** Lets both agents finish until nothing is left to do. */
  async drain() {
    const { lead, sidekick, clock, state } = this.world;
    for (let round = 0; round < 100; round++) {
      await settle();
      await clock.advance(1000);
      if (!state.lead.running && !state.sidekick.running) return;
      sidekick.finish();
      sidekick.check?.end(round % 2);
      this.answer("allow");
      lead.finish();
    }
    assert.fail("the chat never came to rest");
  }
}

const ACTIONS: Record<string, [weight: number, act: (run: Run) => unknown]> = {
  "user steers": [3, (run) => run.write("steer")],
  "user queues": [1, (run) => run.write("queue")],
  "user stops": [
    1,
    (run) => {
      run.mayWake.clear();
      run.owed.clear();
      run.serialAtStop = run.serial;
      void run.world.chat.stop();
    },
  ],
  "user stops sidekick": [
    1,
    (run) => {
      run.spareRunning();
      void run.world.chat.stopSidekick();
    },
  ],
  "user assigns": [1, (run) => run.world.chat.assign(run.name("task"))],
  "lead dispatches and waits": [5, (run) => run.dispatch(true)],
  "lead dispatches": [4, (run) => run.dispatch(false)],
  "lead reads": [1, (run) => run.call((signal) => run.world.tools.read({ block: false }, signal))],
  "lead waits": [2, (run) => run.call((signal) => run.world.tools.read({ block: true, timeoutSeconds: 20 }, signal))],
  "lead stops sidekick": [
    1,
    (run) =>
      run.call((signal) => {
        if (!run.world.lead.turn?.signal.aborted) run.spareRunning();
        return run.world.tools.stop(signal);
      }),
  ],
  "lead drops its calls": [
    1,
    (run) => {
      const { handoffs, unread } = run.world.state;
      const read = handoffs
        .filter((handoff) => handoff.report && !unread.includes(handoff))
        .map(({ number }) => number);
      for (const call of run.calls) call.abort(read);
    },
  ],
  "lead works": [2, (run) => run.world.lead.work()],
  "lead finishes": [3, (run) => run.world.lead.finish()],
  "lead crashes": [1, (run) => run.world.lead.crash()],
  "lead obeys": [1, (run) => run.world.lead.obeyCancel()],
  "lead spends": [1, (run) => run.spend("lead")],
  "sidekick works": [4, (run) => run.world.sidekick.work()],
  "sidekick finishes": [4, (run) => run.world.sidekick.finish(run.name("report"))],
  "sidekick crashes": [1, (run) => run.world.sidekick.crash()],
  "sidekick obeys": [2, (run) => run.world.sidekick.obeyCancel()],
  "sidekick spends": [2, (run) => run.spend("sidekick")],
  "the check passes": [1, (run) => run.world.sidekick.check?.end(0)],
  "the check fails": [2, (run) => run.world.sidekick.check?.end(1, "red")],
  "user allows the check": [1, (run) => run.answer("allow")],
  "user denies the check": [1, (run) => run.answer("deny")],
  "a second passes": [2, (run) => run.world.clock.advance(1000)],
  "a wait runs out": [1, (run) => run.world.clock.advance(51_000)],
  "the deadline passes": [1, (run) => run.world.clock.advance(DEADLINE_MS)],
};

const step = fc.tuple(
  fc.constantFrom(...Object.entries(ACTIONS).flatMap(([name, [weight]]) => Array(weight).fill(name))),
  // How far the chat gets before the next action: all the way, or only so many promise steps.
  fc.constantFrom("settle", "settle", "settle", "settle", 0, 1, 2, 4, 8, 16),
);

const setUp = fc.record({
  steerLead: fc.boolean(),
  steerSidekick: fc.boolean(),
  snapshotMs: fc.constantFrom(0, 400),
  check: fc.constantFrom(null, "allow", "allow", "ask"),
});

const count = (texts: string[], part: string) => texts.join("\n").split(part).length - 1;

/** Returns what each check was cut off by, or its result. */
function checkChecks({ world }: Run) {
  return world.state.handoffs.flatMap(({ check, entries, report }) => {
    assert.equal(report?.check?.command, check);
    if (!report?.check) return [];
    const runs = entries.flatMap((entry) => (entry.type === "tool" && entry.call.check ? [entry] : []));
    const last = runs.at(-1);
    if (report.check.result === "passed") {
      assert.equal(report.status, "completed");
      assert.deepEqual([last?.call.exitCode, entries.at(-1)], [0, last], "something came after the check that passed");
    }
    const updates = entries.filter(({ type }) => type === "update").length;
    assert.ok(runs.length <= 3 * (updates + 1), "a check ran too often");
    return last?.call.status === "cancelled" ? `check cut off: ${report.status}` : `check ${report.check.result}`;
  });
}

function checkRules(run: Run) {
  const { lead, sidekick, state, stored } = run.world;
  assert.deepEqual(run.faults, []);
  assert.equal(lead.overlaps + sidekick.overlaps, 0, "an agent was prompted during its turn");
  for (const { number } of state.handoffs) {
    const deliveries =
      count(lead.context, `Handoff ${number} completed`) + count(lead.context, `Handoff ${number} ended`);
    assert.equal(deliveries, 1, `deliveries of report ${number}`);
  }
  const undelivered = state.handoffs.flatMap(({ report }) => report?.undelivered ?? []);
  for (const message of run.accepted) {
    const briefOf = state.handoffs.filter(({ brief }) => brief === message);
    if (briefOf.length > 0)
      assert.ok(briefOf.length === 1 && count(sidekick.context, message) <= 1, `${message} ran twice`);
    else assert.equal(count(sidekick.context, message) + count(undelivered, message), 1, `fates of update ${message}`);
  }
  for (const message of undelivered) assert.ok(count(lead.context, `Undelivered update: ${message}`) === 1);
  for (const message of run.refused) assert.equal(count(sidekick.prompts, message), 0, `refused ${message} was sent`);
  for (const message of run.written) assert.equal(count(lead.context, message), 1, `deliveries of ${message}`);
  assert.deepEqual(foldAll(stored), state, "the journal folds to something else than was shown");
  for (const ledger of [state, foldAll(stored)]) {
    assert.deepEqual({ lead: ledger.lead.spend.cost ?? 0, sidekick: ledger.sidekick.spend.cost ?? 0 }, run.spent);
    assert.equal(
      ledger.handoffs.reduce((sum, { spend }) => sum + spend.input, 0),
      run.spent.sidekick,
    );
  }
}

describe("the controller under random interleavings", () => {
  // Loading it on need takes real time, which no step here waits for.
  before(() => import("../../../src/fusion/shell/parse.ts"));

  it(`breaks no rule in ${RUNS} sequences`, async function () {
    this.timeout(60_000 + RUNS * 50);
    const seen = new Set<string>();
    const seenOfChecks = new Set<string>();
    const property = fc.asyncProperty(setUp, fc.array(step, { maxLength: 60, size: "max" }), async (chosen, steps) => {
      const run = new Run();
      const { world } = run;
      world.lead.steerable = chosen.steerLead;
      world.sidekick.steerable = chosen.steerSidekick;
      world.snapshotMs = chosen.snapshotMs;
      world.live.check = chosen.check && "verify";
      if (chosen.check === "ask") run.verdict = { type: "ask", reason: "Always." };
      await world.start();
      for (const [action, pause] of steps) {
        const leadTurn = world.lead.turn?.signal.aborted === false ? world.lead.turn : undefined;
        await ACTIONS[action]?.[1](run);
        if (pause === "settle") await settle();
        else for (let tick = 0; tick < pause; tick++) await undefined;
        const cancelled = leadTurn === world.lead.turn && leadTurn?.signal.aborted;
        assert.ok(
          !cancelled || action === "user stops" || run.idleCalls >= 5,
          "only Stop or a loop cancels the lead's turn",
        );
        const atWork = pause === "settle" && world.sidekick.turn?.signal.aborted === false;
        assert.ok(!atWork || run.calls.size <= 1, "two calls wait for one report");
        const { handoff } = world.state;
        assert.ok(
          !handoff || elapsedMs(handoff, world.clock.time) < DEADLINE_MS + 8000,
          "a handoff outlived its deadline",
        );
      }
      await run.drain();
      assert.deepEqual([...run.owed], [], "a report neither found a waiter nor woke the lead");
      run.write("steer");
      await run.drain();
      await world.clock.advance(2000);
      await world.chat.idle();
      assert.equal(run.calls.size, 0, "a call never returned");
      assert.equal(world.clock.timers.size, 0, "a timer was left behind");
      checkRules(run);
      for (const fate of [...checkChecks(run), ...run.duringChecks]) seenOfChecks.add(fate);
      for (const { report } of world.state.handoffs)
        seen.add(report?.undelivered.length ? "undelivered" : `${report?.status}`);
    });
    await fc.assert(property, { numRuns: RUNS, seed: SEED });
    assert.deepEqual([...seen].sort(), ["completed", "deadline", "failed", "stopped", "turn-limit", "undelivered"]);
    assert.deepEqual([...seenOfChecks].sort(), [
      "check cut off: deadline",
      "check cut off: stopped",
      "check failed",
      "check not-run",
      "check passed",
      "update",
    ]);
  });
});
