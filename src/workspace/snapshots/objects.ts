import { closeSync, openSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { SerialQueue } from "../../fusion/util/promises.ts";
import { namesIn, unlessMissing } from "../../store/disk.ts";
import type { Work } from "../../store/work.ts";
import { type Content, readContent } from "./content.ts";
import { LIVE, loadPack, type Pack, PackDraft, RETIRED, type Stored } from "./pack.ts";

export class MissingSnapshot extends Error {
  constructor() {
    super("The snapshot of these files is no longer stored: it was removed, or gave way to newer ones.");
  }
}

/** Stores content unless it is stored already, and returns its id. */
export type Put = (content: Content) => Work<string>;

/** Bytes by their hash, in packs that any number of processes add at once. */
export class ObjectStore {
  readonly dir: string;
  /** Rises whenever a pack goes away: whatever was known to be stored before must then be checked again. */
  losses = 0;
  readonly #packs = new Map<string, Pack>();
  readonly #index = new Map<string, Stored>();
  readonly #syncs = new SerialQueue();

  constructor(dir: string) {
    this.dir = dir;
  }

  get packs(): Pack[] {
    return [...this.#packs.values()];
  }

  /** Catches up with what other processes added and removed. */
  *refresh(): Work {
    const names = new Set(namesIn(this.dir));
    const gone = this.packs.filter(({ name }) => !names.has(name));
    if (gone.length > 0) this.#drop(gone);
    for (const name of names) {
      if (this.#packs.has(name) || !(name.endsWith(LIVE) || name.endsWith(RETIRED))) continue;
      const pack = unlessMissing(() => loadPack(this.dir, name));
      if (pack) this.#admit(pack);
      yield;
    }
  }

  /** A retired pack can still be read, but is about to go, so nothing new may rely on it. */
  has(id: string): boolean {
    return this.#index.get(id)?.pack.name.endsWith(LIVE) ?? false;
  }

  sizeOf(id: string): number | undefined {
    return this.#index.get(id)?.length;
  }

  *read(id: string): Work<Buffer> {
    // A collection moves an object at most twice: its pack is retired, and then removed.
    for (let attempt = 0; attempt < 3; attempt++) {
      if (attempt > 0) yield* this.refresh();
      const stored = this.#index.get(id);
      const bytes = stored && (yield* this.readStored(stored));
      if (bytes) return bytes;
    }
    throw new MissingSnapshot();
  }

  /** Bytes that no longer match their hash are never returned, and no longer count as stored. */
  *readStored(stored: Stored): Work<Buffer | undefined> {
    const { id, pack, offset, length } = stored;
    const fd = unlessMissing(() => openSync(join(this.dir, pack.name), "r"));
    if (fd === undefined) return undefined;
    try {
      const content = yield* readContent(fd, offset, length);
      if (content.id === id) return content.bytes;
    } finally {
      closeSync(fd);
    }
    pack.objects = pack.objects.filter((other) => other !== stored);
    this.#drop([]);
    return undefined;
  }

  /** Runs `job` and publishes what it put. `isStored` says what needs no writing. */
  *write<Result>(job: (put: Put) => Work<Result>, isStored = (id: string): boolean => this.has(id)): Work<Result> {
    const { dir } = this;
    let draft: PackDraft | undefined;
    const publish = (): void => {
      if (draft) this.#publish(draft.seal());
      draft = undefined;
    };
    try {
      const result = yield* job(function* (content) {
        if (isStored(content.id)) return content.id;
        draft ??= new PackDraft(dir);
        yield* draft.add(content);
        if (draft.isFull) publish();
        return content.id;
      });
      publish();
      return result;
    } finally {
      draft?.discard();
    }
  }

  /** Resolves when everything published so far would outlast a power cut. */
  async synced(): Promise<void> {
    await this.#syncs.drained;
  }

  #publish(pack: Pack): void {
    this.#admit(pack);
    // A failure is dropped: the pack may have been collected already, and some file systems cannot sync.
    void this.#syncs.run(async () => {
      const file = await open(join(this.dir, pack.name), "r+");
      await file.datasync().finally(() => file.close());
    });
  }

  #admit(pack: Pack): void {
    this.#packs.set(pack.name, pack);
    const live = pack.name.endsWith(LIVE);
    for (const stored of pack.objects) if (live || !this.#index.has(stored.id)) this.#index.set(stored.id, stored);
  }

  #drop(packs: Pack[]): void {
    this.losses++;
    for (const { name } of packs) this.#packs.delete(name);
    this.#index.clear();
    for (const pack of this.packs) this.#admit(pack);
  }
}
