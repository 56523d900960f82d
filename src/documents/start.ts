import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Host } from "../host/contract.ts";
import { causeOf, isMissing } from "../store/disk.ts";
import { castOf, refusalOf } from "./cast.ts";
import { check } from "./check.ts";
import { assertUnedited, Interpreter, type RunResult } from "./interpreter.ts";
import { WorkflowJournal } from "./journal.ts";
import { MAX_DOCUMENT_BYTES, parse, TOO_LARGE } from "./parse.ts";
import { draftPlan } from "./plan.ts";
import { DocumentError, errorsAmong, listProblems } from "./problems.ts";
import { Run } from "./run.ts";

export interface Source {
  /** How messages name it. */
  name: string;
  text: string;
}

/** `file` is the document's absolute path, by which its journal is found. */
export interface Workflow {
  file: string;
  afresh: boolean;
}

/** Show `run`, then call `start` once. */
export interface Prepared<Result> {
  run: Run;
  start(): Promise<Result>;
}

export async function readDocument(path: string): Promise<Source> {
  const bytes = await buffer(createReadStream(path, { end: MAX_DOCUMENT_BYTES })).catch((error: unknown) => {
    throw new Error(isMissing(error) ? `There is no file ${path}.` : `${path} cannot be read: ${causeOf(error)}.`);
  });
  if (bytes.length > MAX_DOCUMENT_BYTES) throw new Error(`${path} is too large. ${TOO_LARGE}`);
  try {
    return { name: path, text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch {
    throw new Error(`${path} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** Rejects a document that cannot run: with a `DocumentError` before any store is read, or over its journal. */
export async function prepareRun(
  host: Host,
  { name, text }: Source,
  workflow?: Workflow,
): Promise<Prepared<RunResult>> {
  const document = parse(text);
  const problems = check(host, document, { workflow: workflow !== undefined });
  const errors = errorsAmong(problems);
  if (errors.length > 0) throw new DocumentError(name, errors);

  const journal =
    workflow &&
    (await WorkflowJournal.open(host.options.stateDir, host.workspace.name(workflow.file), workflow.afresh));
  const run = new Run(host, basename(name));
  try {
    if (journal) assertUnedited(name, document, journal);
    const interpreter = new Interpreter(run, document, journal);
    const work = (): Promise<RunResult> => {
      if (problems.length > 0) run.notify("warning", listProblems(name, problems));
      return interpreter.run();
    };
    return { run, start: () => run.perform(work, journal) };
  } catch (error) {
    journal?.close();
    throw error;
  }
}

/** The result is a checked document, or `undefined` after a stop. Throws at once for an agent that may not plan. */
export function preparePlan(host: Host): { run: Run; start(request: string): Promise<string | undefined> } {
  const cast = castOf(host, undefined);
  const refusal = refusalOf(host, cast.members, "plan");
  if (refusal) throw new Error(refusal);
  const run = new Run(host, "Plan");
  const draft = async (request: string): Promise<string | undefined> => {
    const { text, failure } = await draftPlan(run, cast, request, { heading: `Drafting a plan · ${cast.name}` });
    if (run.signal.aborted) return undefined;
    if (failure) throw new Error(failure);
    return `${text}\n`;
  };
  return { run, start: (request) => run.perform(() => draft(request)) };
}
