import { spawn } from "node:child_process";
import { once } from "node:events";
import { lstatSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { lstat, readdir, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Tools such as Go leave read-only folders, and a dying process may write once more. */
const REMOVE_AT_END_OF_INPUT = 'read -r _; rm -rf "$1" || { chmod -R u+rwx "$1"; sleep 0.2; rm -rf "$1"; }';
const PREFIX = "fusion-";
/** Names the host that still needs a folder for which no shell waits. */
const OWNER = "resting-for";

interface Remover {
  remove(): Promise<unknown>;
  callOff(): Promise<unknown>;
}

function startRemover(dir: string): Remover {
  const shell = spawn("/bin/sh", ["-c", REMOVE_AT_END_OF_INPUT, "fusion-scratch", dir], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const ended = once(shell, "close").catch(() => {});
  shell.stdin.on("error", () => {});
  return {
    remove() {
      shell.stdin.end();
      return ended;
    },
    callOff() {
      shell.kill("SIGKILL");
      return ended;
    },
  };
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Removes the folders of hosts that were killed while their chats were at rest. */
async function sweep(): Promise<void> {
  for (const name of await readdir(tmpdir())) {
    if (!name.startsWith(PREFIX)) continue;
    const dir = join(tmpdir(), name);
    const owner = Number(await readFile(join(dir, OWNER), "utf8").catch(() => 0));
    if (owner > 0 && hasEnded(owner) && (await lstat(dir)).uid === process.getuid?.()) await startRemover(dir).remove();
  }
}

let isSwept = false;

/**
 * A sandbox's private folder, with the `tmp` of its commands in it. A waiting shell removes the folder, so that it also
 * goes when the host is killed.
 */
export class Scratch {
  readonly dir = realpathSync.native(mkdtempSync(join(tmpdir(), PREFIX)));
  #remover: Remover | undefined;

  constructor() {
    if (!isSwept) sweep().catch(() => {});
    isSwept = true;
  }

  /** False if the system has cleared its temporary folder. Anyone could then have made another of this name. */
  get isIntact(): boolean {
    return lstatSync(this.dir, { throwIfNoEntry: false })?.uid === process.getuid?.();
  }

  /** Before each use. */
  wake(): void {
    mkdirSync(join(this.dir, "tmp"), { recursive: true });
    rmSync(join(this.dir, OWNER), { force: true });
    this.#remover ??= startRemover(this.dir);
  }

  /** Keeps the files, and holds no process. */
  async rest(): Promise<void> {
    writeFileSync(join(this.dir, OWNER), String(process.pid));
    const remover = this.#remover;
    this.#remover = undefined;
    await remover?.callOff();
  }

  async remove(): Promise<void> {
    this.#remover ??= startRemover(this.dir);
    await this.#remover.remove();
  }
}
