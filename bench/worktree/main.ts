import { rmSync } from "node:fs";
import { join } from "node:path";
import { TestHost } from "../../test/support/host.ts";
import { tempDir, writeFiles } from "../../test/support/temp.ts";
import { git } from "../../test/workspace/project.ts";
import { generateTree } from "../storage/snapshots.ts";
import { idleCpu, median, time } from "../support/statistics.ts";
import { formatMs, formatRatio, printTable } from "../support/table.ts";

type Round = Record<"git" | "cold" | "made" | "ready" | "apply", number>;

/** The second figure is the time until an agent may write: the first turn's snapshot is taken too. */
async function makeOne({ host }: TestHost): Promise<{ id: string; made: number; ready: number }> {
  await idleCpu();
  const start = performance.now();
  const { id } = await host.newWorktreeChat();
  const made = performance.now() - start;
  await host.siteOf(id).workspace.filesFor(id).snapshot();
  return { id, made, ready: performance.now() - start };
}

async function measureRound(root: string, names: string[], round: number): Promise<Round> {
  const plain = join(tempDir(), "plain");
  await idleCpu();
  const byGit = await time(() => git(root, "worktree", "add", "--quiet", "--detach", plain));
  const test = new TestHost({}, { roots: [root] });
  const [first, second] = [await makeOne(test), await makeOne(test)];
  const edits = Object.fromEntries(names.slice(1, 6).map((name) => [name, `${round}\n`]));
  writeFiles(test.host.siteOf(second.id).options.roots[0], edits);
  await idleCpu();
  const apply = await time(() => test.host.worktrees.apply(second.id));
  for (const { id } of [first, second]) await test.host.deleteChat(id);
  await test.close();
  git(root, "worktree", "remove", "--force", plain);
  rmSync(test.stateDir, { recursive: true });
  return { git: byGit, cold: first.ready, made: second.made, ready: second.ready, apply };
}

async function measureTree(count: number): Promise<Record<string, string>> {
  const files = generateTree(count);
  const root = tempDir(files);
  git(root, "init", "--quiet");
  git(root, "-c", "core.bigFileThreshold=1", "add", ".");
  git(root, "-c", "gc.auto=0", "commit", "--quiet", "-m", "tree");
  const rounds: Round[] = [];
  for (let round = 0; round < (count > 10_000 ? 3 : 7); round++)
    rounds.push(await measureRound(root, Object.keys(files), round));
  rmSync(root, { recursive: true });
  const typical = (key: keyof Round): number => median(rounds.map((round) => round[key]));
  const againstGit = (key: keyof Round): string =>
    `${formatMs(typical(key))} (${formatRatio(typical(key), typical("git"))})`;
  return {
    "`git worktree add`": formatMs(typical("git")),
    "The chat takes a message": againstGit("made"),
    "An agent may write": againstGit("ready"),
    "The same, with nothing of this folder stored yet": againstGit("cold"),
    "Apply five files": formatMs(typical("apply")),
  };
}

// `npm run bench -- worktree 1000` measures only trees of the sizes given.
const given = process.argv.slice(2).map(Number);
const sizes = given.length > 0 ? given : [100, 10_000, 100_000];
const columns: Record<string, string>[] = [];
for (const size of sizes) columns.push(await measureTree(size));
printTable(
  "A new worktree",
  ["", ...sizes.map((size) => `${size.toLocaleString("en-US")} files`)],
  Object.keys(columns[0] ?? {}).map((row) => [row, ...columns.map((column) => column[row] ?? "")]),
);
