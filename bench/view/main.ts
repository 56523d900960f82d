import assert from "node:assert/strict";
import { join } from "node:path";
import type { ScriptedAgent } from "../../test/support/agent/index.ts";
import { startEditor, type TestEditor } from "../../test/support/editor/index.ts";
import { pairSettings } from "../../test/webview/agents.ts";
import { elementCount } from "../../test/webview/support.ts";
import { percentile } from "../support/statistics.ts";
import { formatMs, formatRatio, printTable, type Row } from "../support/table.ts";
import { benchAgent, type Stream } from "./agent.ts";
import { installProbe } from "./probe.ts";
import { streamOutOfSight } from "./several.ts";
import { type Streamed, Subject } from "./subject.ts";

const STEADY: Stream = { shape: "prose", count: 300, everyMs: 10 };
const WARM_UP: Stream = { ...STEADY, count: 100 };
const BLOCKS = { fence: "One unclosed code fence", table: "One table", list: "One list", paragraph: "One paragraph" };

/** With arguments, only these parts run. */
const wanted = (part: "fresh" | "blocks" | "long" | "several"): boolean =>
  process.argv.length <= 2 || process.argv.includes(part);

const actions: Row[] = [];
const streams: Row[] = [];

/** A multiple of the floor, or milliseconds. */
type Target = { times: number } | { ms: number };

const NEAR_FLOOR = 1.5;
/** Half of what the ACP Client extension takes to show again, and a quarter of what it takes after a reload. */
const [SHOW_MS, RELOAD_MS] = [136, 825];

const verdict = (isMet: boolean): string => (isMet ? "met" : "**missed**");

function addAction(name: string, floor: number | undefined, fusion: number, target?: Target): void {
  const row = [name, floor ? formatMs(floor) : "", formatMs(fusion), floor ? formatRatio(fusion, floor) : ""];
  if (!target) row.push("");
  else if ("ms" in target) row.push(`${formatMs(target.ms)}: ${verdict(fusion <= target.ms)}`);
  else row.push(`${target.times} ×: ${verdict(fusion <= target.times * Number(floor))}`);
  actions.push(row);
}

function addStream(name: string, floor: Streamed, fusion: Streamed): void {
  const spread = ({ delays }: Streamed): [number, number] => [percentile(delays, 50), percentile(delays, 95)];
  const [base, own] = [spread(floor), spread(fusion)];
  streams.push([
    name,
    base.map(formatMs).join(" / "),
    own.map(formatMs).join(" / "),
    `${formatRatio(own[0], base[0])} / ${formatRatio(own[1], base[1])}`,
    [floor, fusion].map(({ busyPerChunk }) => `${busyPerChunk.toFixed(1)} ms`).join(" / "),
    verdict(own[0] <= NEAR_FLOOR * base[0] && own[1] <= NEAR_FLOOR * base[1]),
  ]);
}

