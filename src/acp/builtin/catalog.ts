import { text } from "node:stream/consumers";
import type { Catalog, ModelAccess } from "../../builtin/protocol.ts";
import type { Rates } from "../../fusion/model/usage.ts";
import { ProcessTree, type Program } from "../../system/process/tree.ts";
import type { Workbench } from "../workbench.ts";

/** Resellers list the same models at prices of their own. */
const MAKERS = ["anthropic", "openai", "google"];

export async function readCatalog(
  builtin: Program,
  access: ModelAccess,
  workbench: Workbench,
  signal: AbortSignal,
): Promise<Catalog> {
  signal.throwIfAborted();
  const tree = new ProcessTree({ ...builtin, args: [...builtin.args, "--catalog"], bare: false }, workbench);
  const end = (): void => void tree.end();
  const timer = setTimeout(end, workbench.deadlines.startMs);
  signal.addEventListener("abort", end);
  try {
    const { stdin, stdout, stderr } = tree.child;
    stdin.end(JSON.stringify(access));
    const [output, errors, exit] = await Promise.all([text(stdout), text(stderr), tree.exited]);
    if (exit.type === "exited" && exit.code === 0) return JSON.parse(output);
    const cause = exit.type === "not-started" ? exit.error.message : errors.trim() || "it was ended";
    throw new Error(`The built-in agent could not list its models: ${cause}`);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
    await tree.end();
  }
}

/** For a model as an outside agent names it: by its provider if that is given, else by the user's own, else by its maker. */
export function ratesOf(name: string, { providers }: Catalog, usersProviders: string[]): Rates | undefined {
  const rateIn = (provider: string, id: string): Rates | undefined =>
    providers.find((candidate) => candidate.id === provider)?.models.find((candidate) => candidate.id === id)?.rates;
  const [, provider = "", id = name] = /^(.*?)\/(.*)$/.exec(name) ?? [];
  const found = [provider, ...usersProviders, ...MAKERS].map(
    (candidate) => rateIn(candidate, id) ?? rateIn(candidate, name),
  );
  return found.find(Boolean);
}
