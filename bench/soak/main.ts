import { readdirSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { closePairs } from "../../test/host/pair.ts";
import { type Fate, startSoak } from "../../test/host/soak.ts";
import { processTree } from "../../test/support/process.ts";
import { Random } from "../cost/random.ts";
import { median, time } from "../support/statistics.ts";
import { formatBytes, formatMs, printTable, type Row } from "../support/table.ts";

const HANDOFFS = Number(process.env.FUSION_HANDOFFS ?? 1000);
/** Every request carries its whole context. A small window keeps that bounded, so any growth left is the host's. */
const CONTEXT_WINDOW = Number(process.env.FUSION_WINDOW ?? 24_000);
const STAGE = HANDOFFS / 5;

setFlagsFromString("--expose-gc");
const collectGarbage: () => void = runInNewContext("gc");

const random = new Random("soak");
const { handOff, state } = await startSoak(CONTEXT_WINDOW);
const rows: Row[] = [];
for (let done = STAGE; done <= HANDOFFS; done += STAGE) {
  const times: Record<Fate, number[]> = { completed: [], stopped: [], failed: [] };
  for (let index = 1; index <= STAGE; index++) {
    const draw = index === STAGE ? 1 : random.fraction();
    const fate = draw < 0.03 ? "failed" : draw < 0.1 ? "stopped" : "completed";
    times[fate].push(await time(() => handOff(fate)));
  }
  collectGarbage();
  rows.push([
    done,
    `${times.stopped.length} / ${times.failed.length}`,
    formatMs(median(times.completed)),
    `${state.lead.context?.used} / ${state.sidekick.context?.used}`,
    formatBytes(process.memoryUsage().heapUsed),
    readdirSync("/dev/fd").length,
    processTree(process.pid).length - 1,
  ]);
}
await closePairs();
printTable(
  "One chat, many handoffs",
  [
    "Handoffs",
    "Stops / crashes",
    "Turn with a handoff, median",
    "Context, lead / sidekick",
    "Host heap",
    "Open files",
    "Processes",
  ],
  rows,
);
