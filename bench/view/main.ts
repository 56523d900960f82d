import { join } from "node:path";
import { startEditor, type TestEditor } from "../../test/support/editor/index.ts";
import { pairSettings } from "../../test/view/agents.ts";
import { elementCount } from "../../test/view/support.ts";
import { percentile } from "../support/statistics.ts";
import { formatMs, formatRatio, printTable, type Row } from "../support/table.ts";
import { benchAgent, type Stream } from "./agent.ts";
import { installProbe } from "./probe.ts";
import { type Streamed, Subject } from "./subject.ts";

const STEADY: Stream = { shape: "prose", count: 300, everyMs: 10 };
const BLOCKS = { fence: "One unclosed code fence", table: "One table", list: "One list", paragraph: "One paragraph" };

/** With arguments, only these parts run. */
const wanted = (part: "fresh" | "blocks" | "long"): boolean => process.argv.length <= 2 || process.argv.includes(part);

const actions: Row[] = [];
const streams: Row[] = [];

function addAction(name: string, floor: number | undefined, fusion: number): void {
  actions.push([name, floor ? formatMs(floor) : "", formatMs(fusion), floor ? formatRatio(fusion, floor) : ""]);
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
  ]);
}

async function measure(editor: TestEditor, floor: Subject, fusion: Subject): Promise<void> {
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

  await both((subject) => subject.stream({ ...STEADY, count: 100 }));
  const [steadyFloor, steady] = await both((subject) => subject.stream(STEADY));
  addStream("A short chat", steadyFloor, steady);

  if (wanted("fresh")) {
    addAction("Enter until the agent has the prompt", ...(await both((subject) => subject.enterToAgent())));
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
    const [longFloor, long] = await both((subject) => subject.stream(STEADY));
    addStream("2,000 entries", longFloor, long);
    const [floorKey, key] = await both((subject) => subject.keyToPaint());
    addAction("Key to paint, 2,000 entries", floorKey, key);
    addAction("History back after a reload, 2,000 entries", ...(await both((subject) => subject.reload())));
    await grow(fusion, 18, 1000);
    addStream("20,000 entries", longFloor, await fusion.stream(STEADY));
    addAction("Key to paint, 20,000 entries", floorKey, await fusion.keyToPaint());
    actions.push(["Elements, 20,000 entries", "", await elementCount(fusion.view), ""]);
    addAction("Hide, then show, 20,000 entries", ...(await both((subject) => subject.hideThenShow())));
    addAction("History back after a reload, 20,000 entries", undefined, await fusion.reload());
  }

  if (wanted("fresh")) {
    await newChat();
    for (const count of [2000, 20_000]) {
      const burst = async (subject: Subject): Promise<number> =>
        (await subject.stream({ ...STEADY, count, everyMs: 0 })).total;
      addAction(`Burst of ${count.toLocaleString("en")} chunks`, ...(await both(burst)));
    }
    addAction("Stop, during 20,000 chunks a second", undefined, await fusion.stopInFlood());
    const { preview, whole } = await fusion.hugeOutput();
    addAction("5 MB of tool output: the preview", undefined, preview);
    addAction("5 MB of tool output: all of it, on a click", undefined, whole);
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
  await measure(editor, new Subject("Floor", editor, floorAgent), new Subject("Fusion", editor, lead));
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
  ];
  printTable("Chunk to paint", header, streams);
  printTable("Actions", ["", "Floor", "Fusion", "Against the floor"], actions);
  await editor.close();
}
