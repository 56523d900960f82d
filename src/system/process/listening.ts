import { listeningPorts } from "../sandbox/ports.ts";
import { outputOf } from "./table.ts";

async function bsdPorts(pids: number[]): Promise<number[]> {
  const table = await outputOf("lsof", ["-nP", "-a", "-iTCP", "-sTCP:LISTEN", "-Fn", "-p", pids.join(",")]);
  return [...table.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port));
}

/** The state's name is in the user's language, so a listener is known by having no other end. */
async function windowsPorts(pids: number[]): Promise<number[]> {
  const table = await outputOf(`${process.env.SYSTEMROOT}\\System32\\netstat.exe`, ["-ano"]);
  const listeners = [...table.matchAll(/^ *TCP +\S+:(\d+) +\S+:0 .* (\d+)\s*$/gm)];
  return listeners.filter(([, , pid]) => pids.includes(Number(pid))).map(([, port]) => Number(port));
}

/** The TCP ports on which these processes listen, in order. */
export async function portsOf(pids: number[]): Promise<number[]> {
  if (process.platform === "linux" || pids.length === 0) return listeningPorts(pids);
  // lsof also fails when it finds nothing.
  const ports = await (process.platform === "win32" ? windowsPorts : bsdPorts)(pids).catch(() => []);
  return [...new Set(ports)].sort((a, b) => a - b);
}
