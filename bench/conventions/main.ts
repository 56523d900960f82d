import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { converse, TestHost } from "../../test/support/host.ts";
import { call, scriptedConfig, startModelServer, steps } from "../../test/support/model/server.ts";
import { cleanEnv } from "../../test/support/process.ts";
import { tempDir, writeFiles } from "../../test/support/temp.ts";
import { idleCpu, median } from "../support/statistics.ts";
import { formatMs, printTable } from "../support/table.ts";
import { homeFiles, PACKAGES, projectFiles } from "./set-up.ts";

// `npm run bench -- conventions 1000 3` measures trees of that many files, three times each.
const TYPING_MS = 2000;

/** In a new process: the time from Send to the model's first request, and from its first read to the next request. */
async function measure(root: string, HOME: string, isTyped: boolean): Promise<number[]> {
  const read = call("read", { path: "packages/p0/src/d0/f0.ts" });
  const model = await startModelServer(steps({ strong: [read, "Done."] }));
  const test = new TestHost(scriptedConfig(model.url), { roots: [root], env: cleanEnv({ HOME }), attended: false });
  const chat = test.host.newChat();
  if (isTyped) {
    chat.prepare();
    await sleep(TYPING_MS);
    await idleCpu();
  }
  const sentAt = performance.now();
  await converse(chat, "Begin.");
  await Promise.all([test.close(), model.close()]);
  const [first, second] = model.turns().map(({ receivedAt }) => receivedAt);
  if (!first || !second) throw new Error("The model was not called.");
  return [first - sentAt, second - first];
}

function treeOf(count: number): string {
  const tree = tempDir();
  for (let n = 0; n < count; n++)
    writeFiles(tree, { [`packages/p${n % PACKAGES}/src/d${Math.floor(n / 1000)}/f${n}.ts`]: "" });
  for (const args of ["init -q", "add ."]) execFileSync("git", args.split(" "), { cwd: tree, env: cleanEnv() });
  return tree;
}

function compare(count: number, runs: number): void {
  const [bare, full] = [treeOf(count), treeOf(count)];
  writeFiles(full, projectFiles());
  const arms = [
    [bare, tempDir()],
    [full, tempDir(homeFiles())],
  ];
  const timesOf = (...args: string[]): number[] =>
    JSON.parse(execFileSync(process.execPath, [import.meta.filename, "--measure", ...args]).toString());
  // The two take turns, so that a change in the machine's load reaches both.
  const rounds = (mode: string): number[][][] =>
    Array.from({ length: runs }, () => arms.map((arm) => timesOf(...arm, mode)));
  const row = (label: string, samples: number[][][], column: number): string[] => {
    const [without = 0, withAll = 0] = [0, 1].map((arm) => median(samples.map((round) => round[arm]?.[column] ?? 0)));
    return [label, ...[without, withAll, withAll - without].map(formatMs)];
  };
  const [typed, atOnce] = [rounds("typed"), rounds("at-once")];
  printTable(
    `Time to the model's request, among ${count.toLocaleString("en")} files`,
    ["After", "No set-up", "A large set-up", "Added"],
    [
      row("A first message that was typed", typed, 0),
      row("A first message sent at once, as by `fusion run`", atOnce, 0),
      row("The first read of a file", typed, 1),
    ],
  );
}

const [first = "100000", second = "9", home = "", mode] = process.argv.slice(2);
if (first === "--measure") console.log(JSON.stringify(await measure(second, home, mode === "typed")));
else compare(Number(first), Number(second));
