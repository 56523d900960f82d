import type { ChildProcessByStdio } from "node:child_process";
import { basename, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { spawn } from "cross-spawn";
import { endTree } from "./end-tree.ts";
import { bareOf, environmentOf, WINDOWS } from "./environment.ts";
import { JobObject } from "./job-object.ts";
import { onPath } from "./on-path.ts";
import { membersOf, newTreeIdentity, type TreeIdentity } from "./table.ts";
import { type Surroundings, unwatchTree, watchTree } from "./watch.ts";

export interface Program {
  command: string;
  args: string[];
  /** Added to the host's environment. */
  env: Record<string, string>;
  /** It inherits only what Node needs to start, since other processes can read what a process was started with. */
  bare?: boolean;
}

export type Exit =
  | { type: "exited"; code: number | null; signal: NodeJS.Signals | null }
  | { type: "not-started"; error: NodeJS.ErrnoException };

function locate(command: string, env: NodeJS.ProcessEnv, home: string): string {
  if (!WINDOWS || basename(command) !== command) return command;
  return onPath(command, env) ?? join(home, "not-on-the-path", command);
}

/** A child and all that it starts. None of them outlives `end`, or the host, however the host ends. */
export class ProcessTree {
  readonly child: ChildProcessByStdio<Writable | null, Readable, Readable>;
  /** Settles when the first process is gone; the others may still run. */
  readonly exited: Promise<Exit>;
  readonly #identity: TreeIdentity = newTreeIdentity();
  /** On Windows it stands in for the process group, the mark and the reaper. */
  readonly #job: JobObject | undefined;
  #ended: Promise<void> | undefined;

  constructor(program: Program, surroundings: Surroundings, input: "pipe" | "ignore" = "pipe") {
    const inherited = program.bare ? bareOf(surroundings.env) : surroundings.env;
    const env = environmentOf(inherited, { ...program.env, [this.#identity.mark]: "1" });
    const job = WINDOWS ? JobObject.create(surroundings.home) : undefined;
    this.child = spawn(locate(program.command, env, surroundings.home), program.args, {
      cwd: surroundings.cwd,
      env,
      stdio: [input, "pipe", "pipe"],
      detached: !WINDOWS,
      windowsHide: true,
    }) as ProcessTree["child"];
    this.exited = new Promise((resolve) => {
      this.child.on("error", (error) => resolve({ type: "not-started", error }));
      this.child.on("exit", (code, signal) => resolve({ type: "exited", code, signal }));
    });
    // A broken pipe means that the child has gone, and `exited` says why.
    this.child.stdin?.on("error", () => {});
    this.#identity.pid = this.child.pid;
    if (this.child.pid === undefined) this.#ended = Promise.resolve();
    else if (job?.adopt(this.child.pid)) this.#job = job;
    else watchTree(this.#identity, surroundings);
    if (!this.#job) job?.close();
  }

  /** Whether its process group or job object is still there. Far cheaper than listing the tree. */
  get running(): boolean {
    if (this.#job) return !this.#job.isEmpty;
    const { pid } = this.child;
    try {
      return pid !== undefined && process.kill(WINDOWS ? pid : -pid, 0);
    } catch {
      return false;
    }
  }

  /** The ids of its live processes. None, if they cannot be listed. */
  async members(): Promise<number[]> {
    return this.#job?.members() ?? membersOf(this.#identity, [], process.platform).catch(() => []);
  }

  /** `hasWork`: it may have something to save, and gets a moment for that. */
  end(hasWork = true): Promise<void> {
    this.#ended ??= this.#end(hasWork);
    return this.#ended;
  }

  /** For a tree that has ended by itself, whose first process's id may soon be someone else's. */
  forget(): void {
    this.#job?.close();
    this.#identity.pid = undefined;
    void unwatchTree(this.#identity);
  }

  async #end(hasWork: boolean): Promise<void> {
    await (this.#job?.end() ?? endTree(this.#identity, hasWork ? {} : { politeMs: 0 }));
    await unwatchTree(this.#identity);
    this.child.stdin?.destroy();
    // Something out of reach may still hold the pipes open; what was written before the end is read first.
    setTimeout(() => {
      for (const pipe of [this.child.stdout, this.child.stderr]) pipe.destroy();
    }, 500).unref();
  }
}
