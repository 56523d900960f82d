import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { tempDir } from "./temp.ts";
import { waitFor } from "./wait.ts";

/** The checkout: the folder that holds `dist/` and `resources/`. */
export const projectRoot = join(import.meta.dirname, "..", "..");

const NEEDED_BY_THE_SYSTEM = ["SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "ProgramFiles", "TEMP", "TMP"];
/** Set by scripts/wine.ts. */
const NEEDED_UNDER_WINE = process.env.FUSION_WINE ? ["NODE_OPTIONS", "NODE_PATH"] : [];

/** A fresh home, this Node first on the PATH, and none of the user's keys, proxies or settings. */
export function cleanEnv(extra: Record<string, string> = {}): Record<string, string> {
  const home = extra.HOME ?? tempDir();
  const inherited = [...NEEDED_BY_THE_SYSTEM, ...NEEDED_UNDER_WINE].flatMap((name) =>
    process.env[name] ? [[name, process.env[name]]] : [],
  );
  return {
    ...Object.fromEntries(inherited),
    ...(process.platform === "win32" && { USERPROFILE: home, APPDATA: home, LOCALAPPDATA: home }),
    HOME: home,
    PATH: pathWith(),
    LANG: "C.UTF-8",
    DO_NOT_TRACK: "1",
    NO_UPDATE_NOTIFIER: "1",
    npm_config_update_notifier: "false",
    // Whatever listens on the usual ports of local model servers is not the test's.
    FUSION_LOCAL_PORTS: "none",
    ...extra,
  };
}

/** A PATH that looks in `dirs` first, then beside this Node. */
export function pathWith(...dirs: string[]): string {
  return [...dirs, dirname(process.execPath), process.env.PATH].join(delimiter);
}

/** A PATH on which bubblewrap is refused, as it is on Ubuntu 24.04. */
export function pathWithoutSandbox(): string {
  const dir = tempDir({ bwrap: "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1" });
  chmodSync(join(dir, "bwrap"), 0o755);
  return pathWith(dir);
}

export interface ProcessInfo {
  pid: number;
  parent: number;
  commandLine: string;
  /** Larger for a process that started later. */
  startOrder: number;
}

/** Every live process; zombies are left out. */
export function listProcesses(): ProcessInfo[] {
  if (process.platform === "linux") return readdirSync("/proc").flatMap(readLinuxProcess);
  const query = 'Get-CimInstance Win32_Process | % { "$($_.ProcessId) $($_.ParentProcessId) R $($_.CommandLine)" }';
  const table =
    process.platform === "win32"
      ? execFileSync("powershell", ["-NoProfile", "-Command", query], { encoding: "utf8" })
      : execFileSync("ps", ["-axww", "-o", "pid=,ppid=,stat=,command="], { encoding: "utf8" });
  return [...table.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)].map(([, pid, parent, commandLine = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    commandLine,
    startOrder: Number(pid),
  }));
}

function readLinuxProcess(name: string): ProcessInfo[] {
  if (!/^\d+$/.test(name)) return [];
  try {
    const stat = readFileSync(`/proc/${name}/stat`, "utf8");
    const [state, parent, ...rest] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const commandLine = readFileSync(`/proc/${name}/cmdline`, "utf8").replaceAll("\0", " ").trim();
    return state === "Z"
      ? []
      : [{ pid: Number(name), parent: Number(parent), commandLine, startOrder: Number(rest[17]) }];
  } catch {
    return [];
  }
}

/** The descendants of `pid`, without itself. Take this while it lives: orphans get another parent. */
export function processTree(pid: number): ProcessInfo[] {
  const all = listProcesses();
  const below = (parent: number): ProcessInfo[] =>
    all.filter((info) => info.parent === parent).flatMap((child) => [child, ...below(child.pid)]);
  return below(pid);
}

export function isAlive(pid: number): boolean {
  if (process.platform === "linux") return readLinuxProcess(String(pid)).length > 0;
  if (process.platform !== "win32") return listProcesses().some((info) => info.pid === pid);
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Waits until all of these have ended. On a time-out it ends the survivors and fails, naming them. */
export async function waitForExit(processes: (number | { pid: number })[], timeoutMs = 20_000): Promise<void> {
  const pids = processes.map((entry) => (typeof entry === "number" ? entry : entry.pid));
  await waitFor(() => !pids.some(isAlive), "processes to end", timeoutMs).catch(() => {
    const left = listProcesses().filter(({ pid }) => pids.includes(pid));
    for (const { pid } of left) process.kill(pid, "SIGKILL");
    throw new Error(`Still running:\n${left.map(({ pid, commandLine }) => `${pid} ${commandLine}`).join("\n")}`);
  });
}
