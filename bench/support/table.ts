import { cpus, totalmem } from "node:os";

export type Row = readonly (string | number)[];

export function table(header: Row, rows: readonly Row[]): string {
  const line = (cells: Row): string => `| ${cells.map((cell) => String(cell).replaceAll("|", "\\|")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

/** Prints a Markdown table under its heading. */
export function printTable(heading: string, header: Row, rows: readonly Row[]): void {
  console.log(`### ${heading}\n\n${table(header, rows)}\n`);
}

export function formatMs(ms: number): string {
  if (ms >= 1000) return `${(ms / 1000).toFixed(2)} s`;
  return `${ms.toFixed(ms < 1 ? 2 : ms < 10 ? 1 : 0)} ms`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function formatRatio(value: number, base: number): string {
  return `${(value / base).toFixed(2)} ×`;
}

export function describeMachine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${cpus().length} cores (${cpus()[0]?.model.trim()}), ${memory}, ${process.platform}, Node ${process.versions.node}`;
}
