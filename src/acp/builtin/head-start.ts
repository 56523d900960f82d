import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { AS_NODE, WINDOWS } from "../../system/process/environment.ts";
import { commandShell } from "../../system/process/shell.ts";
import { ProcessTree, type Program } from "../../system/process/tree.ts";
import type { Surroundings } from "../../system/process/watch.ts";

/** Saves memory. An unknown flag stops Node, so only one that this very Node lists is given. */
const SMALL_HEAP = ["--max-semi-space-size=1"].filter((flag) => process.allowedNodeEnvironmentFlags.has(flag));

/** `home` is the installed package. */
export function builtinProgram(home: string): Program {
  return {
    command: process.execPath,
    args: [...SMALL_HEAP, join(home, "dist", "builtin", "main.js")],
    env: { ...AS_NODE, ...(WINDOWS && { FUSION_SHELL: commandShell().name }) },
    bare: true,
  };
}

/** The built-in agent's process, started before its host has loaded so that the two load side by side. */
export class HeadStart {
  readonly #program: Program;
  #tree: ProcessTree | undefined;

  constructor(surroundings: Surroundings) {
    this.#program = builtinProgram(surroundings.home);
    this.#tree = new ProcessTree(this.#program, surroundings);
  }

  /** Hands the process over, once. One that has already ended is not, since its last words are lost. */
  take(program: Program): ProcessTree | undefined {
    const tree = this.#tree;
    const alive = tree?.child.exitCode === null && tree.child.signalCode === null;
    if (!alive || !isDeepStrictEqual(program, this.#program)) return undefined;
    this.#tree = undefined;
    return tree;
  }

  /** Ends the process if nobody took it. */
  async end(): Promise<void> {
    await this.#tree?.end(false);
  }
}
