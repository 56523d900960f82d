import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Role } from "../../src/fusion/model/roles.ts";
import type { Meter } from "../../test/support/model/respond.ts";
import { type ModelRequest, startModelServer } from "../../test/support/model/server.ts";
import type { AnthropicBody } from "../../test/support/model/wire/anthropic.ts";
import type { Call } from "./bill.ts";
import { PromptCache } from "./cache.ts";
import { Clock } from "./clock.ts";
import { type Arm, MODELS } from "./harness.ts";
import { Player } from "./player.ts";
import { Prefix, readPrompt } from "./prefix.ts";
import { CHECK, checkOut } from "./repository.ts";
import { tokensIn } from "./tokens.ts";
import type { Workload } from "./workloads.ts";

export interface Run {
  calls: Call[];
  polls: number;
  fetches: Record<Role, number>;
}

export const roleOf = ({ model }: ModelRequest): Role => (model === MODELS.sidekick ? "sidekick" : "lead");

/** Plays one workload against one arm, in a fresh copy of the repository and with an empty cache. */
export async function run(arm: Arm, workload: Workload): Promise<Run> {
  const root = checkOut();
  const clock = new Clock(arm.paced);
  const player = new Player(clock, root);
  const cache = new PromptCache();
  const empty = new Prefix();
  const calls: Call[] = [];

  const meter: Meter = (request) => {
    const prompt = readPrompt(empty, request.body as unknown as AnthropicBody);
    const call: Call = { role: roleOf(request), kind: request.kind, seconds: clock.seconds, prompt, outputTokens: 0 };
    calls.push(call);
    const usage = cache.use(prompt, clock.seconds);
    return (output) => {
      call.outputTokens = tokensIn(output);
      return { ...usage, output: call.outputTokens };
    };
  };
  const side = { summary: (request: ModelRequest) => player.summarise(request, workload.compaction) };
  const server = await startModelServer((request) => player.speakers[roleOf(request)].ask(request), { meter, side });

  const harness = await arm.start(server.url, root, CHECK);
  try {
    for (const turn of workload.turns) {
      await player.play(harness, turn);
      // A long chat's requests add up to gigabytes.
      server.requests.length = 0;
    }
    if (server.errors.length > 0) throw server.errors[0];
    checkEdits(root, workload);
  } catch (cause) {
    throw new Error(`"${arm.name}" failed on the ${workload.name}.`, { cause });
  } finally {
    await harness.close();
    await server.close();
  }
  return { calls, polls: player.polls, fetches: player.fetches };
}

/** Every arm must leave the same files behind. */
function checkEdits(root: string, { files }: Workload): void {
  const wrong = [...files].filter(([path, text]) => readFileSync(join(root, path), "utf8") !== text);
  if (wrong.length > 0) throw new Error(`Edits are missing from ${wrong.map(([path]) => path).join(", ")}.`);
}
