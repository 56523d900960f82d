import { parseArgs } from "node:util";
import { z } from "zod";
import { FRESH_PEER, PEER, SOLO } from "./claude.ts";
import { BUILTIN_ALONE, CLAUDE_LEAD, FUSION, SIDEKICK_FIRST, scaleWaitLimits } from "./fusion.ts";
import type { Arm } from "./harness.ts";
import { OPENCODE } from "./opencode.ts";
import { bestColumnOf, floorColumnOf } from "./results.ts";
import { type Run, run } from "./run.ts";
import type { Columns } from "./shares.ts";
import { printTables } from "./tables.ts";
import { drawWorkload, WORKLOADS, type Workload } from "./workloads.ts";

/** A paced run mostly sleeps, and the others use a whole core. */
const AT_ONCE = { paced: 5, unpaced: 1 };
const ARMS: Record<Exclude<keyof Columns, "floor">, Arm> = {
  solo: SOLO,
  peer: PEER,
  fresh: FRESH_PEER,
  opencode: OPENCODE,
  claudeLead: CLAUDE_LEAD,
  alone: BUILTIN_ALONE,
  fusion: FUSION,
  first: SIDEKICK_FIRST,
};

const list = (fallback: readonly string[]) => ({ type: "string", default: fallback.join() }) as const;
const { values } = parseArgs({
  options: { seeds: list(["101"]), failures: list(["0", "25", "50"]), workloads: list(WORKLOADS) },
});
const seeds = z.array(z.coerce.number().int()).parse(values.seeds.split(","));
const percents = z.array(z.coerce.number().min(0).max(100)).parse(values.failures.split(","));
const names = z.array(z.enum(WORKLOADS)).parse(values.workloads.split(","));
const rates = percents.map((percent) => percent / 100);
const workloads = names
  .toReversed()
  .flatMap((name) => seeds.flatMap((seed) => rates.map((rate) => drawWorkload(name, seed, rate))));
const runs = new Map(Object.values(ARMS).map((arm) => [arm, new Map<Workload, Run>()]));

async function runAll(paced: boolean, atOnce: number): Promise<void> {
  const arms = Object.values(ARMS).filter((arm) => arm.paced === paced);
  const jobs = workloads.flatMap((workload) => arms.map((arm) => ({ arm, workload })));
  async function work(): Promise<void> {
    for (let job = jobs.shift(); job; job = jobs.shift()) {
      const { arm, workload } = job;
      const result = await run(arm, workload);
      runs.get(arm)?.set(workload, result);
      console.error(`${arm.name}: ${workload.name} at ${workload.failureRate * 100}%, ${result.calls.length} requests`);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, work));
}

function columnsAt(rate: number): Columns {
  const isAtRate = ({ failureRate }: Workload): boolean => failureRate === rate;
  const columns = Object.entries(ARMS).map(([key, arm]) => {
    const atRate = [...(runs.get(arm) ?? [])].filter(([workload]) => isAtRate(workload));
    return [key, bestColumnOf(arm, new Map(atRate))];
  });
  return { ...Object.fromEntries(columns), floor: floorColumnOf(workloads.filter(isAtRate)) };
}

scaleWaitLimits();
await Promise.all([runAll(true, AT_ONCE.paced), runAll(false, AT_ONCE.unpaced)]);
console.log(`A simulated bill, which says nothing about answer quality. Seeds: ${seeds.join(", ")}.\n`);
printTables(new Map(rates.map((rate) => [rate, columnsAt(rate)])), names);
