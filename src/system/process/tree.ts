import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn as spawnPlain } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { basename, delimiter, join } from "node:path";
import { spawn } from "cross-spawn";
import which from "which";
import { endTree } from "./end-tree.ts";
import type { TreeIdentity } from "./table.ts";

export interface Program {
  command: string;
  args: string[];
  /** Added to the host's environment. */
  env: Record<string, string>;
  /** `command` is a line for the system's shell. */
  shell?: boolean;
  /** It inherits only what Node needs to start, since other processes can read what a process was started with. */
  bare?: boolean;
}

/** Where children start, and what they inherit. */
export interface Surroundings {
  /** The installed package. */
  home: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export type Exit =
  | { type: "exited"; code: number | null; signal: NodeJS.Signals | null }
  | { type: "not-started"; error: NodeJS.ErrnoException };

const WINDOWS = process.platform === "win32";
/** The editor's program acts as Node with this set, and so would every other Electron app that inherited it. */
export const AS_NODE = { ELECTRON_RUN_AS_NODE: "1" };

/** Windows spells `Path` as it likes, and a child must not get two of them. */
export function environmentOf(base: NodeJS.ProcessEnv, added: Record<string, string>): NodeJS.ProcessEnv {
  const fold = (name: string): string => (WINDOWS ? name.toUpperCase() : name);
  const replaced = new Set(Object.keys({ ...AS_NODE, ...added }).map(fold));
  return { ...Object.fromEntries(Object.entries(base).filter(([name]) => !replaced.has(fold(name)))), ...added };
}

const NEEDED_BY_NODE =
  /^(PATH|HOME|USERPROFILE|SYSTEMROOT|WINDIR|TMPDIR|TMP|TEMP|TZ|LANG|LC_\w+|(DY)?LD_\w+|NIX_LD\w*|SSL_CERT_\w+|OPENSSL_\w+|NODE_(?!AUTH_)\w+|FUSION_(TREE_\w+|STALL_SECONDS))$/i;

function bareOf(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => NEEDED_BY_NODE.test(name)));
}

/** Windows would look in the workspace first, where a cloned repository may hold a program of the same name. */
function locate({ command, shell }: Program, env: NodeJS.ProcessEnv, home: string): string {
  if (!WINDOWS || shell || basename(command) !== command) return command;
  const path = Object.entries(env).find(([name]) => name.toUpperCase() === "PATH")?.[1] ?? "";
  const folders = path.replaceAll('"', "").split(delimiter).filter(Boolean);
  const candidates = folders.map((folder) => join(folder, command));
  return (
    candidates.find((candidate) => which.sync(candidate, { nothrow: true })) ?? join(home, "not-on-the-path", command)
  );
}

/** Where there is a shell it does the waiting, so that Node starts only if there is something to end. */
function startReaper({ pid, mark, startedAt }: TreeIdentity, { home, env }: Surroundings): ChildProcess {
  const reaper = [join(home, "dist", "reaper.js"), String(pid), mark, String(startedAt)];
  const [command, args] = WINDOWS
    ? [process.execPath, reaper]
    : ["/bin/sh", ["-c", 'read -r _; exec "$@"', "fusion-reaper", process.execPath, ...reaper]];
  return spawnPlain(command, args, {
    cwd: tmpdir(),
    env: environmentOf(bareOf(env), AS_NODE),
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    windowsHide: true,
  });
}

/** A child and all that it starts. None of them outlives `end`, or the host, however the host ends. */
export class ProcessTree {
  readonly child: ChildProcessWithoutNullStreams;
  /** Settles when the first process is gone; the others may still run. */
  readonly exited: Promise<Exit>;
  readonly #watched: { identity: TreeIdentity; reaper: ChildProcess; gone: Promise<unknown> } | undefined;
  #ended: Promise<void> | undefined;

  constructor(program: Program, surroundings: Surroundings) {
    const mark = `FUSION_TREE_${randomBytes(8).toString("hex").toUpperCase()}`;
    const startedAt = Date.now();
    const inherited = program.bare ? bareOf(surroundings.env) : surroundings.env;
    const env = environmentOf(inherited, { ...program.env, [mark]: "1" });
    this.child = spawn(locate(program, env, surroundings.home), program.args, {
      cwd: surroundings.cwd,
      env,
      shell: program.shell ?? false,
      detached: !WINDOWS,
      windowsHide: true,
    });
    this.exited = new Promise((resolve) => {
      this.child.on("error", (error) => resolve({ type: "not-started", error }));
      this.child.on("exit", (code, signal) => resolve({ type: "exited", code, signal }));
    });
    // A broken pipe means that the child has gone, and `exited` says why.
    this.child.stdin.on("error", () => {});
    if (this.child.pid === undefined) return;
    const identity = { pid: this.child.pid, mark, startedAt };
    const reaper = startReaper(identity, surroundings);
    this.#watched = { identity, reaper, gone: once(reaper, "exit").catch(() => {}) };
  }

  /** `hasWork`: it may have something to save, and gets a moment for that. */
  end(hasWork = true): Promise<void> {
    this.#ended ??= this.#end(hasWork);
    return this.#ended;
  }

  async #end(hasWork: boolean): Promise<void> {
    if (!this.#watched) return;
    const { identity, reaper, gone } = this.#watched;
    await endTree(identity, hasWork ? {} : { politeMs: 0 });
    reaper.kill("SIGKILL");
    await gone;
    for (const pipe of [reaper.stdin, this.child.stdin]) pipe?.destroy();
    // Something out of reach may still hold the pipes open; what was written before the end is read first.
    setTimeout(() => {
      for (const pipe of [this.child.stdout, this.child.stderr]) pipe.destroy();
    }, 500).unref();
  }
}
