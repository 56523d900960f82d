import { type FSWatcher, readdirSync, watch } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { perform, type Work } from "../../store/work.ts";
import { statOf } from "../on-disk.ts";
import { isSettled } from "../snapshots/scanner.ts";

/** Linux drops events without a word once 16,384 are waiting. */
const EVENTS_TRUSTED = 10_000;

/** By folder, the names in it that may have changed. */
export type Stirred = Map<string, Set<string> | "all">;

/**
 * Says what has changed in some folders at a cost that does not grow with their number. Only Linux reports a change
 * before the call that made it returns: elsewhere, and past the limit on watches, the times of all files are compared.
 */
export class WatchedFolders {
  readonly #watchers = new Map<string, FSWatcher>();
  /** The latest change time in each folder that is not watched, or 0 if it was too recent to rely on. */
  readonly #times = new Map<string, number>();
  #stirred: Stirred = new Map();
  #burst = 0;
  #overflowed = false;
  readonly #changeTimeOf: (dir: string) => number;

  /** `changeTimeOf` serves for a folder that cannot be watched. */
  constructor(changeTimeOf = latestChangeIn) {
    this.#changeTimeOf = changeTimeOf;
  }

  /** Call it before the folder is listed. */
  add(dir: string): void {
    if (this.#watchers.has(dir)) return;
    try {
      if (process.platform === "linux") {
        const watcher = watch(dir, { persistent: false }, (_, name) => this.#stir(dir, name));
        this.#watchers.set(
          dir,
          watcher.on("error", () => this.#stir(dir, null)),
        );
        return;
      }
    } catch {}
    const ctime = this.#changeTimeOf(dir);
    this.#times.set(dir, isSettled({ ctime, mtime: ctime }, Date.now()) ? ctime : 0);
  }

  delete(dir: string): void {
    this.#watchers.get(dir)?.close();
    this.#watchers.delete(dir);
    this.#times.delete(dir);
  }

  /** What has changed since the last call. `undefined` if that is not known. */
  async take(): Promise<Stirred | undefined> {
    // Between two turns of the event loop lies one reading of all the events that wait.
    await setImmediate();
    await setImmediate();
    const [stirred, overflowed] = [this.#stirred, this.#overflowed];
    [this.#stirred, this.#overflowed] = [new Map(), false];
    await perform(this.#compareTimes(stirred));
    return overflowed ? undefined : stirred;
  }

  *#compareTimes(stirred: Stirred): Work {
    for (const [dir, time] of this.#times) {
      if (time === 0 || this.#changeTimeOf(dir) !== time) stirred.set(dir, "all");
      yield;
    }
  }

  #stir(dir: string, name: string | null): void {
    if (this.#burst++ === 0) void setImmediate().then(() => this.#endBurst());
    const names = this.#stirred.get(dir) ?? new Set();
    this.#stirred.set(dir, name === null || names === "all" ? "all" : names.add(name));
  }

  #endBurst(): void {
    this.#overflowed ||= this.#burst > EVENTS_TRUSTED;
    this.#burst = 0;
  }
}

/** Of the folder and the files directly in it, or 0 if they cannot be seen. */
function latestChangeIn(dir: string): number {
  try {
    const files = readdirSync(dir, { withFileTypes: true }).filter((entry) => !entry.isDirectory());
    const paths = [dir, ...files.map(({ name }) => `${dir}/${name}`)];
    return paths.reduce((latest, path) => Math.max(latest, statOf(path)?.ctimeMs ?? 0), 0);
  } catch {
    return 0;
  }
}
