import { setImmediate } from "node:timers/promises";

/**
 * A job of synchronous steps that yields wherever it may be paused. Synchronous file calls cost a fraction of
 * asynchronous ones, and running them in slices keeps the thread free for the editor all the same.
 */
export type Work<Result = void> = Generator<void, Result, void>;

const SLICE_MS = 8;

/** Runs `work`, giving way to the event loop between slices. Aborting throws into it, so its clean-up runs. */
export async function perform<Result>(work: Work<Result>, signal?: AbortSignal): Promise<Result> {
  for (;;) {
    const step = runSlice(work, signal);
    if (step.done) return step.value;
    await setImmediate();
  }
}

function runSlice<Result>(work: Work<Result>, signal?: AbortSignal): IteratorResult<void, Result> {
  // Electron would otherwise present every `.asar` file as a folder.
  const electron = process as { noAsar?: boolean };
  const { noAsar } = electron;
  electron.noAsar = true;
  try {
    const end = performance.now() + SLICE_MS;
    let step = signal?.aborted ? work.throw(signal.reason) : work.next();
    while (!step.done && performance.now() < end) step = work.next();
    return step;
  } finally {
    electron.noAsar = noAsar;
  }
}
