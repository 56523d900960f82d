import { type ModelRequest, startModelServer } from "../../test/support/model/server.ts";
import { type Arm, WAIT } from "../cost/harness.ts";
import { checkOut } from "../cost/repository.ts";
import { roleOf } from "../cost/run.ts";
import { Speaker } from "../cost/speaker.ts";

export interface Gaps {
  /** From the last byte of the lead's call to the arrival of the sidekick's request. */
  dispatch: number[];
  /** From the last byte of the sidekick's message to the arrival of the lead's request that holds it. */
  report: number[];
}

const gap = (from: ModelRequest, to: ModelRequest): number => to.receivedAt - (from.finishedAt ?? Number.NaN);

/** One user message with `count` handoffs, each of which changes a file. The first one, a cold start, is left out. */
export async function timeHandoffs(arm: Arm, count: number): Promise<Gaps> {
  const speakers = { lead: new Speaker(), sidekick: new Speaker() };
  const { lead, sidekick } = speakers;
  const server = await startModelServer((request) => speakers[roleOf(request)].ask(request));
  const harness = await arm.start(server.url, checkOut());
  const gaps: Gaps = { dispatch: [], report: [] };

  async function handOff(number: number, pair: NonNullable<typeof harness.sidekick>): Promise<void> {
    const asked = await lead.request();
    await lead.answer({ calls: [pair.handOff(`Brief ${number}.`, asked)] });
    gaps.dispatch.push(gap(asked, await sidekick.request()));
    await sidekick.answer({ calls: [pair.dialect({ name: "run", command: `echo "// ${number}" >> src/index.ts` })] });
    const last = await sidekick.request();
    await sidekick.answer({ text: `Report ${number}.`, paceMs: 100 });
    while (!(await lead.request()).text.includes(`Report ${number}.`)) await lead.answer(WAIT);
    gaps.report.push(gap(last, await lead.request()));
  }

  try {
    if (!harness.sidekick) throw new Error(`${arm.name} has no sidekick.`);
    const sent = harness.send("Begin.");
    for (let number = 0; number <= count; number++) await handOff(number, harness.sidekick);
    await lead.answer({ text: "Done." });
    await sent;
  } finally {
    await harness.close();
    await server.close();
  }
  return { dispatch: gaps.dispatch.slice(1), report: gaps.report.slice(1) };
}
