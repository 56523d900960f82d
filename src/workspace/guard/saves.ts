import { readFileSync } from "node:fs";
import { statOrNothing } from "../on-disk.ts";
import type { Workspace } from "../workspace.ts";
import { keepAside, type Moved } from "./take-back.ts";

interface Save {
  bytes: Buffer;
  changedAt: number;
}

/** Holds what the user saves while confined processes run, whose mounts were made too early to protect it. */
export class Saves {
  readonly #workspace: Workspace;
  readonly #asideDir: string;
  readonly #held = new Map<string, Save>();

  constructor(workspace: Workspace, asideDir: string) {
    this.#workspace = workspace;
    this.#asideDir = asideDir;
  }

  hold(path: string): void {
    const save = this.#read(path);
    if (save) this.#held.set(path, save);
  }

  /** The files that are no longer as they were saved. */
  disturbed(): string[] {
    return [...this.#held].filter(([path, save]) => !this.#isIntact(path, save)).map(([path]) => path);
  }

  release(path: string): void {
    this.#held.delete(path);
  }

  releaseAll(): void {
    this.#held.clear();
  }

  /** Writes the saved version to storage, unless a snapshot has been taken since it was saved. */
  async rescue(path: string): Promise<Moved | undefined> {
    const save = this.#held.get(path);
    this.#held.delete(path);
    if (!save || Math.floor(save.changedAt) < this.#workspace.lastSnapshotAt) return undefined;
    return keepAside(path, save.bytes, this.#asideDir);
  }

  #isIntact(path: string, { bytes, changedAt }: Save): boolean {
    return statOrNothing(path)?.ctimeMs === changedAt || this.#read(path)?.bytes.equals(bytes) === true;
  }

  #read(path: string): Save | undefined {
    const stats = statOrNothing(path);
    if (!stats?.isFile() || stats.size > this.#workspace.limits.fileBytes) return undefined;
    try {
      return { bytes: readFileSync(path), changedAt: stats.ctimeMs };
    } catch {
      return undefined;
    }
  }
}
