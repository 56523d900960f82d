import type { HandoffEntry } from "../model/state.ts";

const LONGEST_CYCLE = 4;

function isFruitless({ brief, report }: HandoffEntry, earlier: HandoffEntry[]): boolean {
  if (!report) return false;
  if (report.status === "failed") return true;
  // Long work meets its limits again and again, and still gets on.
  if (report.evidence.changes?.files.length) return false;
  if (report.status !== "completed") return true;
  return earlier.some((other) => other.brief === brief && other.report?.message === report.message);
}

/** How many of the latest handoffs in a row came to nothing. Only entries from the key `since` on count. */
export function fruitlessHandoffs(handoffs: HandoffEntry[], since: number): number {
  const lastFruitful = handoffs.findLastIndex(
    (handoff, at) => handoff.key < since || !isFruitless(handoff, handoffs.slice(Math.max(0, at - LONGEST_CYCLE), at)),
  );
  return handoffs.length - 1 - lastFruitful;
}
