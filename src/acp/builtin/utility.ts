import { text } from "node:stream/consumers";
import type { Utilities } from "../../builtin/protocol.ts";
import { ProcessTree, type Program } from "../../system/process/tree.ts";
import type { Workbench } from "../workbench.ts";

/** A local server may take minutes to load a model, and then to answer. */
const EXAMINE_MS = 480_000;

/** Runs the built-in agent's program for one answer. */
export async function askBuiltin<Mode extends keyof Utilities>(
  builtin: Program,
  mode: Mode,
  input: Utilities[Mode]["input"],
  workbench: Workbench,
  signal: AbortSignal,
): Promise<Utilities[Mode]["output"]> {
  signal.throwIfAborted();
  const tree = new ProcessTree({ ...builtin, args: [...builtin.args, mode], bare: false }, workbench);
  const end = (): void => void tree.end();
  const timer = setTimeout(end, mode === "--examine" ? EXAMINE_MS : workbench.deadlines.startMs);
  signal.addEventListener("abort", end);
  try {
    const { stdin, stdout, stderr } = tree.child;
    stdin?.end(JSON.stringify(input));
    const [output, errors, exit] = await Promise.all([text(stdout), text(stderr), tree.exited]);
    if (exit.type === "exited" && exit.code === 0) return JSON.parse(output);
    const cause = exit.type === "not-started" ? exit.error.message : errors.trim() || "it was ended";
    throw new Error(
      `The built-in agent could not ${mode === "--examine" ? "examine the model" : "list its models"}: ${cause}`,
    );
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
    await tree.end();
  }
}
