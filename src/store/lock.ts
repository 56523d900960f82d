import { randomUUID } from "node:crypto";
import { readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { digest } from "../system/digest.ts";
import { stampAfterDeath } from "../system/process/watch.ts";
import { ageOf, codeOf, makePrivateDir, namesIn, PRIVATE_FILE } from "./disk.ts";

export interface Lock {
  /** If it was taken over from a dead process: the time by which all that this had started had ended, if known. */
  readonly quietSince?: number;
  release(): void;
}

export const HEARTBEAT_MS = 10_000;
const SILENCE_MS = 60_000;
const ATTEMPTS = 4;
const UNKNOWN_START = "x";
/** Ends every claim of this process, so that it knows its own on a system that tells no start times. */
const OWN_MARK = randomUUID().slice(0, 8);
const CLAIM = /^(\w+)\.(\d+)\.(\w+)\.[\w-]+$/;

/** `undefined` when a live process, this one included, holds the lock. A dead one's is taken over at once. */
export async function acquireLock(dir: string): Promise<Lock | undefined> {
  for (let attempt = 1; ; attempt++) {
    const lock = tryLock(dir);
    if (lock || attempt === ATTEMPTS) return lock;
    await setTimeout(Math.random() * 40);
  }
}

/**
 * Each contender adds an empty file that names its process, and then looks for others. Two that arrive together may
 * both withdraw, but can never both win, and taking over from the dead removes no file that the living could own.
 */
export function tryLock(dir: string): Lock | undefined {
  const name = newClaim();
  const claim = join(dir, name);
  makePrivateDir(dir);
  writeFileSync(claim, "", { mode: PRIVATE_FILE });
  const heartbeat = setInterval(() => void utimes(claim, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS).unref();
  const stopStamping = stampAfterDeath(claim);
  const release = (): void => {
    clearInterval(heartbeat);
    stopStamping();
    try {
      rmSync(claim, { force: true });
    } catch {
      // A claim that cannot be removed lapses with this process.
    }
  };
  const stamps: number[] = [];
  for (const other of namesIn(dir)) {
    if (other === name) continue;
    if (isLive(dir, other)) return void release();
    stamps.push(Number(orEmpty(() => readFileSync(join(dir, other), "utf8"))));
    rmSync(join(dir, other), { force: true, recursive: true });
  }
  return stamps.length > 0 && stamps.every(Boolean) ? { release, quietSince: Math.max(...stamps) } : { release };
}

/** A name by which others can tell whether this process still runs. */
export function newClaim(): string {
  return [processSpace(), process.pid, startOf(process.pid) ?? UNKNOWN_START, `${randomUUID()}-${OWN_MARK}`].join(".");
}

/** `undefined` if its process id may have been reused, or belongs to another machine. */
export function isRunning(claim: string): boolean | undefined {
  const [, space, pid, start] = CLAIM.exec(claim) ?? [];
  if (!space) return false;
  if (space !== processSpace()) return undefined;
  if (Number(pid) === process.pid && claim.endsWith(`-${OWN_MARK}`)) return true;
  if (start !== UNKNOWN_START) return startOf(Number(pid)) === start;
  return exists(Number(pid)) ? undefined : false;
}

/** For a claim that is the name of a file or folder in `dir`, which its process keeps fresh. */
export function isLive(dir: string, claim: string): boolean {
  return isRunning(claim) ?? ageOf(join(dir, claim)) < SILENCE_MS;
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** Names the machine or container within which a process id means something. */
function processSpace(): string {
  return digest(hostname() + orEmpty(() => readlinkSync("/proc/self/ns/pid"))).slice(0, 12);
}

/** When a running process started, on systems that tell. */
function startOf(pid: number): string | undefined {
  const stat = orEmpty(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return fields[0] === "Z" ? undefined : fields[19];
}

function orEmpty(read: () => string): string {
  // On Windows this would be a folder on the current drive.
  if (process.platform !== "linux") return "";
  try {
    return read();
  } catch {
    return "";
  }
}
