import { execFileSync } from "node:child_process";
import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { Workspace } from "../../src/workspace/workspace.ts";
import { cleanEnv } from "../../test/support/process.ts";
import { tempDir } from "../../test/support/temp.ts";
import { bytesIn } from "../../test/workspace/project.ts";
import { idleCpu, median, sample, time } from "../support/statistics.ts";
import { formatBytes, formatMs, formatRatio, printTable } from "../support/table.ts";

const IGNORED = ["node_modules/", "dist/", "coverage/", "*.log", "*.tmp", ".env*", "/build", "**/cache/**", "*.py[co]"];

/** Files of about 1 kB, twenty to a folder, three levels deep. */
export function generateTree(count: number): Record<string, string> {
  const name = (index: number): string =>
    `package${Math.floor(index / 1000)}/src/module${Math.floor(index / 20) % 50}/file${index}.ts`;
  const files = Array.from({ length: count }, (_, index) => [name(index), `export const n = ${index};\n`.repeat(45)]);
  return { ".gitignore": IGNORED.join("\n"), ...Object.fromEntries(files) };
}

async function measureTree(count: number): Promise<Record<string, string>> {
  const files = generateTree(count);
  const [root, stateDir] = [tempDir(files), tempDir()];
  const paths = Object.keys(files).map((name) => join(root, name));
  const env = cleanEnv({ GIT_CONFIG_NOSYSTEM: "1" });
  const git = (...args: string[]): unknown => execFileSync("git", args, { cwd: root, env, stdio: "ignore" });
  // Git rereads files that are as new as its index.
  await setTimeout(1100);
  git("init");
  git("-c", "core.bigFileThreshold=1", "add", ".");
  git("-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0", "commit", "-m", "tree");
  await idleCpu();

  const open = (): Workspace => new Workspace({ roots: [root], stateDir });
  const workspace = open();
  const chat = workspace.filesFor("chat");
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  await setTimeout(5);
  const first = await time(() => chat.snapshot());
  await chat.snapshot();
  await setTimeout(5);
  delay.disable();
  const [content, once] = [Object.values(files).join("").length, bytesIn(stateDir)];
  for (let other = 1; other < 10; other++) await workspace.filesFor(`chat${other}`).snapshot();
  const tenTimes = bytesIn(stateDir);

  await idleCpu();
  const rounds: Record<"git" | "floor" | "same" | "edited", number>[] = [];
  for (let round = 0; round < (count > 10_000 ? 9 : 41); round++) {
    const floor = await time(() => {
      for (const path of paths) lstatSync(path);
    });
    const status = await time(() => git("--no-optional-locks", "status", "--porcelain"));
    const same = await time(() => chat.snapshot());
    for (const path of paths.slice(1, 6)) writeFileSync(path, `${round}`);
    rounds.push({ floor, git: status, same, edited: await time(() => chat.snapshot()) });
  }
  // The look runs beside the command, so it is counted in processor time.
  const lookAtFolders = async (): Promise<number> => {
    const begun = process.cpuUsage();
    workspace.touches.times.noteRemovals();
    await setTimeout(300);
    const { user, system } = process.cpuUsage(begun);
    return (user + system) / 1000;
  };
  const look = median(await sample(5, lookAtFolders));
  await workspace.close();
  const reloaded = open();
  const reload = await time(() => reloaded.filesFor("chat").snapshot());
  await reloaded.close();
  const start = median(await sample(9, () => time(() => git("--version"))));
  rmSync(root, { recursive: true });

  const typical = (key: keyof (typeof rounds)[number]): number => median(rounds.map((round) => round[key]));
  const againstGit = (ms: number): string => `${formatMs(ms)} (${formatRatio(ms, typical("git"))})`;
  return {
    "`git status`": formatMs(typical("git")),
    "Of that, starting git": formatMs(start),
    "Floor: Node's `lstat` of each file": againstGit(typical("floor")),
    "Later snapshot, nothing changed": againstGit(typical("same")),
    "Later snapshot, five files changed": againstGit(typical("edited")),
    "One look for removed files": formatMs(look),
    "First snapshot after a reload": formatMs(reload),
    "First snapshot ever": formatMs(first),
    "Longest pause of the thread during it": formatMs(delay.max / 1e6),
    "Files' content": formatBytes(content),
    "Stored for one chat": formatBytes(once),
    "Added by nine more chats": formatBytes(tenTimes - once),
  };
}

export async function benchSnapshots(sizes: number[]): Promise<void> {
  const columns: Record<string, string>[] = [];
  for (const size of sizes) columns.push(await measureTree(size));
  printTable(
    "Snapshots",
    ["", ...sizes.map((size) => `${size.toLocaleString("en-US")} files`)],
    Object.keys(columns[0] ?? {}).map((row) => [row, ...columns.map((column) => column[row] ?? "")]),
  );
}
