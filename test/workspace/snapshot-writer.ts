// A host of its own, for tests that need a second one or kill one: ROOT STATE_DIR NAME ROUNDS.
// It keeps every third snapshot, prints it with the text of its file, and releases the others.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Workspace } from "../../src/workspace/workspace.ts";

const [root, stateDir, name, rounds] = process.argv.slice(2);
const workspace = new Workspace({ roots: [root], stateDir });
for (let round = 0; round < Number(rounds); round++) {
  // The text returns, so that a snapshot often needs what a collection is just removing.
  const text = `${name} ${Math.floor(round / 3)}`;
  writeFileSync(join(root, name), text);
  const kept = round % 3 === 2;
  const snapshot = await workspace.filesFor(kept ? name : `${name}-brief`).snapshot();
  if (kept) console.log(JSON.stringify({ snapshot, name, text }));
  else if (round % 2) await workspace.release(`${name}-brief`);
  else void workspace.release(`${name}-brief`);
}
await workspace.close();
