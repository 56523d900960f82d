import { printTable, type Row } from "../support/table.ts";
import { ITEMS } from "./bill.ts";
import type { Column } from "./results.ts";
import { WORKLOADS, type WorkloadName } from "./workloads.ts";

export type Columns = Record<"solo" | "peer" | "fresh" | "claudeLead" | "alone" | "fusion" | "floor", Column>;

const RATIOS = [10, 3];
const WITH_HANDOFFS = WORKLOADS.filter((name) => name !== "question");

const money = (amount: number): string => `$${amount.toFixed(amount < 1 ? 3 : 2)}`;
const capital = (text: string): string => text.replace(/^./, (letter) => letter.toUpperCase());

function printBills(columns: Column[], ratio: number): void {
  const row = (label: string, workloads: WorkloadName[]): Row => [
    label,
    ...columns.map((column) => money(column.dollars(workloads, ratio))),
  ];
  printTable(
    `The bill at a price ratio of ${ratio}`,
    ["Workload", ...columns.map(({ name }) => name)],
    [...WORKLOADS.map((name) => row(capital(name), [name])), row("All with handoffs", WITH_HANDOFFS)],
  );
}

function printTargets({ solo, peer, fresh, claudeLead, alone, fusion, floor }: Columns, untunedPeer: Column): void {
  const row = (part: Column, whole: Column, target: string, workloads: WorkloadName[] = WITH_HANDOFFS): Row => [
    `${part.name} / ${whole.name}${workloads === WITH_HANDOFFS ? "" : `, ${workloads.join()}`}`,
    ...RATIOS.map((ratio) => (part.dollars(workloads, ratio) / whole.dollars(workloads, ratio)).toFixed(2)),
    target,
  ];
  printTable(
    "Shares",
    ["Share", ...RATIOS.map((ratio) => `Ratio ${ratio}`), "Target"],
    [
      row(fusion, peer, "0.5"),
      row(fusion, untunedPeer, ""),
      row(fusion, fresh, ""),
      row(fusion, solo, "0.2 at ratio 10"),
      row(fusion, alone, ""),
      row(fusion, floor, "1.3"),
      row(fusion, alone, "1.15", ["question"]),
      row(claudeLead, peer, "1"),
      row(floor, peer, ""),
      row(floor, solo, ""),
    ],
  );
}

function printItems(columns: Column[]): void {
  const rows = ITEMS.map((item) => [
    capital(item),
    ...columns.map((column) => money(column.dollars(WITH_HANDOFFS, 10, [item]))),
  ]);
  printTable("Where the money goes (all with handoffs, ratio 10)", ["Item", ...columns.map(({ name }) => name)], rows);
}

function printCounts(columns: Column[]): void {
  const job: WorkloadName[] = ["long job"];
  const rows = columns.map((column) => {
    const cached = column.mean(job, ({ bill }) => bill.lead.cachedTokens);
    return [
      column.name,
      column.longTier.join(", ") || "none",
      `${Math.round((100 * cached) / column.mean(job, ({ bill }) => bill.lead.promptTokens))}%`,
      `${Math.round((100 * cached) / column.mean(job, ({ bill }) => bill.lead.repeatedTokens))}%`,
      Math.round(column.mean(WITH_HANDOFFS, ({ polls }) => polls)),
      Math.round(column.mean(WITH_HANDOFFS, ({ fetches }) => fetches.lead)),
      Math.round(column.mean(WITH_HANDOFFS, ({ fetches }) => fetches.sidekick)),
    ];
  });
  const hits = ["Lead's cache hits on the long job", "The same, of tokens sent before"];
  printTable(
    "Cache and extra calls",
    ["Arm", "One-hour cache", ...hits, "Waiting calls", "Lead's fetches", "Sidekick's fetches"],
    rows,
  );
}

export function printTables(columns: Columns, untunedPeer: Column): void {
  const { floor, ...arms } = columns;
  for (const ratio of RATIOS) printBills(Object.values(columns), ratio);
  printTargets(columns, untunedPeer);
  printItems([arms.solo, arms.peer, arms.fusion, floor]);
  printCounts([...Object.values(arms), untunedPeer, floor]);
}
