// Times hunks in real VS Code, against the same text with no review: npm run bench -- hunks [--runs N]
import { parseArgs } from "node:util";
import { scriptedAgent } from "../../test/support/agent/index.ts";
import { pairOf } from "../../test/support/cli.ts";
import { startEditor } from "../../test/support/editor/index.ts";
import { idleCpu, median, percentile, sample } from "../support/statistics.ts";
import { formatMs, formatRatio, printTable, type Row } from "../support/table.ts";
import { type Drawn, watchDrawing, watchKeys } from "./watch.ts";

const RUNS = Number(parseArgs({ options: { runs: { type: "string", default: "5" } } }).values.runs);
const SIZES = [200, 10_000];
const LINES_FOR_A_HUNK = 50;
const TYPED = "the quick brown fox jumps over the lazy dog\n";

/** With `isEdited`, a hunk every fifty lines: a changed word, a rewritten passage and an insertion in turn. */
function textOf(size: number, isEdited: boolean): string {
  const lineAt = (at: number): string => {
    const line = `value ${at} = compute(${at % 97}, "some words to fill the line");\n`;
    const [kind, row] = [Math.floor(at / LINES_FOR_A_HUNK) % 3, at % LINES_FOR_A_HUNK];
    if (!isEdited || row < 5 || row > (kind === 1 ? 8 : 5)) return line;
    return [line.replace("compute", "EDITED"), `EDITED ${at}\n`, `${line}EDITED ${at}\n`][kind] as string;
  };
  return Array.from({ length: size }, (_, at) => lineAt(at)).join("");
}

const namesOf = (kind: string, size: number): string[] =>
  Array.from({ length: RUNS }, (_, run) => `${kind}-${size}-${run}.txt`);
const files = Object.fromEntries(
  SIZES.flatMap((size) => [
    [`floor-${size}.txt`, textOf(size, true)],
    ...[...namesOf("open", size), ...namesOf("closed", size)].map((name) => [name, textOf(size, false)]),
  ]),
);
const agent = scriptedAgent({
  turns: async (turn) => {
    const [, name = "", source = ""] = /copy (\S+) from (\S+)/.exec(turn.text) ?? [];
    await turn.write(name, require("node:fs").readFileSync(`${turn.session.cwd}/${source}`, "utf8"));
    return `Wrote ${name}`;
  },
});
const settings = { "fusion.permissions": "all", "editor.quickSuggestions": { other: "off" } };
const editor = await startEditor({ files, settings: { ...pairOf(agent, scriptedAgent({})), ...settings } });
const { page } = editor;

async function write(name: string, size: number): Promise<void> {
  const view = await editor.send(`copy ${name} from floor-${size}.txt`);
  await editor.see(`Wrote ${name}`);
  await view.locator('[role="log"]:not([aria-busy="true"])').waitFor();
}

async function timeDrawing(
  label: string,
  names: string[],
  steps: (name: string) => [prepare: () => Promise<void>, show: () => Promise<void>],
): Promise<Row> {
  const runs: Drawn[] = [];
  for (const name of names) {
    const [prepare, show] = steps(name);
    await editor.command("View: Close All Editors");
    await prepare();
    await idleCpu();
    const watching = await page.evaluateHandle(`[(${watchDrawing})()]`);
    await show();
    runs.push(await watching.evaluate((result) => (result as Promise<Drawn>[])[0] as Promise<Drawn>));
  }
  return [
    label,
    ...(["marks", "removed", "buttons"] as const).map((part) => formatMs(median(runs.map((run) => run[part])))),
  ];
}

async function timeTyping(name: string): Promise<number[]> {
  await editor.openFile(name);
  await idleCpu();
  const times = await page.evaluateHandle(`(${watchKeys})()`);
  // Some pauses are long enough for the hunks to be worked out again.
  await sample(TYPED.length, async (at) => {
    await page.keyboard.type(TYPED[at] as string);
    await page.waitForTimeout(at % 8 === 7 ? 220 : 60);
    return 0;
  });
  await editor.command("File: Revert File");
  return times.evaluate((list) => list as number[]);
}

try {
  await editor.openChat();
  const drawing: Row[] = [];
  const typing: Row[] = [];
  for (const size of SIZES) {
    const file = `${size.toLocaleString("en")} lines, ${size / LINES_FOR_A_HUNK} hunks`;
    const [open, change] = [(name: string) => () => editor.openFile(name), (name: string) => () => write(name, size)];
    drawing.push(
      await timeDrawing(`${file}: written while open`, namesOf("open", size), (name) => [open(name), change(name)]),
    );
    drawing.push(
      await timeDrawing(`${file}: opened afterwards`, namesOf("closed", size), (name) => [change(name), open(name)]),
    );
    const [reviewed, floor]: [number[], number[]] = [[], []];
    for (const name of namesOf("closed", size)) {
      floor.push(...(await timeTyping(`floor-${size}.txt`)));
      reviewed.push(...(await timeTyping(name)));
    }
    for (const share of [50, 95]) {
      const [ours, theirs] = [percentile(reviewed, share), percentile(floor, share)];
      typing.push([`${file}, p${share}`, formatMs(ours), formatMs(theirs), formatRatio(ours, theirs)]);
    }
  }
  printTable("After the editor has drawn the new text", ["File", "Marks", "Removed text", "Buttons"], drawing);
  printTable("Key to paint", ["File", "With hunks", "With no review", "Ratio"], typing);
} finally {
  await editor.close();
}
