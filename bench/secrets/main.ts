import { linkSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../src/system/digest.ts";
import { Roots } from "../../src/workspace/roots.ts";
import { WorkspaceSecrets } from "../../src/workspace/secrets/secrets.ts";
import { tempDir } from "../../test/support/temp.ts";
import { median, sample, time } from "../support/statistics.ts";
import { formatMs, printTable } from "../support/table.ts";

const FILES = Number(process.argv[2] ?? 100_000);
const PER_FOLDER = 20;

const root = tempDir({ ".cursorignore": "*.csv\n" });
for (let folder = 0; folder < FILES / PER_FOLDER; folder++) {
  const dir = join(root, `package${folder % 50}`, `folder${folder}`);
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "0.ts"), "");
  for (let file = 1; file < PER_FOLDER; file++) linkSync(join(dir, "0.ts"), join(dir, `${file}.ts`));
  const values = Array.from({ length: 10 }, (_, key) => `KEY_${key}=${digest(`${folder} ${key}`)}\n`);
  if (folder < 20) writeFileSync(join(dir, ".env"), values.join(""));
}

const secrets = new WorkspaceSecrets(new Roots([root]), []);
const output = "  - passes a test with a name of the usual length (12ms)\n".repeat(20_000);
const usual = async (work: () => unknown): Promise<string> => formatMs(median(await sample(21, () => time(work))));
printTable(
  `Secrets in ${FILES.toLocaleString("en-US")} files, with 200 values`,
  ["Step", "Time"],
  [
    ["Before the first message", formatMs(await time(() => secrets.mask("Hello")))],
    ["The one search, while the model thinks", formatMs(await time(() => secrets.ready()))],
    ["After each command", await usual(() => secrets.refresh())],
    ["Judging a path", await usual(() => secrets.holds("package1/folder1/0.ts"))],
    ["Masking 1 MB", await usual(() => secrets.mask(output))],
  ],
);
await secrets.close();
