import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Conventions } from "../../src/conventions/conventions.ts";
import { type FileTable, tempDir, writeFiles } from "../../test/support/temp.ts";
import { median, time } from "../support/statistics.ts";
import { formatMs, printTable } from "../support/table.ts";

// `npm run bench -- conventions 1000` measures a tree of that many files.
const PACKAGES = 50;
const RUNS = 9;
const TEXT = "Keep functions short, and name them for what they do.\n".repeat(30);
const ignore = (): void => {};

/** The first reads in a process, which has compiled none of their code yet. */
async function measure(root: string, home: string): Promise<number[]> {
  const { rules } = new Conventions({ roots: [root], stateDir: home, env: { HOME: home } });
  const file = join(root, "packages/p0/src/d0/f0.ts");
  const reads = [() => rules.standing(ignore), () => rules.covering([file], [], ignore)];
  const times: number[] = [];
  for (const read of [...reads, ...reads]) times.push(await time(read));
  return times;
}

function setUp(): FileTable {
  const files: FileTable = {
    "AGENTS.md": `${TEXT}@docs/style.md\n`,
    "docs/style.md": "Tabs.",
    "CLAUDE.md": "@AGENTS.md",
  };
  for (let n = 0; n < PACKAGES; n++) files[`packages/p${n}/AGENTS.md`] = `${TEXT}${n}`;
  for (let n = 0; n < 10; n++) {
    files[`.cursor/rules/r${n}.mdc`] =
      `---\ndescription: Part ${n}\nglobs: **/d${n}/*.ts\nalwaysApply: false\n---\n${TEXT}a${n}`;
    files[`.claude/rules/r${n}.md`] = `---\npaths:\n  - "packages/p${n}/**"\n---\n${TEXT}b${n}`;
    files[`.github/instructions/r${n}.instructions.md`] = `---\napplyTo: "**/f${n}.ts"\n---\n${TEXT}c${n}`;
  }
  return files;
}

function row(label: string, root: string): string[] {
  const args = [import.meta.filename, "--measure", root, tempDir()];
  const runs = Array.from({ length: RUNS }, (): number[] =>
    JSON.parse(execFileSync(process.execPath, args).toString()),
  );
  return [label, ...[0, 1, 2, 3].map((column) => formatMs(median(runs.map((times) => times[column] ?? 0))))];
}

const [first = "100000", root = "", home = ""] = process.argv.slice(2);
if (first === "--measure") console.log(JSON.stringify(await measure(root, home)));
else {
  const count = Number(first);
  const tree = tempDir({ ".git/HEAD": "" });
  for (let n = 0; n < count; n++)
    writeFiles(tree, { [`packages/p${n % PACKAGES}/src/d${Math.floor(n / 1000)}/f${n}.ts`]: "" });
  const rows = [row("No rules", tree)];
  writeFiles(tree, setUp());
  rows.push(row(`30 rules with globs, and ${PACKAGES} packages' own`, tree));
  const header = ["Set-up", "First message", "First file", "A later chat's first message", "A later file"];
  printTable(`Reading rules among ${count.toLocaleString("en")} files`, header, rows);
}
