import { resolve } from "node:path";
import { StaleWorkflowError } from "../documents/journal.ts";
import { listProblems } from "../documents/problems.ts";
import { prepareRun, readDocument } from "../documents/start.ts";
import { follow } from "./follow.ts";
import { print, warn } from "./output.ts";
import type { Call } from "./verb.ts";

const AFRESH = "To run the workflow from its first step, add --afresh.";

export async function main({ operands: [path = ""], flags, signal, host }: Call): Promise<boolean> {
  const source = await readDocument(path);
  const afresh = flags.has("afresh");
  const workflow = afresh || flags.has("workflow") ? { file: resolve(path), afresh } : undefined;
  const { run, start } = await prepareRun(await host(), source, workflow).catch((error: unknown) => {
    throw error instanceof StaleWorkflowError ? new Error(`${error.message}\n${AFRESH}`) : error;
  });
  const unfollow = follow(run, signal);
  if (signal.aborted) await run.stop();
  const { status, text, failures, stale } = await start().finally(unfollow);
  print(text);
  if (failures.length > 0) warn(listProblems(path, failures));
  if (stale) warn(AFRESH);
  return status === "completed";
}
