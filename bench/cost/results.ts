import type { Role } from "../../src/fusion/model/roles.ts";
import { type Bill, billOf, dollars, type Item } from "./bill.ts";
import { floorOf } from "./floor.ts";
import type { Arm } from "./harness.ts";
import type { Run } from "./run.ts";
import type { Workload, WorkloadName } from "./workloads.ts";

export interface Outcome extends Pick<Run, "polls" | "fetches"> {
  workload: WorkloadName;
  bill: Bill;
}

/** One column of the tables: an arm's outcomes, for every workload and seed. */
export class Column {
  readonly name: string;
  readonly outcomes: Outcome[];
  readonly longTier: Role[];

  constructor(name: string, outcomes: Outcome[], longTier: Role[] = []) {
    this.name = name;
    this.outcomes = outcomes;
    this.longTier = longTier;
  }

  /** The mean over the seeds, of the sum over these workloads. */
  mean(workloads: readonly WorkloadName[], measure: (outcome: Outcome) => number): number {
    const chosen = this.outcomes.filter(({ workload }) => workloads.includes(workload));
    return (chosen.reduce((sum, outcome) => sum + measure(outcome), 0) * workloads.length) / chosen.length;
  }

  dollars(workloads: readonly WorkloadName[], ratio: number, items?: Item[]): number {
    return this.mean(workloads, ({ bill }) => dollars(bill, ratio, items));
  }
}

function columnOf(name: string, runs: Map<Workload, Run>, longTier: Role[] = []): Column {
  const outcomes = [...runs].map(([workload, run]) => ({
    ...run,
    workload: workload.name,
    bill: billOf(run.calls, longTier),
  }));
  return new Column(name, outcomes, longTier);
}

/** Gives each role that has the choice the cache tier that turned out cheaper over the whole run. */
export function bestColumnOf(arm: Arm, runs: Map<Workload, Run>): Column {
  const total = ({ outcomes }: Column): number => outcomes.reduce((sum, { bill }) => sum + dollars(bill, 1), 0);
  const asSent = total(columnOf(arm.name, runs));
  const longTier = arm.tunable.filter((role) => total(columnOf(arm.name, runs, [role])) < asSent);
  return columnOf(arm.name, runs, longTier);
}

export function floorColumnOf(workloads: Workload[]): Column {
  const nothing = { polls: 0, fetches: { lead: 0, sidekick: 0 } };
  return new Column(
    "Floor",
    workloads.map((workload) => ({ ...nothing, workload: workload.name, bill: floorOf(workload) })),
  );
}
