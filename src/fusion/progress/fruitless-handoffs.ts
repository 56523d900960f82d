import { saysBlocked } from "../model/blocked.ts";
import { isRed } from "../model/check.ts";
import type { Report } from "../model/events.ts";
import type { HandoffEntry } from "../model/state.ts";
import { standingRuns } from "../model/test-results.ts";
import { failuresIn, withoutNoise } from "./output.ts";

const LONGEST_CYCLE = 4;
/** The weight of a handoff that came to nothing. */
export const FRUITLESS = 5;
/** The weight of one that ended badly, but may have got the work on. So it is spared, but not for ever. */
const DOUBTFUL = 1;

/** What the red check printed, or else the commands that stand as failed. */
function failureOf({ check, evidence }: Report): string {
  const runs = check?.result === "failed" ? [check] : standingRuns(evidence.commands);
  return withoutNoise(runs.map(({ output }) => output ?? "").join(""));
}

function weightOfRed(report: Report, changedFiles: boolean, earlier: HandoffEntry[]): number {
  const failure = failureOf(report);
  const before = earlier.flatMap((other) => (other.report && isRed(other.report) ? [failureOf(other.report)] : []));
  if (failuresIn(failure) < failuresIn(before.at(-1) ?? "")) return 0;
  // Tests that are no check may be red for reasons that the brief is not about.
  if (report.check?.result !== "failed") return DOUBTFUL;
  return changedFiles && before.length > 0 && !before.includes(failure) ? DOUBTFUL : FRUITLESS;
}

/** `undefined` for a handoff that bore fruit, or still runs. */
function weightOf({ brief, report }: HandoffEntry, earlier: HandoffEntry[]): number | undefined {
  if (!report) return undefined;
  // Long work meets its limits again and again, and still gets on.
  const changedFiles = Boolean(report.evidence.changes?.files.length);
  const isBlocked = saysBlocked(report.message);
  const repeats = earlier.some((other) => other.brief === brief && other.report?.message === report.message);
  if (report.status === "failed") return FRUITLESS;
  if (!changedFiles && (report.status !== "completed" || isBlocked || repeats)) return FRUITLESS;
  if (isRed(report) && report.check?.result !== "passed") return weightOfRed(report, changedFiles, earlier);
  return isBlocked ? DOUBTFUL : undefined;
}

/** The latest handoffs in a row that bore no fruit, and their weight. Only entries from the key `since` on count. */
export function fruitlessHandoffs(handoffs: HandoffEntry[], since: number): { count: number; weight: number } {
  const row = { count: 0, weight: 0 };
  for (const [at, handoff] of [...handoffs.entries()].reverse()) {
    const weight = weightOf(handoff, handoffs.slice(Math.max(0, at - LONGEST_CYCLE), at));
    if (handoff.key < since || weight === undefined) break;
    row.count++;
    row.weight += weight;
  }
  return row;
}
