import assert from "node:assert/strict";
import * as fc from "fast-check";
import { foldAll } from "../../../src/fusion/model/fold.ts";
import { isBusy } from "../../../src/fusion/model/state.ts";
import { submit } from "../../../src/fusion/pair/commands.ts";
import { PairChat } from "../../../src/fusion/pair/pair-chat.ts";
import { originAt } from "../../../src/fusion/pair/recovery.ts";
import { settle, World } from "../world.ts";

const RUNS = Number(process.env.FUSION_SEQUENCES ?? 2000) / 2;
const SEED = Number(process.env.FUSION_SEED ?? 20270102);

const typed = (text: string) => (world: World) => submit(world.chat, { text });
const tools = (world: World) => (world.lead.turn ? world.lead.specs.at(-1)?.tools : undefined);
const handOff = (block: boolean) => (world: World) => {
  world.lead.accept();
  void tools(world)?.sidekick({ message: `Brief ${world.stored.length}`, block }, new AbortController().signal);
};
const broken = () => Promise.reject(new Error("The disk failed."));

/** What a user, an agent or the disk may do at any moment. A refusal is a fair answer to the user's. */
const MOVES: Record<string, (world: World) => unknown> = {
  ...Object.fromEntries(
    ["Go", "/on", "/off", "/stop", "/reset", "/compact", "/compact lead", "/assign Do", "/tools readonly"].map(
      (text) => [text, typed(text)],
    ),
  ),
  retry: (world) => world.chat.retry(),
  prepare: (world) => world.chat.prepare(),
  otherLead: (world) => world.chat.change("lead.agent", "outside"),
  passingSidekick: (world) => world.chat.change("sidekick.agent", "passing"),
  builtinSidekick: (world) => world.chat.change("sidekick.agent", "builtin"),
  close: (world) => world.chat.close(),
  sendAndClose: (world) => Promise.all([typed("Go")(world), world.chat.close()]),
  handOff: handOff(true),
  background: handOff(false),
  leadFinishes: (world) => world.lead.finish(),
  leadCrashes: (world) => world.lead.crash(),
  sidekickWorks: (world) => world.sidekick.work({ title: `by ${world.sidekick.specs.at(-1)?.agent}` }),
  sidekickFinishes: (world) => world.sidekick.finish(),
  diskFails: (world) => Object.assign(world.ports.files, { snapshot: broken, compare: broken }),
  fork(world) {
    const turn = world.state.turns.at(-1);
    if (!turn) return;
    const journal = {
      ...world.ports.journal,
      append: (event) => assert.doesNotMatch(JSON.stringify(event), /by pass/),
    };
    const { feed } = PairChat.fork({ ...world.ports, journal, id: "fork" }, originAt(world.chat, turn.id));
    assert.equal(isBusy(feed.state), false);
  },
};

const faults: unknown[] = [];
const noteFault = (error: unknown) => faults.push(error);

async function play(sidekick: string, moves: [name: string, pause: boolean][]) {
  const world = new World({ reminders: false, "sidekick.agent": sidekick });
  faults.length = 0;
  let open = 0;
  await world.start();
  await world.dispatch("First", false);
  for (const [name, pause] of moves) {
    open++;
    void (async () => MOVES[name](world))()
      .catch((error) => error.constructor === Error || noteFault(error))
      .finally(() => open--);
    if (pause) await settle();
  }
  for (let round = 0; round < 2 * moves.length + 2 && (round < 2 || isBusy(world.state)); round++) {
    await settle();
    for (const puppet of [world.sidekick, world.lead]) puppet.finish();
    await settle();
  }
  assert.deepEqual([faults, open, isBusy(world.state)], [[], 0, false]);
  assert.deepEqual([world.lead.overlaps, world.sidekick.overlaps], [0, 0]);
  await world.chat.idle();
  assert.doesNotMatch(JSON.stringify(world.stored), /by pass/);
  assert.deepEqual(foldAll(world.stored).settings, world.chat.settings);
}

describe("a chat under random commands, agent changes, forks and disk failures", () => {
  before(() => process.on("unhandledRejection", noteFault));
  after(() => process.off("unhandledRejection", noteFault));

  it("comes to rest, rejects nothing unheard, and stores nothing of an invocation sidekick's", async function () {
    this.timeout(0);
    const move = fc.tuple(fc.constantFrom(...Object.keys(MOVES)), fc.boolean());
    await fc.assert(
      fc.asyncProperty(fc.constantFrom("builtin", "passing"), fc.array(move, { maxLength: 30, size: "max" }), play),
      {
        numRuns: RUNS,
        seed: SEED,
      },
    );
  });
});
