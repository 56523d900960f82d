import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import { ripgrepPath } from "../../src/system/search/ripgrep.ts";
import { CLI } from "../../test/support/cli.ts";
import { call, type ModelRequest, scriptedSettings, startModelServer } from "../../test/support/model/server.ts";
import { cleanEnv, projectRoot } from "../../test/support/process.ts";
import { tempDir, writeFiles } from "../../test/support/temp.ts";
import { idleCpu, median, time } from "../support/statistics.ts";
import { formatMs, formatRatio, printTable, type Row } from "../support/table.ts";

const SIZES = process.argv.slice(2).map(Number).filter(Boolean);
const ROUNDS = 7;
const FILES_A_FOLDER = 25;

const CASES = [
  {
    name: "`grep`, a match in every file",
    tool: "grep",
    pattern: "export const",
    rg: ["-n", "export const"],
    expected: /ts:1:export/,
  },
  {
    name: "`grep`, one match",
    tool: "grep",
    pattern: "value1234_0\\b",
    rg: ["-n", "value1234_0\\b"],
    expected: /file1234\.ts:1:/,
  },
  {
    name: "`grep`, no match",
    tool: "grep",
    pattern: "absent\\w+",
    rg: ["-n", "absent\\w+"],
    expected: /nothing found/,
  },
  {
    name: "`find`, every file",
    tool: "find",
    pattern: "**/*.ts",
    rg: ["--files", "-g", "*.ts"],
    expected: /more than these/,
  },
  {
    name: "`find`, one file",
    tool: "find",
    pattern: "file1234.ts",
    rg: ["--files", "-g", "file1234.ts"],
    expected: /file1234\.ts/,
  },
];

const env = cleanEnv();

function repository(size: number): string {
  const root = tempDir({
    ".gitignore": "dist/\n*.log\n",
    "dist/out.js": "export const built = 1;\n",
    "kept.log": "\n",
  });
  for (let file = 0; file < size; file++) {
    const folder = Math.floor(file / FILES_A_FOLDER);
    const lines = Array.from(
      { length: 30 },
      (_, line) => `${line ? "" : "export "}const value${file}_${line} = compute(${line});\n`,
    );
    writeFiles(root, { [`src/part${folder % 50}/unit${folder}/file${file}.ts`]: lines.join("") });
  }
  // Only the index matters to a search, so the files' content is not stored.
  for (const args of [["init"], ["add", "--intent-to-add", "."], ["add", "--force", "kept.log"]]) {
    execFileSync("git", args, { cwd: root, env, stdio: "ignore" });
  }
  return root;
}

function timeRipgrep(root: string, args: string[]): Promise<number> {
  return time(() => {
    const child = spawn(ripgrepPath(projectRoot), [...args, "."], { cwd: root, env });
    child.stdout.resume();
    return once(child, "close");
  });
}

/** Each round times ripgrep alone, and then the tool: from the model's call to the request that holds its result. */
async function measure(size: number): Promise<Row[]> {
  const root = repository(size);
  const samples = CASES.map((entry) => ({ ...entry, alone: [] as number[], through: [] as number[] }));
  let calls = 0;
  const rounds = samples.flatMap((entry) => Array<typeof entry>(ROUNDS + 1).fill(entry));
  let asked: ModelRequest | undefined;
  const model = await startModelServer(async (request) => {
    // A call that brings something new after each search, since the same search again and again is taken for a loop.
    const between = ++calls % 2 === 0;
    const done = between ? rounds.shift() : undefined;
    if (done && !done.expected.test(request.latest)) throw new Error(`${done.name} gave: ${request.latest}`);
    done?.through.push(request.receivedAt - (asked?.finishedAt ?? Number.NaN));
    if (between) return call("ls", { path: `absent-${calls}` });
    asked = request;
    const [next] = rounds;
    if (!next) return "Done.";
    if (next.alone.length === 0) await idleCpu(1000);
    next.alone.push(await timeRipgrep(root, next.rg));
    return call(next.tool, { pattern: next.pattern });
  });
  try {
    const settings = {
      ...scriptedSettings(model.url, { strong: { contextWindow: 2_000_000 } }),
      "fusion.enabled": false,
    };
    const own = tempDir({ "config.json": JSON.stringify(settings) });
    const args = [CLI, "run", "--config", join(own, "config.json"), "--state", own, "Search."];
    await promisify(execFile)(process.execPath, args, { cwd: root, env });
  } finally {
    await model.close();
  }
  return samples.map(({ name, alone, through }) => {
    const [rg, tool] = [median(alone.slice(1)), median(through.slice(1))];
    const target = `${formatMs(1.5 * rg + 20)}: ${tool <= 1.5 * rg + 20 ? "met" : "**missed**"}`;
    return [
      size.toLocaleString("en-US"),
      name,
      formatMs(rg),
      formatMs(tool),
      formatRatio(tool, rg),
      target,
      formatMs(through[0] ?? 0),
    ];
  });
}

const rows: Row[] = [];
for (const size of SIZES.length > 0 ? SIZES : [3000, 100_000]) rows.push(...(await measure(size)));
printTable(
  `Search: median of ${ROUNDS}`,
  ["Files", "Search", "`rg`", "Fusion", "Against `rg`", "Target, 1.5 × + 20 ms", "First call"],
  rows,
);