async function measure(editor: TestEditor, floor: Subject, fusion: Subject, lead: ScriptedAgent): Promise<void> {
  let shown: Subject | undefined;
  const on = async <Result>(subject: Subject, work: (subject: Subject) => Promise<Result>): Promise<Result> => {
    if (shown !== subject) await subject.open();
    shown = subject;
    return work(subject);
  };
  const both = async <Result>(work: (subject: Subject) => Promise<Result>): Promise<[Result, Result]> => [
    await on(floor, work),
    await on(fusion, work),
  ];
  const newChat = (): Promise<void> =>
    on(fusion, () => editor.command("Fusion: New Chat").then(() => fusion.view.locator(".welcome").waitFor()));
  const grow = async (subject: Subject, turns: number, entries: number): Promise<void> => {
    for (let turn = 0; turn < turns; turn++) await subject.turn(`play:entries ${entries}`);
  };

  await both((subject) => subject.stream(WARM_UP));
  const [steadyFloor, steady] = await both((subject) => subject.stream(STEADY));
  addStream("A short chat", steadyFloor, steady);

  if (wanted("fresh")) {
    addAction("Enter until the agent has the prompt", ...(await both((subject) => subject.enterToAgent())), {
      times: NEAR_FLOOR,
    });
    await fusion.stream({ ...STEADY, count: 50, paired: true });
    addStream("Both roles at once", steadyFloor, await fusion.stream({ ...STEADY, paired: true }));
  }

  if (wanted("blocks")) {
    for (const [shape, name] of Object.entries(BLOCKS) as [Stream["shape"], string][]) {
      for (const [size, before] of [
        ["200 KB", 2e5],
        ["2 MB", 2e6],
      ] as const) {
        addStream(`${name}, ${size}`, steadyFloor, await fusion.stream({ ...STEADY, count: 200, shape, before }));
      }
    }
  }

  if (wanted("long")) {
    await newChat();
    await both((subject) => grow(subject, 20, 100));
    const longFloor = await on(floor, () => floor.stream(STEADY));
    const floorKey = await floor.keyToPaint();
    const floorElements = await elementCount(floor.view);
    const floorShow = await floor.hideThenShow();
    // The floor's chat does not survive this, so it comes last.
    const floorReload = (await floor.reload()).whole;

    const measureLong = async (size: string): Promise<void> => {
      addStream(size, longFloor, await fusion.stream(STEADY));
      addAction(`Key to paint, ${size}`, floorKey, await fusion.keyToPaint(), { times: 1.25 });
      const elements = await elementCount(fusion.view);
      actions.push([`Elements, ${size}`, floorElements, elements, "", `2,000: ${verdict(elements < 2000)}`]);
      addAction(`Hide, then show, ${size}`, floorShow, await fusion.hideThenShow(), { ms: SHOW_MS });
      const { end, whole } = await fusion.reload();
      addAction(`After a reload, ${size}: the end is shown`, floorReload, end, { ms: RELOAD_MS });
      addAction(`After a reload, ${size}: all is back`, floorReload, whole, { ms: RELOAD_MS });
      assert.ok(await fusion.continues(), "The chat went on in another session after the reload.");
    };
    // The reloads ended Fusion's agent, and what streams first after a start is slower.
    await on(fusion, () => fusion.stream(WARM_UP));
    await measureLong("2,000 entries");
    await grow(fusion, 9, 2000);
    await fusion.stream(WARM_UP);
    await measureLong("20,000 entries");
  }

  if (wanted("fresh")) {
    await newChat();
    await both((subject) => subject.stream(WARM_UP));
    for (const count of [2000, 20_000]) {
      const burst = async (subject: Subject): Promise<number> =>
        (await subject.stream({ ...STEADY, count, everyMs: 0 })).total;
      addAction(`Burst of ${count.toLocaleString("en")} chunks`, ...(await both(burst)), { times: 1 });
    }
    addAction("Stop, during 20,000 chunks a second", undefined, await fusion.stopInFlood());
    const { preview, whole } = await fusion.hugeOutput();
    addAction("5 MB of tool output: the preview", undefined, preview);
    addAction("5 MB of tool output: all of it, on a click", undefined, whole);
  }

  // The other chats stream on to the end, so this comes last.
  if (wanted("several")) {
    const heardOutOfSight = await on(fusion, () => streamOutOfSight(editor, fusion, lead, 7));
    await fusion.stream(WARM_UP);
    const crowded = await fusion.stream(STEADY);
    const heard = await heardOutOfSight();
    addStream("One of 8 chats that stream", steadyFloor, crowded);
    addStream("The same, the floor beside the other 7", await on(floor, () => floor.stream(STEADY)), crowded);
    actions.push(["Messages to 3 hidden tabs whose chats stream", "", heard, "", `0: ${verdict(heard === 0)}`]);
  }
}

const [floorAgent, lead] = [benchAgent(), benchAgent()];
const editor = await startEditor({
  settings: { ...pairSettings(lead, benchAgent()), "workbench.reduceMotion": "off" },
  extensions: [join(import.meta.dirname, "floor")],
  env: { FLOOR_AGENT: JSON.stringify(floorAgent.config) },
});
try {
  await editor.page.context().addInitScript(installProbe);
  await editor.reload();
  await measure(editor, new Subject("Floor", editor, floorAgent), new Subject("Fusion", editor, lead), lead);
} catch (error) {
  await editor.screenshot("view-bench-failed");
  throw error;
} finally {
  const header = [
    "100 chunks a second into",
    "Floor, p50 / p95",
    "Fusion, p50 / p95",
    "Against the floor",
    "Main thread per chunk, floor / Fusion",
    `Target, ${NEAR_FLOOR} ×`,
  ];
  printTable("Chunk to paint", header, streams);
  printTable("Actions", ["", "Floor", "Fusion", "Against the floor", "Target"], actions);
  await editor.close();
}
