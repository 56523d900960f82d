import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { isMissing } from "../../store/disk.ts";
import { acquireLock, type Lock } from "../../store/lock.ts";
import { gitFolderOf } from "../../system/files/repository.ts";
import { removeIfEmpty } from "./checkout.ts";

const PATIENCE_MS = 120_000;

/**
 * Waits until no other process changes the repository at `top` from a worktree. The lock is among git's own files,
 * because the editor and the command line have different storage.
 */
export async function withFolderLock<Result>(
  top: string,
  stateDir: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const dir = join(existsSync(gitFolderOf(top)) ? gitFolderOf(top) : stateDir, "fusion-lock");
  const giveUpAt = Date.now() + PATIENCE_MS;
  let lock: Lock | undefined;
  while (!lock) {
    if (Date.now() > giveUpAt)
      throw new Error("Another window or terminal is still applying a worktree to this folder.");
    // The last holder takes the folder away, maybe just as this looks into it.
    lock = await acquireLock(dir).catch((error) => (isMissing(error) ? undefined : Promise.reject(error)));
    if (!lock) await delay(20);
  }
  try {
    return await work();
  } finally {
    lock.release();
    removeIfEmpty(dir);
  }
}
