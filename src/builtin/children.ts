import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { killProcessTree } from "./pi.ts";

/** Reads the current list of process groups, and ends them when its input closes: that is, when the agent has died. */
const WATCHDOG = 'while read -r line; do groups=$line; done; for group in $groups; do kill -9 "-$group"; done';
const PRUNE_MS = 2000;

const groups = new Set<number>();
let watchdog: Writable | undefined;

function isRunning(group: number): boolean {
  try {
    return process.kill(process.platform === "win32" ? group : -group, 0);
  } catch {
    return false;
  }
}

function publish(): void {
  watchdog?.write(`${[...groups].join(" ")}\n`);
}

/** An id that stayed on the list after its group had gone could come to name someone else's processes. */
export function forgetEndedChildren(): void {
  const ended = [...groups].filter((group) => !isRunning(group));
  for (const group of ended) groups.delete(group);
  if (ended.length > 0) publish();
}

function startWatching(): void {
  setInterval(forgetEndedChildren, PRUNE_MS).unref();
  process.on("exit", () => {
    for (const group of groups) killProcessTree(group);
  });
  // Windows ends a process's children with it.
  if (process.platform === "win32") return;
  const child = spawn("/bin/sh", ["-c", WATCHDOG], { detached: true, env: {}, stdio: ["pipe", "ignore", "ignore"] });
  watchdog = child.on("error", console.error).stdin.on("error", console.error);
}

let watching = false;

/** Starts a process that leads a group of its own. All of the group ends when the agent does, even by `kill -9`. */
export function adopt<Child extends { pid?: number | undefined }>(start: () => Child): Child {
  if (!watching) startWatching();
  watching = true;
  const child = start();
  if (child.pid !== undefined) groups.add(child.pid);
  publish();
  return child;
}
