// Arguments: the number of rounds, and the `cli.js` of other versions to compare.
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { CLI, CliUser } from "../../test/support/cli.ts";
import { call, scriptedSettings, startModelServer } from "../../test/support/model/server.ts";
import { percentile } from "../support/statistics.ts";
import { formatMs, printTable, type Row } from "../support/table.ts";

const [given = "200", ...others] = process.argv.slice(2);
const ROUNDS = Number(given);
/** The first rounds load code, and wait for the snapshot. */
const WARM_UP = 5;

/** The milliseconds from each call of `echo` to the next request. */
async function measure(cli: string): Promise<number[]> {
  const rounds: number[] = [];
  let calledAt: number | undefined;
  const model = await startModelServer(({ receivedAt }) => {
    if (calledAt !== undefined) rounds.push(receivedAt - calledAt);
    calledAt = performance.now();
    return rounds.length < WARM_UP + ROUNDS ? call("bash", { command: `echo ${rounds.length}` }) : "Done.";
  });
  const user = new CliUser({ ...scriptedSettings(model.url), "fusion.enabled": false, "fusion.permissions": "all" });
  const { code, stderr } = await user.spawn(user.commandLine("run", "Go").with(1, resolve(cli))).result;
  await model.close();
  assert.equal(code, 0, stderr);
  return rounds.slice(WARM_UP);
}

const rows: Row[] = [];
for (const cli of [CLI, ...others]) {
  const rounds = await measure(cli);
  rows.push([cli === CLI ? "This build" : cli, ...[50, 95].map((share) => formatMs(percentile(rounds, share)))]);
}
printTable(`A round with a trivial command, unconfined, of ${ROUNDS}`, ["Version", "Median", "95th percentile"], rows);
