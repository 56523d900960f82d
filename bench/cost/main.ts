import { parseArgs } from "node:util";
import { z } from "zod";
import { FRESH_PEER, PEER, SOLO } from "./claude.ts";
import { BUILTIN_ALONE, CLAUDE_LEAD, FUSION, scaleWaitLimits } from "./fusion.ts";
import type { Arm } from "./harness.ts";
import { bestColumnOf, type Column, columnOf, floorColumnOf } from "./results.ts";
import { type Run, run } from "./run.ts";
import { printTables } from "./tables.ts";
import { drawWorkload, WORKLOADS, type Workload } from "./workloads.ts";

/** A paced run mostly sleeps, and the others use a whole core. */
const AT_ONCE = { paced: 5, unpaced: 1 };

const { values } = parseArgs({ options: { seeds: { type: "string", default: "101" } } });
const seeds = z.array(z.coerce.number().int()).parse(values.seeds.split(","));
const workloads = WORKLOADS.toReversed().flatMap((name) => seeds.map((seed) => drawWorkload(name, seed)));
const arms = [SOLO, PEER, FRESH_PEER, CLAUDE_LEAD, BUILTIN_ALONE, FUSION];
const runs = new Map(arms.map((arm) => [arm, new Map<Workload, Run>()]));

async function runAll(chosen: Arm[], atOnce: number): Promise<void> {
  const jobs = workloads.flatMap((workload) => chosen.map((arm) => ({ arm, workload })));
  async function work(): Promise<void> {
    for (let job = jobs.shift(); job; job = jobs.shift()) {
      const result = await run(job.arm, job.workload);
      runs.get(job.arm)?.set(job.workload, result);
      console.error(`${job.arm.name}: ${job.workload.name}, ${result.calls.length} requests`);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, work));
}

scaleWaitLimits();
await Promise.all([
  runAll(
    arms.filter(({ paced }) => paced),
    AT_ONCE.paced,
  ),
  runAll(
    arms.filter(({ paced }) => !paced),
    AT_ONCE.unpaced,
  ),
]);

const runsOf = (arm: Arm): Map<Workload, Run> => runs.get(arm) ?? new Map();
const column = (arm: Arm): Column => bestColumnOf(arm, runsOf(arm));
console.log(`A simulated bill, which says nothing about answer quality. Seeds: ${seeds.join(", ")}.\n`);
printTables(
  {
    solo: column(SOLO),
    peer: column(PEER),
    fresh: column(FRESH_PEER),
    claudeLead: column(CLAUDE_LEAD),
    alone: column(BUILTIN_ALONE),
    fusion: column(FUSION),
    floor: floorColumnOf(workloads),
  },
  columnOf("Peer with its default cache", runsOf(PEER)),
);
