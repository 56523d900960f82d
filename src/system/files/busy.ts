// On Windows, a virus scanner, an indexer or a reader that has a file open keeps it from being renamed or replaced.
import { renameSync } from "node:fs";
import { rename } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

const BUSY = new Set(["EBUSY", "EPERM", "EACCES"]);
const PAUSE_MS = 25;
/** Two seconds in all. */
const MOST_PAUSES = 80;

function throwUnlessBusy(error: unknown, pauses: number): void {
  const { code = "" } = error as NodeJS.ErrnoException;
  if (process.platform !== "win32" || !BUSY.has(code) || pauses >= MOST_PAUSES) throw error;
}

/** Waits a moment if another try may succeed, and otherwise throws the error. `pauses` have gone before. */
export function pauseIfBusy(error: unknown, pauses: number): void {
  throwUnlessBusy(error, pauses);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
}

export function whenFree<Result>(act: () => Result): Result {
  for (let pauses = 0; ; pauses++) {
    try {
      return act();
    } catch (error) {
      pauseIfBusy(error, pauses);
    }
  }
}

export function renameWhenFreeSync(from: string, to: string): void {
  whenFree(() => renameSync(from, to));
}

export async function renameWhenFree(from: string, to: string): Promise<void> {
  for (let pauses = 0; ; pauses++) {
    try {
      return await rename(from, to);
    } catch (error) {
      throwUnlessBusy(error, pauses);
      await sleep(PAUSE_MS);
    }
  }
}
