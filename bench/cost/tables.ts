import { printTable, type Row } from "../support/table.ts";
import { ITEMS } from "./bill.ts";
import type { Column } from "./results.ts";
import { percent, printBreakEven, printShares, RATIOS, type Results } from "./shares.ts";
import type { WorkloadName } from "./workloads.ts";

/** The failure rate that the detailed tables are for, if it was run. */
const USUAL_RATE = 0.25;

const money = (amount: number): string => `$${amount.toFixed(amount < 1 ? 3 : 2)}`;
const capital = (text: string): string => text.replace(/^./, (letter) => letter.toUpperCase());

const withHandoffs = (names: WorkloadName[]): WorkloadName[] => names.filter((name) => name !== "question");

function printBills(columns: Column[], names: WorkloadName[], ratio: number, rate: number): void {
  const row = (label: string, workloads: WorkloadName[]): Row => [
    label,
    ...columns.map((column) => money(column.dollars(workloads, ratio))),
  ];
  printTable(
    `The bill at a price ratio of ${ratio}, with ${percent(rate)} wrong`,
    ["Workload", ...columns.map(({ name }) => name)],
    [...names.map((name) => row(capital(name), [name])), row("All with handoffs", withHandoffs(names))],
  );
}

function printItems(columns: Column[], all: WorkloadName[]): void {
  const rows = ITEMS.map((item) => [capital(item), ...columns.map((column) => money(column.dollars(all, 10, [item])))]);
  printTable("Where the money goes (all with handoffs, ratio 10)", ["Item", ...columns.map(({ name }) => name)], rows);
}

function printCounts(columns: Column[], all: WorkloadName[]): void {
  const job = all.filter((name) => name === "long job");
  if (job.length === 0) return;
  const rows = columns.map((column) => {
    const cached = column.mean(job, ({ bill }) => bill.lead.cachedTokens);
    return [
      column.name,
      column.longTier.join(", ") || "none",
      `${Math.round((100 * cached) / column.mean(job, ({ bill }) => bill.lead.promptTokens))}%`,
      `${Math.round((100 * cached) / column.mean(job, ({ bill }) => bill.lead.repeatedTokens))}%`,
      Math.round(column.mean(all, ({ polls }) => polls)),
      Math.round(column.mean(all, ({ fetches }) => fetches.lead)),
      Math.round(column.mean(all, ({ fetches }) => fetches.sidekick)),
    ];
  });
  const hits = ["Lead's cache hits on the long job", "The same, of tokens sent before"];
  printTable(
    "Cache and extra calls",
    ["Arm", "One-hour cache", ...hits, "Waiting calls", "Lead's fetches", "Sidekick's fetches"],
    rows,
  );
}

export function printTables(results: Results, names: WorkloadName[]): void {
  const [rate, columns] = [...results].find(([each]) => each === USUAL_RATE) ?? [...results][0] ?? [];
  if (rate === undefined || !columns) return;
  for (const ratio of RATIOS) printBills(Object.values(columns), names, ratio, rate);
  const all = withHandoffs(names);
  if (all.length === 0) return;
  for (const ratio of RATIOS) printShares(results, all, ratio);
  printBreakEven(results, all);
  printItems([columns.fresh, columns.opencode, columns.fusion, columns.first, columns.floor], all);
  printCounts(Object.values(columns), all);
}
