import { setTimeout as sleep } from "node:timers/promises";
import { membersOf, type TreeIdentity } from "./table.ts";

/** Time for agents to save their sessions. */
const POLITE_MS = 1000;
export const GIVE_UP_MS = 5000;

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended by itself, or is another user's now.
  }
}

/** Asks every process of the tree to end, then makes it. Looks again each time, since a dying process can still fork. */
export async function endTree(
  tree: TreeIdentity,
  { politeMs = POLITE_MS, platform = process.platform } = {},
): Promise<void> {
  const began = performance.now();
  const asked = new Set<number>();
  let members: number[] = [];
  for (let pause = 5; performance.now() - began < GIVE_UP_MS; pause = Math.min(pause * 2, 100)) {
    try {
      members = await membersOf(tree, members, platform);
    } catch {
      if (tree.pid) send(platform === "win32" ? tree.pid : -tree.pid, "SIGKILL");
      return;
    }
    if (members.length === 0) return;
    const polite = performance.now() - began < politeMs;
    for (const pid of members) {
      if (!polite || !asked.has(pid)) send(pid, polite ? "SIGTERM" : "SIGKILL");
      asked.add(pid);
    }
    await sleep(pause);
  }
  for (const pid of members) send(pid, "SIGKILL");
}
