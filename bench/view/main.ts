import assert from "node:assert/strict";
import { join } from "node:path";
import type { ScriptedAgent } from "../../test/support/agent/index.ts";
import { startEditor, type TestEditor } from "../../test/support/editor/index.ts";
import { pairSettings } from "../../test/webview/agents.ts";
import { elementCount } from "../../test/webview/support.ts";
import { browserStarted } from "../support/browser.ts";
import { inTurns, median, percentile } from "../support/statistics.ts";
import { formatMs, formatRatio, printTable, type Row } from "../support/table.ts";
import { benchAgent, type Stream } from "./agent.ts";
import { installProbe } from "./probe.ts";
import { streamOutOfSight } from "./several.ts";
import { type Streamed, Subject } from "./subject.ts";

const STEADY: Stream = { shape: "prose", count: 300, everyMs: 10 };
const WARM_UP: Stream = { ...STEADY, count: 100 };
/** One pause of 150 ms holds up a twentieth of one stream, and would be its 95th percentile. */
const ROUNDS = Number(process.env.FUSION_BENCH_RUNS ?? 5);
const RELOAD_PARTS = [
  ["end", "the end is shown"],
  ["whole", "all is back"],
] as const;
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

function addAction(name: string, floor: number | undefined, fusion: number, ...targets: Target[]): void {
  const row = [name, floor ? formatMs(floor) : "", formatMs(fusion), floor ? formatRatio(fusion, floor) : ""];
  const judge = (target: Target): string =>
    "ms" in target
      ? `${formatMs(target.ms)}: ${verdict(fusion <= target.ms)}`
      : `${target.times} ×: ${verdict(fusion <= target.times * Number(floor))}`;
  actions.push([...row, targets.map(judge).join("; ")]);
}

function addStream(name: string, floor: Streamed[], fusion: Streamed[]): void {
  const spread = (rounds: Streamed[]): [number, number] => {
    const delays = rounds.flatMap((round) => round.delays);
    return [percentile(delays, 50), percentile(delays, 95)];
  };
  const busy = (rounds: Streamed[]): string => `${median(rounds.map((round) => round.busyPerChunk)).toFixed(1)} ms`;
  const [base, own] = [spread(floor), spread(fusion)];
  streams.push([
    name,
    base.map(formatMs).join(" / "),
    own.map(formatMs).join(" / "),
    `${formatRatio(own[0], base[0])} / ${formatRatio(own[1], base[1])}`,
    [floor, fusion].map(busy).join(" / "),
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

  const alternate = <Sample>(rounds: number, work: (subject: Subject) => Promise<Sample>) =>
    inTurns(rounds, [() => on(floor, work), () => on(fusion, work)]);
  const medians = async (work: (subject: Subject) => Promise<number[]>): Promise<[number, number]> => {
    const [base, own] = await alternate(ROUNDS, work);
    return [median(base.flat()), median(own.flat())];
  };
  /** Each round streams once into the floor, and then once into Fusion for each row. */
  const addStreams = async (rows: [name: string, stream: Stream][]): Promise<void> => {
    const [base, ...own] = await inTurns(ROUNDS, [
      () => on(floor, () => floor.stream(STEADY)),
      ...rows.map(
        ([, stream]) =>
          () =>
            on(fusion, () => fusion.stream(stream)),
      ),
    ]);
    for (const [index, [name]] of rows.entries()) addStream(name, base, own[index] ?? []);
  };

  await both((subject) => subject.stream(WARM_UP));

  if (wanted("fresh")) {
    await fusion.stream({ ...STEADY, count: 50, paired: true });
    await addStreams([
      ["A short chat", STEADY],
      ["Both roles at once", { ...STEADY, paired: true }],
    ]);
    addAction("Enter until the agent has the prompt", ...(await medians((subject) => subject.enterToAgent())), {
      times: NEAR_FLOOR,
    });
  }

  if (wanted("blocks")) {
    const shapes = Object.entries(BLOCKS) as [Stream["shape"], string][];
    await addStreams(
      shapes.flatMap(([shape, name]): [string, Stream][] => [
        [`${name}, 200 KB`, { ...STEADY, shape, before: 2e5 }],
        [`${name}, 2 MB`, { ...STEADY, shape, before: 2e6 }],
      ]),
    );
  }

  if (wanted("long")) {
    const measureLong = async (size: string): Promise<void> => {
      // A reload empties the floor's chat. It also ends both agents, and what streams first after a start is slower.
      await on(floor, () => grow(floor, 20, 100));
      await both((subject) => subject.stream(WARM_UP));
      await addStreams([[size, STEADY]]);
      addAction(`Key to paint, ${size}`, ...(await medians((subject) => subject.keyToPaint())), { times: 1.25 });
      const [floorElements, elements] = await both((subject) => elementCount(subject.view));
      actions.push([`Elements, ${size}`, floorElements, elements, "", `2,000: ${verdict(elements < 2000)}`]);
      addAction(`Hide, then show, ${size}`, ...(await both((subject) => subject.hideThenShow())), { ms: SHOW_MS });
      const [base, own] = await alternate(ROUNDS, (subject) => subject.reload());
      for (const [part, words] of RELOAD_PARTS) {
        const times = [median(base.map(({ whole }) => whole)), median(own.map((each) => each[part]))] as const;
        addAction(`After a reload, ${size}: ${words}`, ...times, { times: NEAR_FLOOR }, { ms: RELOAD_MS });
      }
      const opened = [base, own].map((each) => median(each.map(({ open }) => open))) as [number, number];
      addAction(`After a reload, ${size}: the chat can go on`, ...opened);
      assert.ok(await fusion.continues(), "The chat went on in another session after the reload.");
    };
    await newChat();
    await grow(fusion, 20, 100);
    await measureLong("2,000 entries");
    await grow(fusion, 9, 2000);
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
    const [alone] = await inTurns(ROUNDS, [() => on(floor, () => floor.stream(STEADY))]);
    const heardOutOfSight = await on(fusion, () => streamOutOfSight(editor, fusion, lead, 7));
    await fusion.stream(WARM_UP);
    const [beside, crowded] = await alternate(ROUNDS, (subject) => subject.stream(STEADY));
    const heard = await heardOutOfSight();
    addStream("One of 8 chats that stream", alone, crowded);
    addStream("The same, the floor beside the other 7", beside, crowded);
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
  await browserStarted(editor.page);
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
