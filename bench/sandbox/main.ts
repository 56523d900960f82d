import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { ripgrepPath } from "../../src/system/search/ripgrep.ts";
import { confined, repository } from "../../test/host/sandbox/confined.ts";
import { cleanEnv, projectRoot } from "../../test/support/process.ts";
import { writeFiles } from "../../test/support/temp.ts";
import { idleCpu, median, percentile, sample, time } from "../support/statistics.ts";
import { formatMs, printTable, type Row } from "../support/table.ts";

const RUNS = 40;
/** It changes a file, so that each run has something to catch up with. */
const COMMAND = "echo line >> notes.txt";

const env = cleanEnv();
const bash = (line: string): Promise<unknown> => promisify(execFile)("bash", ["-c", line], { env });

/** Twenty files to a folder, beside the things that a project has to have protected. */
function project(count: number): string {
  const root = repository({ ".gitignore": ".env\ndata/\nnode_modules/", ".env": "A=1", "data/rows.csv": "1" });
  writeFiles(root, { ".vscode/settings.json": "{}", ".github/workflows/ci.yml": "", "node_modules/a/index.js": "" });
  for (let index = 0; index < count; index++) {
    const folder = `package${Math.floor(index / 1000)}/src/module${Math.floor(index / 20) % 50}`;
    writeFiles(root, { [`${folder}/file${index}.ts`]: "export {};\n" });
  }
  return root;
}

async function measureLibrary(root: string): Promise<number[]> {
  await SandboxManager.initialize({
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { allowWrite: [root], denyRead: [], denyWrite: [".git", ".env", "data"] },
    ripgrep: { command: ripgrepPath(projectRoot) },
  });
  const times = await sample(RUNS, () =>
    time(async () => {
      await bash(await SandboxManager.wrapWithSandbox(COMMAND));
      SandboxManager.cleanupAfterCommand();
    }),
  );
  await SandboxManager.reset();
  return times;
}

async function measure(count: number): Promise<Row> {
  const root = project(count);
  process.chdir(root);
  const { run, close } = await confined(root, { env });
  await idleCpu();
  const first = await time(() => run(COMMAND));
  const ours = await sample(RUNS, () => time(() => run(COMMAND)));
  await close();
  const plain = median(await sample(RUNS, () => time(() => bash(COMMAND))));
  const library = await measureLibrary(root);
  const added = [median(ours), percentile(ours, 95), first, median(library)].map((ms) => formatMs(ms - plain));
  return [count.toLocaleString("en-US"), formatMs(plain), ...added];
}

// `npm run bench -- sandbox 1000` measures only workspaces of the sizes given.
const sizes = process.argv.slice(2).map(Number);
const rows: Row[] = [];
for (const count of sizes.length > 0 ? sizes : [1000, 100_000]) rows.push(await measure(count));
printTable(
  "Time that the sandbox adds to a command",
  ["Files", "Unconfined", "Added, median", "Added, 95th percentile", "Added to the first", "The library alone, median"],
  rows,
);
