import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";

/** What tells the processes of one tree from all others. */
export interface TreeIdentity {
  /** Its first process. Without one, the tree is whatever carries the mark. */
  pid?: number;
  /** The name of an environment variable that only this tree has. */
  mark: string;
  /** Milliseconds since 1970, taken just before the start. */
  startedAt: number;
}

interface Row {
  pid: number;
  parent: number;
  /** It is known to belong, whoever its parent is now. */
  belongs: boolean;
}

export async function outputOf(command: string, args: string[]): Promise<string> {
  // Windows looks for a program in the current folder first, so that must not be the workspace.
  const cwd = dirname(process.execPath);
  const { stdout } = await promisify(execFile)(command, args, { cwd, maxBuffer: 2 ** 28, windowsHide: true });
  return stdout;
}

function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

function linuxRows({ pid: root, mark }: TreeIdentity): Row[] {
  return readdirSync("/proc").flatMap((pid) => {
    const stat = /^\d+$/.test(pid) ? readProc(pid, "stat") : "";
    const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (!state || state === "Z") return [];
    const belongs = Number(session) === root || readProc(pid, "environ").includes(`${mark}=`);
    return [{ pid: Number(pid), parent: Number(parent), belongs }];
  });
}

async function bsdRows({ pid: root, mark }: TreeIdentity): Promise<Row[]> {
  const table = await outputOf("ps", ["-axEww", "-o", "pid=,ppid=,pgid=,stat=,command="]);
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s].*$/gm)].map(([line, pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    belongs: Number(group) === root || line.includes(`${mark}=`),
  }));
}

const WINDOWS_QUERY =
  "Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object " +
  "{ '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds() }";

/**
 * For a tree without a job object. Windows remembers a dead parent's id and reuses ids quickly, so a process older than
 * the tree is never in it.
 */
async function windowsRows({ pid: root, startedAt }: TreeIdentity): Promise<Row[]> {
  if (root === undefined) return [];
  const clockTickMs = 20;
  const table = await outputOf("powershell.exe", ["-NoProfile", "-NonInteractive", "-Command", WINDOWS_QUERY]);
  return [...table.matchAll(/^(\d+) (\d+) (\d+)/gm)]
    .filter(([, , , createdAt]) => Number(createdAt) >= startedAt - clockTickMs)
    .map(([, pid, parent]) => ({
      pid: Number(pid),
      parent: Number(parent),
      belongs: Number(pid) === root || Number(parent) === root,
    }));
}

/** The tree's live processes, with those that have left its group or lost their parent, and all below `known`. */
export async function membersOf(tree: TreeIdentity, known: number[], platform: NodeJS.Platform): Promise<number[]> {
  const rows = await (platform === "linux" ? linuxRows : platform === "win32" ? windowsRows : bsdRows)(tree);
  const children = Map.groupBy(rows, ({ parent }) => parent);
  const members = new Set(rows.filter(({ pid, belongs }) => belongs || known.includes(pid)).map(({ pid }) => pid));
  for (const member of members) for (const { pid } of children.get(member) ?? []) members.add(pid);
  members.delete(process.pid);
  return [...members];
}

export function newTreeIdentity(): TreeIdentity {
  return { mark: `FUSION_TREE_${randomBytes(8).toString("hex").toUpperCase()}`, startedAt: Date.now() };
}
