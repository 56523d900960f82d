import { resolve } from "node:path";
import type { RunResult } from "../documents/interpreter.ts";
import { StaleWorkflowError } from "../documents/journal.ts";
import { listProblems } from "../documents/problems.ts";
import { type Prepared, prepareRun, readDocument } from "../documents/start.ts";
import type { DocumentCall } from "../fusion/pair/chat.ts";
import { follow } from "./follow.ts";
import { outcomeOf } from "./outcome.ts";
import { print, printJson, warn } from "./output.ts";
import type { Call } from "./verb.ts";

const AFRESH = "To run the workflow from its first step, add --afresh.";

export async function main(call: Call): Promise<boolean> {
  const { operands, flags } = call;
  const mode = flags.has("afresh") ? "afresh" : flags.has("workflow") ? "workflow" : "run";
  return runDocument(call, { document: operands[0] ?? "", mode });
}

export async function runDocument({ flags, signal, host }: Call, wanted: DocumentCall): Promise<boolean> {
  const { run, start } = await prepareCall(host, wanted);
  const unfollow = follow(run, signal);
  if (signal.aborted) await run.stop();
  const { status, text, failures, stale } = await start().finally(unfollow);
  const problems = listProblems(wanted.document, failures);
  if (flags.has("json")) {
    const error = status !== "completed" && { error: problems || "Stopped." };
    printJson({ ...outcomeOf(text, run.feed.state, run.feed.state.handoffs), chat: null, ...error });
  } else print(text);
  if (failures.length > 0) warn(problems);
  if (stale) warn(AFRESH);
  return status === "completed";
}

export async function prepareCall(host: Call["host"], { document, mode }: DocumentCall): Promise<Prepared<RunResult>> {
  const source = await readDocument(document);
  const workflow = mode === "run" ? undefined : { file: resolve(document), afresh: mode === "afresh" };
  return prepareRun(await host(), source, workflow).catch((error: unknown) => {
    throw error instanceof StaleWorkflowError ? new Error(`${error.message}\n${AFRESH}`) : error;
  });
}
