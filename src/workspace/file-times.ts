import { readdirSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { FileTimes } from "../fusion/ports/file-times.ts";
import { perform, type Work } from "../store/work.ts";
import { changeTimeOf, statOrNothing } from "./on-disk.ts";
import type { Roots } from "./roots.ts";
import type { Seen } from "./snapshots/scanner.ts";

/** A look waits a millisecond for this many folders, so in a large tree it never holds up the start of a command. */
const FOLDERS_FOR_A_MS = 50;
const FOLDERS_BETWEEN_PAUSES = 256;
const MOST_REMOVALS = 300_000;

/** Reads the times of files, and keeps the time at which each removed one went. */
export class DiskTimes implements FileTimes {
  readonly #roots: Roots;
  readonly #trees: ReadonlyMap<string, Seen>;
  /** By absolute path. A folder that went stands for all that was in it. */
  readonly #removedAt = new Map<string, number>();
  /** The change time that each folder had at the last look, and the names that it had lost by then. */
  readonly #folders = new WeakMap<Seen, { changedAt: number; gone: Set<Seen> }>();
  #looking = false;
  #wanted = false;
  #pauseMs = 0;

  /** `trees` is what the latest snapshot saw of each root. */
  constructor(roots: Roots, trees: ReadonlyMap<string, Seen>) {
    this.#roots = roots;
    this.#trees = trees;
  }

  changedAt(name: string): number {
    return changeTimeOf(this.#roots.absolute(name));
  }

  createdAt(name: string): number {
    return statOrNothing(this.#roots.absolute(name))?.birthtimeMs ?? 0;
  }

  eventAt(name: string, since: number): number {
    let path = this.#roots.absolute(name);
    const own = statOrNothing(path)?.ctimeMs;
    if (own !== undefined && own >= since) return own;
    // A move or a removal shows in the time of a folder above.
    for (; dirname(path) !== path; path = dirname(path)) {
      const time = statOrNothing(path)?.ctimeMs ?? this.#removedAt.get(path) ?? 0;
      if (time >= since) return time;
      if (this.#trees.has(path)) break;
    }
    return own ?? 0;
  }

  noteRemovals(): void {
    this.#wanted = true;
    if (!this.#looking) void this.#look();
  }

  async #look(): Promise<void> {
    this.#looking = true;
    while (this.#wanted) {
      if (this.#pauseMs > 0) await setTimeout(this.#pauseMs, undefined, { ref: false });
      this.#wanted = false;
      this.#pauseMs = Math.floor((await perform(this.#lookAtFolders())) / FOLDERS_FOR_A_MS);
    }
    this.#looking = false;
  }

  /** Only a folder whose own time has moved can have lost a file, so no file is looked at. Returns their count. */
  *#lookAtFolders(): Work<number> {
    if (this.#removedAt.size > MOST_REMOVALS) this.#removedAt.clear();
    const folders = [...this.#trees];
    for (const [index, [dir, folder]] of folders.entries()) {
      if (index % FOLDERS_BETWEEN_PAUSES === 0) yield;
      const changedAt = statOrNothing(dir)?.ctimeMs;
      if (changedAt === undefined) continue;
      const last = this.#folders.get(folder)?.changedAt ?? folder.ctime;
      // Two changes within one tick of the disk's clock leave the same time.
      if (changedAt !== last || Date.now() - changedAt < 1000) this.#noteLosses(dir, folder, changedAt);
      for (const child of folder.children ?? [])
        if (child.kind === "folder") folders.push([dir + sep + child.name, child]);
    }
    return folders.length;
  }

  #noteLosses(dir: string, folder: Seen, changedAt: number): void {
    let names: Set<string>;
    try {
      names = new Set(readdirSync(dir));
    } catch {
      return;
    }
    const known = this.#folders.get(folder)?.gone;
    const gone = new Set(folder.children?.filter(({ name }) => !names.has(name)));
    for (const child of gone) if (!known?.has(child)) this.#removedAt.set(join(dir, child.name), changedAt);
    this.#folders.set(folder, { changedAt, gone });
  }
}
