import { dirname, join } from "node:path";
import type { Work } from "../../store/work.ts";
import { isWithinCredentials } from "../../system/files/credentials.ts";
import { isVersionControl } from "../../system/files/ignore-rules.ts";
import { realPath, within } from "../../system/files/paths.ts";
import { gitFolderOf, repositoryOf } from "../../system/files/repository.ts";
import { trackedIgnoredFiles } from "../../system/files/tracked-files.ts";
import { changeTimeOf } from "../on-disk.ts";
import type { Roots } from "../roots.ts";
import { ABSENT, type Entries } from "./entry.ts";
import type { Put } from "./objects.ts";
import { type Scan, type Seen, unseen } from "./scanner.ts";

/** The files that git tracks although they are ignored. Snapshots pin them, so their folders need not be entered. */
export class TrackedFiles {
  readonly #roots: Roots;
  readonly #storage: string[];
  /** By absolute path. A file stays once git has dropped it, or `git rm` would go unseen. */
  readonly #files = new Map<string, Seen>();
  /** The change time of git's index when each folder was last asked about. */
  readonly #askedAt = new Map<string, number>();

  constructor(roots: Roots, storage: string[]) {
    this.#roots = roots;
    this.#storage = storage;
  }

  has(real: string): boolean {
    return this.#files.has(real);
  }

  /** Asks git about these folders where its index, or a rule, has changed. True if that brought a new file. */
  async update(dirs: Iterable<string>, rulesChanged: boolean): Promise<boolean> {
    const known = this.#files.size;
    for (const dir of dirs) {
      const top = repositoryOf(dir);
      const indexAt = top && changeTimeOf(join(gitFolderOf(top), "index"));
      if (!indexAt || (!rulesChanged && this.#askedAt.get(dir) === indexAt)) continue;
      this.#askedAt.set(dir, indexAt);
      this.#add(dir, await trackedIgnoredFiles(dir));
    }
    return this.#files.size > known;
  }

  /** For the copy of a repository, whose answer is that of its original. */
  adopt(top: string, names: string[]): void {
    this.#askedAt.set(top, changeTimeOf(join(gitFolderOf(top), "index")));
    this.#add(top, names);
  }

  *capture(scan: Scan, put: Put): Work<Entries> {
    const entries: Entries = new Map();
    const isRealFolder = new Map<string, boolean>();
    for (const [path, seen] of this.#files) {
      const dir = dirname(path);
      if (!isRealFolder.has(dir)) isRealFolder.set(dir, realPath(dir) === dir);
      // What lies behind a link is another file.
      const state = isRealFolder.get(dir) ? yield* scan.single(seen, path, put) : ABSENT;
      if (state.kind !== "folder") entries.set(this.#roots.nameOf(path), state);
    }
    return entries;
  }

  #add(dir: string, names: string[]): void {
    for (const name of names) {
      const path = join(dir, name);
      if (!this.#files.has(path) && this.#mayCopy(path)) this.#files.set(path, unseen(name));
    }
  }

  #mayCopy(path: string): boolean {
    const steps = this.#roots.locate(path)?.steps;
    const isStorage = this.#storage.some((dir) => within(dir, path) !== undefined);
    return steps !== undefined && !steps.some(isVersionControl) && !isStorage && !isWithinCredentials(path);
  }
}
