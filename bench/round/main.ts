// Only the editor's own interface is used, so FUSION_VSIX can name the package of any version.
import assert from "node:assert/strict";
import { once } from "node:events";
import { startEditor } from "../../test/support/editor/index.ts";
import { call, type Reply, scriptedSettings, startModelServer } from "../../test/support/model/server.ts";
import { readFiles } from "../../test/support/temp.ts";
import { idleCpu, percentile } from "../support/statistics.ts";
import { formatMs, printTable, type Row } from "../support/table.ts";

const ROUNDS = Number(process.argv[2] ?? 40);
/** The first rounds load code, and the first edit waits for the snapshot. */
const WARM_UP = 5;
const SOURCE = Array.from({ length: 100 }, (_, line) => `export const value${line} = ${line};\n`).join("");
const PATHS = Array.from({ length: WARM_UP + ROUNDS }, (_, index) => `src/file${index}.txt`);

const TOOLS: Record<string, (path: string) => Reply> = {
  read: (path) => call("read", { path }),
  edit: (path) => call("edit", { path, edits: [{ oldText: "value50 = 50", newText: "value50 = -1" }] }),
};

const model = await startModelServer(() => "Unexpected.");
const editor = await startEditor({
  files: Object.fromEntries(PATHS.map((path) => [path, SOURCE])),
  settings: { ...scriptedSettings(model.url), "fusion.enabled": false },
});

/** Has the lead call the tool once on each file, and gives the milliseconds from each call to the next request. */
async function measure(name: string, callOn: (path: string) => Reply): Promise<number[]> {
  const rounds: number[] = [];
  const results: string[] = [];
  const ended = Promise.withResolvers<void>();
  let calledAt: number | undefined;
  model.use(({ receivedAt, latest }) => {
    if (calledAt !== undefined) {
      rounds.push(receivedAt - calledAt);
      results.push(latest);
    }
    const path = PATHS[rounds.length];
    if (!path) ended.resolve();
    calledAt = performance.now();
    return path ? callOn(path) : `Done with ${name}.`;
  });
  await editor.newChat();
  await idleCpu();
  await editor.send(`Use ${name} on each file.`);
  // Looking at the page while the rounds run would take the processor from them.
  await Promise.race([ended.promise, once(AbortSignal.timeout(120_000), "abort")]);
  await editor.see(`Done with ${name}.`);
  if (name === "read") for (const result of results) assert.match(result, /value99/);
  return rounds.slice(WARM_UP);
}

try {
  const rows: Row[] = [];
  for (const [name, callOn] of Object.entries(TOOLS)) {
    const rounds = await measure(name, callOn);
    rows.push([name, ...[50, 95].map((share) => formatMs(percentile(rounds, share)))]);
  }
  const files = readFiles(editor.folder);
  for (const path of PATHS) assert.match(files[path] ?? "", /value50 = -1/, path);
  printTable(`A tool round in the editor, of ${ROUNDS}`, ["Tool", "Median", "95th percentile"], rows);
} finally {
  await editor.close();
  await model.close();
}
