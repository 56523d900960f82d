import { setTimeout as sleep } from "node:timers/promises";
import { GIVE_UP_MS } from "./end-tree.ts";
import { type Handle, type Kernel32, kernel32 } from "./kernel32.ts";

// Numbers and layouts from Windows' headers, for 64-bit programs.
const EXTENDED_LIMITS = { kind: 9, size: 144, flagsAt: 16, killOnClose: 0x2000 };
const ID_LIST = { kind: 3, countAt: 4, idsAt: 8, idSize: 8, most: 8192 };
const PROCESS_ENTRY = { kind: 2, size: 568, pidAt: 8, parentAt: 32, nameAt: 44 };
const TERMINATE_SET_QUOTA_AND_QUERY = 0x1101;

function listProcesses(system: Kernel32): { pid: number; parent: number; name: string }[] {
  const snapshot = system.CreateToolhelp32Snapshot(PROCESS_ENTRY.kind, 0);
  const entry = Buffer.alloc(PROCESS_ENTRY.size);
  entry.writeUInt32LE(entry.length);
  const rows = [];
  for (let more = system.Process32First(snapshot, entry); more; more = system.Process32Next(snapshot, entry)) {
    const [name = ""] = entry.toString("utf16le", PROCESS_ENTRY.nameAt).split("\0", 1);
    rows.push({
      pid: entry.readUInt32LE(PROCESS_ENTRY.pidAt),
      parent: entry.readUInt32LE(PROCESS_ENTRY.parentAt),
      name,
    });
  }
  system.CloseHandle(snapshot);
  return rows;
}

/**
 * Windows' own group of processes. All that a member starts is a member, also after its parent has ended, and Windows
 * ends them all when the host dies.
 */
export class JobObject {
  readonly #system: Kernel32;
  #handle: Handle | undefined;

  /** `undefined` if Windows refuses. `home` is the installed package. */
  static create(home: string): JobObject | undefined {
    const system = kernel32(home);
    const handle = system?.CreateJobObject(null, null);
    if (!system || !handle) return undefined;
    const limits = Buffer.alloc(EXTENDED_LIMITS.size);
    limits.writeUInt32LE(EXTENDED_LIMITS.killOnClose, EXTENDED_LIMITS.flagsAt);
    if (system.SetInformationJobObject(handle, EXTENDED_LIMITS.kind, limits, limits.length))
      return new JobObject(system, handle);
    system.CloseHandle(handle);
    return undefined;
  }

  private constructor(system: Kernel32, handle: Handle) {
    this.#system = system;
    this.#handle = handle;
  }

  /** Takes in a process that has just been started, and what it has started in that moment. False if Windows refuses. */
  adopt(pid: number): boolean {
    const createdAt = this.#assign(pid, 0n);
    if (createdAt === undefined) return false;
    const seen = new Set([pid]);
    for (let known = 0; known < seen.size; ) {
      known = seen.size;
      for (const child of listProcesses(this.#system)) {
        if (seen.has(child.parent) && !seen.has(child.pid) && this.#assign(child.pid, createdAt)) seen.add(child.pid);
      }
    }
    return true;
  }

  get isEmpty(): boolean {
    return this.#ids().length === 0;
  }

  /** Without the hidden console that Windows adds, which outlives the last real member by a moment. */
  members(): number[] {
    const ids = new Set(this.#ids());
    if (ids.size === 0) return [];
    const rows = listProcesses(this.#system);
    return rows.filter(({ pid, name }) => ids.has(pid) && name.toLowerCase() !== "conhost.exe").map(({ pid }) => pid);
  }

  /** Settles when all members are gone. */
  async end(): Promise<void> {
    if (this.#handle) this.#system.TerminateJobObject(this.#handle, 1);
    const deadline = performance.now() + GIVE_UP_MS;
    while (!this.isEmpty && performance.now() < deadline) await sleep(10);
    this.close();
  }

  close(): void {
    if (this.#handle) this.#system.CloseHandle(this.#handle);
    this.#handle = undefined;
  }

  /** Gives its time of creation. Ids are reused, so an older process that names a member as its parent is left out. */
  #assign(pid: number, notBefore: bigint): bigint | undefined {
    const process = this.#system.OpenProcess(TERMINATE_SET_QUOTA_AND_QUERY, 0, pid);
    if (!process) return undefined;
    const [created, unused] = [Buffer.alloc(8), Buffer.alloc(8)];
    this.#system.GetProcessTimes(process, created, unused, unused, unused);
    const createdAt = created.readBigUInt64LE();
    const isIn = createdAt >= notBefore && this.#handle && this.#system.AssignProcessToJobObject(this.#handle, process);
    this.#system.CloseHandle(process);
    return isIn ? createdAt : undefined;
  }

  #ids(): number[] {
    if (!this.#handle) return [];
    const { kind, countAt, idsAt, idSize, most } = ID_LIST;
    const list = Buffer.alloc(idsAt + most * idSize);
    this.#system.QueryInformationJobObject(this.#handle, kind, list, list.length, null);
    return Array.from({ length: list.readUInt32LE(countAt) }, (_, index) => list.readUInt32LE(idsAt + index * idSize));
  }
}
