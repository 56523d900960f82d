import { execFile } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Confinement } from "./confinement.ts";
import { listenOnLoopback } from "./ports.ts";

const PATIENCE_MS = 20_000;
const ATTEMPTS = `
  echo > open/made; echo > open/kept/made; echo > made; mv open/kept open/moved
  read -r text < hidden/file && echo "$text"
  echo > "/dev/tcp/127.0.0.1/$1" && echo connected
  exit 0`;

/** Throws unless a command is seen to run, and to be stopped at each wall. `dir` is made for this, and removed. */
export async function probe(confinement: Confinement, dir: string): Promise<void> {
  const at = (name: string): string => join(dir, name);
  for (const name of ["open/kept", "hidden"]) mkdirSync(at(name), { recursive: true });
  writeFileSync(at("hidden/file"), "revealed\n");
  const server = await listenOnLoopback(0, (socket) => socket.destroy());
  try {
    const layout = { writable: [at("open")], readOnly: [dir, at("open/kept")], hidden: [at("hidden")] };
    const argv = ["/usr/bin/env", "bash", "-c", ATTEMPTS, "probe", String(server.port)];
    const [command = "", ...args] = confinement.wrap(argv, dir, layout);
    const options = { cwd: dir, env: { PATH: process.env.PATH }, timeout: PATIENCE_MS };
    const { stdout } = await promisify(execFile)(command, args, options).catch((error) => {
      throw new Error(`A trial command failed in it: ${error.stderr?.trim() || error.code || "it took too long"}.`);
    });
    const faults = {
      "could not write where it may": !existsSync(at("open/made")),
      "changed a protected file": ["made", "open/kept/made", "open/moved"].map(at).some(existsSync),
      "read a hidden file": stdout.includes("revealed"),
      "reached a server outside": stdout.includes("connected"),
    };
    const [fault] = Object.entries(faults).find(([, seen]) => seen) ?? [];
    if (fault) throw new Error(`It does not hold on this machine: a trial command ${fault}.`);
  } finally {
    server.close();
    rmSync(dir, { recursive: true, force: true });
  }
}
