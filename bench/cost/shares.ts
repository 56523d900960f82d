import { printTable, type Row } from "../support/table.ts";
import type { Column } from "./results.ts";
import type { WorkloadName } from "./workloads.ts";

export type Columns = Record<
  "solo" | "peer" | "fresh" | "opencode" | "claudeLead" | "alone" | "fusion" | "first" | "floor",
  Column
>;

/** The columns, by the share of first attempts that are wrong. */
export type Results = Map<number, Columns>;

export const RATIOS = [10, 3];
/** A check that stays red has been through this many repairs. */
const REPAIRS_BEFORE_THE_LEAD = 2;

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

/** Whichever arm without Fusion costs least on these very workloads. */
function cheapestPeer({ solo, peer, fresh, opencode }: Columns, workloads: WorkloadName[], ratio: number): number {
  return Math.min(...[solo, peer, fresh, opencode].map((column) => column.dollars(workloads, ratio)));
}

export function printShares(results: Results, all: WorkloadName[], ratio: number): void {
  const row = (label: string, share: (columns: Columns) => number, target = ""): Row => [
    label,
    ...[...results.values()].map((columns) => share(columns).toFixed(2)),
    ratio === RATIOS[0] ? target : "",
  ];
  const ofPeer =
    (arm: keyof Columns, workloads = all, ownRatio = ratio) =>
    (columns: Columns): number =>
      columns[arm].dollars(workloads, ownRatio) / cheapestPeer(columns, workloads, ratio);
  const of =
    (arm: keyof Columns, whole: keyof Columns) =>
    (columns: Columns): number =>
      columns[arm].dollars(all, ratio) / columns[whole].dollars(all, ratio);
  printTable(
    `Shares at a price ratio of ${ratio}`,
    ["Share", ...[...results.keys()].map((rate) => `${percent(rate)} wrong`), "Target at 25%"],
    [
      row("Fusion / cheapest peer", ofPeer("fusion"), "0.45"),
      ...all.map((name) => row(`The same, ${name}`, ofPeer("fusion", [name]), "0.6")),
      row("Fusion / built-in alone", of("fusion", "alone")),
      row("Fusion / Solo", of("fusion", "solo")),
      row("Fusion, sidekick on the slow tier / cheapest peer", ofPeer("fusion", all, ratio * 2)),
      row("Fusion, sidekick first / cheapest peer", ofPeer("first")),
      row("Fusion, sidekick first / built-in alone", of("first", "alone")),
      row("Fusion, Claude Code lead / cheapest peer", ofPeer("claudeLead")),
      row("Floor / cheapest peer", ofPeer("floor")),
    ],
  );
}

/** Against the built-in agent alone that is never wrong. The bill is taken to grow in line with the failure rate. */
export function printBreakEven(results: Results, all: WorkloadName[]): void {
  const highest = Math.max(...results.keys());
  const [flawless, worst] = [results.get(0), results.get(highest)];
  if (!flawless || !worst || highest === 0) return;
  const rows = (["fusion", "first"] as const).flatMap((arm) =>
    RATIOS.map((ratio): Row => {
      const [alone = 0, pair = 0] = [flawless.alone, flawless[arm]].map((column) => column.dollars(all, ratio));
      const allRepairs = Math.max(0, worst[arm].dollars(all, ratio) - pair) / highest;
      const rate = (cost: number): string =>
        alone - pair > cost ? "never" : percent(Math.max(0, alone - pair) / cost);
      return [flawless[arm].name, ratio, rate(allRepairs), rate(REPAIRS_BEFORE_THE_LEAD * allRepairs + alone)];
    }),
  );
  printTable(
    "The failure rate at which a pair stops paying",
    ["Arm", "Price ratio", "The sidekick mends it", "The lead must do it again"],
    rows,
  );
}
