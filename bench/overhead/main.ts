import { FRESH_PEER, PEER } from "../cost/claude.ts";
import { CLAUDE_LEAD, FUSION } from "../cost/fusion.ts";
import { checkOut } from "../cost/repository.ts";
import { idleCpu, median, percentile } from "../support/statistics.ts";
import { formatBytes, formatMs, printTable, type Row } from "../support/table.ts";
import { timeHandoffs } from "./handoffs.ts";
import { LAUNCHES, measureStart, type Start } from "./start.ts";

const HANDOFFS = 20;
const STARTS = 5;

const spread = (samples: number[]): string => `${formatMs(median(samples))} (${formatMs(percentile(samples, 90))})`;

const gaps: Row[] = [];
for (const arm of [FUSION, CLAUDE_LEAD, PEER, FRESH_PEER]) {
  await idleCpu();
  const { dispatch, report } = await timeHandoffs(arm, HANDOFFS);
  gaps.push([arm.name, spread(dispatch), spread(report)]);
}
printTable(
  `Time added to a handoff: median (p90) of ${HANDOFFS}`,
  ["Arm", "Brief to the sidekick's request", "Last token to the lead's request"],
  gaps,
);

const root = checkOut();
const starts: Row[] = [];
for (const launch of LAUNCHES) {
  await idleCpu();
  const samples: Start[] = [];
  while (samples.length < STARTS) samples.push(await measureStart(launch, root));
  const typical = (key: keyof Start): number => median(samples.map((sample) => sample[key]));
  const unshared = typical("privateBytes");
  starts.push([
    launch.name,
    formatMs(typical("ms")),
    formatBytes(typical("residentBytes")),
    unshared ? formatBytes(unshared) : "unknown",
  ]);
}
printTable(
  `Cold start, and memory during a handoff: median of ${STARTS}`,
  ["Program", "Start to the first request", "Resident", "Private"],
  starts,
);
