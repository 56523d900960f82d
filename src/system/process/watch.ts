import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AS_NODE, bareOf, environmentOf, WINDOWS } from "./environment.ts";
import type { TreeIdentity } from "./table.ts";

/** Where children start, and what they inherit. */
export interface Surroundings {
  /** The installed package. */
  home: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** What the reaper does if the host dies: it ends the trees, and then writes the time into the files. */
export type Orders = [trees: TreeIdentity[], files: string[]];

const WAIT_IN_SHELL = 'while read -r line; do last=$line; done; printf "%s\\n" "$last" | "$@"';

const trees = new Set<TreeIdentity>();
const stampedFiles = new Set<string>();
let reaper: ChildProcess | undefined;

/** Where there is a shell it does the waiting, so that Node starts only if there is something to end. */
function startReaper({ home, env }: Surroundings): ChildProcess {
  const program = join(home, "dist", "reaper.js");
  const [command, args] = WINDOWS
    ? [process.execPath, [program]]
    : ["/bin/sh", ["-c", WAIT_IN_SHELL, "fusion-reaper", process.execPath, program]];
  const child = spawn(command, args, {
    cwd: tmpdir(),
    env: environmentOf(bareOf(env), AS_NODE),
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    windowsHide: true,
  });
  const forget = (): void => {
    if (reaper === child) reaper = undefined;
  };
  child.on("error", forget).on("exit", forget).stdin.on("error", forget);
  return child;
}

function tellReaper(): void {
  reaper?.stdin?.write(`${JSON.stringify([[...trees], [...stampedFiles]] satisfies Orders)}\n`);
}

/** If the host dies, this file gets the time by which all that it had started has ended. Returns how to call that off. */
export function stampAfterDeath(file: string): () => void {
  stampedFiles.add(file);
  tellReaper();
  return () => {
    stampedFiles.delete(file);
    tellReaper();
  };
}

/** Has the tree ended if the host dies, even by `kill -9`. One reaper serves all trees. */
export function watchTree(tree: TreeIdentity, surroundings: Surroundings): void {
  // Windows shows no process the environment of another, so a mark alone finds nothing.
  if (WINDOWS && tree.pid === undefined) return;
  trees.add(tree);
  reaper ??= startReaper(surroundings);
  tellReaper();
}

export async function unwatchTree(tree: TreeIdentity): Promise<void> {
  trees.delete(tree);
  tellReaper();
  const last = trees.size === 0 ? reaper : undefined;
  if (!last) return;
  reaper = undefined;
  last.kill("SIGKILL");
  await once(last, "exit").catch(() => undefined);
  last.stdin?.destroy();
}
