import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, link, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { SnapshotId } from "../../fusion/model/changes.ts";
import { SerialQueue } from "../../fusion/util/promises.ts";
import { causeOf, makePrivateDir, namesIn } from "../../store/disk.ts";
import { ChatFolder } from "../../store/layout.ts";
import { acquireLock } from "../../store/lock.ts";
import { perform, type Work } from "../../store/work.ts";
import { digest } from "../../system/digest.ts";
import { renameWhenFree } from "../../system/files/busy.ts";
import { isWithinCredentials } from "../../system/files/credentials.ts";
import { realPath, within } from "../../system/files/paths.ts";
import type { Roots } from "../roots.ts";
import { collect, needsCollecting, removeAbandonedDrafts } from "./collect.ts";
import { contentOf } from "./content.ts";
import { TreeCopy } from "./copy.ts";
import { type Entries, encodeManifest } from "./entry.ts";
import { type Limits, Refusal } from "./limits.ts";
import { ObjectStore, type Put } from "./objects.ts";
import { DRAFT } from "./pack.ts";
import { Refs } from "./refs.ts";
import { loadScanCache, saveScanCache } from "./scan-cache.ts";
import { isUnstored, Scan, type Seen, unseen } from "./scanner.ts";
import { TrackedFiles } from "./tracked.ts";

const PREPARED_MS = 30_000;
/** How long a refusal is remembered, so that a huge tree is not walked again for every turn. */
const REFUSED_MS = 60_000;
const EFFORT_WORTH_SAVING = 500;

/** Each version of the format has a folder of its own, so no version ever touches another's files. */
function snapshotsDir(stateDir: string): string {
  return join(stateDir, "snapshots", "v1");
}

/** Takes snapshots, one at a time, and keeps the store that holds them within bounds. */
export class Snapshots {
  readonly objects: ObjectStore;
  readonly refs: Refs;
  readonly tracked: TrackedFiles;
  /** Why the last attempt failed, if it did. */
  failure?: Error;
  readonly #dir: string;
  readonly #roots: Roots;
  readonly #limits: Limits;
  readonly #excluded: Set<string>;
  readonly #seen = new Map<string, Seen>();
  readonly #closing = new AbortController();
  readonly #scans = new SerialQueue();
  readonly #collections = new SerialQueue();
  #triedAt = Number.NEGATIVE_INFINITY;
  /** The value of `objects.losses` when everything in `#seen` was last known to be stored. */
  #checkedAt?: number;
  #unsavedEffort = 0;
  #lastScan?: Scan;
  /** Whether the refs that killed hosts left behind have been removed yet. */
  #swept = false;

  constructor(roots: Roots, stateDir: string, storage: string[], limits: Limits) {
    this.#dir = snapshotsDir(stateDir);
    this.#roots = roots;
    this.#limits = limits;
    this.#excluded = new Set([...storage, ...roots.all]);
    this.objects = new ObjectStore(join(this.#dir, "packs"));
    this.refs = new Refs(join(this.#dir, "refs"), (chatId) => existsSync(new ChatFolder(stateDir, chatId).journal));
    this.tracked = new TrackedFiles(roots, storage);
  }

  /** What the latest scan saw of each root. */
  get trees(): ReadonlyMap<string, Seen> {
    return this.#seen;
  }

  /** The folders in which the latest scan met a `.git`. */
  get repositories(): string[] {
    return this.#lastScan?.repositories ?? [];
  }

  prepare(): void {
    if (performance.now() - this.#triedAt < PREPARED_MS) return;
    // A failure shows again when the snapshot is really needed.
    this.take(undefined).catch(() => {});
  }

  /** `pin` adds entries that are captured whatever the ignore rules say. */
  take(chatId: string | undefined, pin?: (put: Put) => Work<Entries>): Promise<SnapshotId> {
    if (this.failure instanceof Refusal && performance.now() - this.#triedAt < REFUSED_MS)
      return Promise.reject(this.failure);
    this.#triedAt = performance.now();
    const taken = this.#scans.run(async () => {
      try {
        const id = await this.#takeWithTracked(chatId, pin);
        this.failure = undefined;
        return id;
      } catch (error) {
        this.#checkedAt = undefined;
        if (error instanceof Refusal) this.#seen.clear();
        this.failure = error instanceof Refusal ? error : this.#cannotStore(error);
        throw this.failure;
      }
    });
    taken.then(() => this.#tidy(chatId)).catch(() => {});
    return taken;
  }

  /**
   * Fills the working root with the files of `source`, and returns the snapshot of that copy, the names that the ignore
   * rules kept out, and those of nested repositories. The root must be there once `ready` resolves.
   */
  copyFrom(
    chatId: string,
    source: string,
    ready: Promise<unknown>,
  ): Promise<{ snapshot: SnapshotId; ignored: string[]; nested: string[] }> {
    return this.#scans.run(async () => {
      refuseIfPrivate(source);
      const { working } = this.#roots;
      const { fileBytes } = this.#limits;
      const [scan, seen] = [new Scan({ limits: this.#limits, excluded: this.#excluded }), unseen("")];
      await perform(scan.survey(seen, source), this.#closing.signal);
      await perform(this.objects.refresh());
      await ready;
      const { losses } = this.objects;
      const writer = new (await import("./copy-writer.ts")).CopyWriter(scan.entries);
      const copying = this.objects.write(function* (put) {
        const copy = new TreeCopy(scan, put, writer, fileBytes);
        yield* copy.folder(seen, source, working);
        return copy.ignored;
      });
      const ignored = await perform(copying, this.#closing.signal)
        .then((names) => writer.finish().then(() => names))
        .finally(() => writer.close());
      const listing = this.objects.write(function* (put) {
        yield* scan.store(seen, working, put);
        return yield* put(contentOf(encodeManifest({ roots: new Map([["", seen]]), pinned: new Map() })));
      });
      const snapshot = await perform(listing, this.#closing.signal);
      this.refs.add(chatId, [snapshot]);
      this.#seen.set(working, seen);
      const nested = scan.repositories.flatMap((dir) => within(source, dir) || []);
      this.#unsavedEffort += scan.effort;
      await perform(this.objects.refresh());
      // A collection may have taken what the copy relies on.
      return {
        snapshot: losses === this.objects.losses ? snapshot : await perform(this.#take(chatId)),
        ignored,
        nested,
      };
    });
  }

  /** For roots that are gone for good. */
  forgetScans(): Promise<void> {
    return this.#scans.run(async () => {
      this.#seen.clear();
      for (const root of this.#roots.all) await rm(this.#cacheFile(root), { force: true });
    });
  }

  /** Stores a snapshot that is made of other snapshots' parts. */
  derive(chatId: string, write: (put: Put) => Work<SnapshotId>): Promise<SnapshotId> {
    return perform(this.#keep(chatId, write)).catch((error: unknown) => {
      throw this.#cannotStore(error);
    });
  }

  /** Resolves when the snapshots asked for so far have been taken, or have failed. */
  async settled(): Promise<void> {
    await this.#scans.drained;
  }

  /** Never rejects: what cannot be collected now, as when another host is at it, is collected the next time. */
  collect(onlyIfNeeded = false): Promise<void> {
    const { storeBytes } = this.#limits;
    return this.#collections
      .run(async () => {
        await perform(this.objects.refresh());
        if (onlyIfNeeded && !needsCollecting(this.objects, storeBytes)) return;
        // On Windows a pack that is open for its sync can stay after it is deleted.
        await this.objects.synced();
        this.refs.removeAbandoned();
        await this.#exclusively(() => collect(this.objects.dir, this.refs, storeBytes, this.#closing.signal));
        if (namesIn(this.refs.dir).length === 0) await rm(join(this.#dir, "scans"), { recursive: true, force: true });
      })
      .catch(() => {});
  }

  async bringOver(stateDir: string, keepOriginal: boolean): Promise<void> {
    const from = snapshotsDir(stateDir);
    if (from === this.#dir || !existsSync(from)) return;
    await this.#collections.drained;
    await this.#exclusively(async () => {
      makePrivateDir(this.objects.dir);
      this.refs.bringOver(new Refs(join(from, "refs")));
      for (const name of namesIn(join(from, "packs"))) {
        const [source, draft] = [join(from, "packs", name), join(this.objects.dir, randomUUID() + DRAFT)];
        if (existsSync(join(this.objects.dir, name))) continue;
        await link(source, draft).catch(() => copyFile(source, draft));
        await renameWhenFree(draft, join(this.objects.dir, name));
      }
    });
    if (!keepOriginal) await rm(from, { recursive: true, force: true });
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("the workspace was closed"));
    await Promise.all([this.#scans.drained, this.#collections.drained]);
    await Promise.all([this.#scans.drained, this.objects.synced()]);
  }

  /** Git is asked alongside the scan, which is repeated only in the rare case that git names a new file. */
  async #takeWithTracked(chatId: string | undefined, pin?: (put: Put) => Work<Entries>): Promise<SnapshotId> {
    for (const root of this.#roots.all) if (!this.#seen.has(root)) refuseIfPrivate(root);
    const take = (): Promise<SnapshotId> => perform(this.#take(chatId, pin), this.#closing.signal);
    const [grew, id] = await Promise.all([this.tracked.update(this.#roots.all, false), take()]);
    const rulesChanged = this.#lastScan?.rulesChanged ?? false;
    const grewAgain = await this.tracked.update(new Set([...this.#roots.all, ...this.repositories]), rulesChanged);
    return grew || grewAgain ? take() : id;
  }

  *#take(chatId: string | undefined, pin?: (put: Put) => Work<Entries>): Work<SnapshotId> {
    for (const root of this.#roots.all) {
      if (this.#seen.has(root)) continue;
      this.#seen.set(root, yield* loadScanCache(this.#cacheFile(root)));
      removeAbandonedDrafts(this.objects.dir);
    }
    const id = yield* this.#keep(chatId, (put) => this.#scan(put, pin));
    this.#checkedAt = this.objects.losses;
    return id;
  }

  /** Writes a snapshot and adds its ref, again if a collection took any pack away meanwhile. */
  *#keep(chatId: string | undefined, write: (put: Put) => Work<SnapshotId>): Work<SnapshotId> {
    yield* this.objects.refresh();
    for (;;) {
      const { losses } = this.objects;
      const id = yield* this.objects.write(write);
      if (chatId !== undefined) this.refs.add(chatId, [id]);
      yield* this.objects.refresh();
      if (losses === this.objects.losses) return id;
    }
  }

  *#scan(put: Put, pin?: (put: Put) => Work<Entries>): Work<SnapshotId> {
    const isStored = this.#checkedAt === this.objects.losses ? undefined : (id: string) => this.objects.has(id);
    const scan = new Scan({ limits: this.#limits, excluded: this.#excluded, isStored });
    for (const [root, seen] of this.#seen) yield* scan.survey(seen, root);
    const roots: Entries = new Map();
    for (const [root, seen] of this.#seen) {
      if (isUnstored(seen)) yield* scan.store(seen, root, put);
      roots.set(this.#roots.nameOf(root), seen);
    }
    this.#unsavedEffort += scan.effort;
    this.#lastScan = scan;
    const pinned = new Map([...(yield* this.tracked.capture(scan, put)), ...(pin ? yield* pin(put) : [])]);
    return yield* put(contentOf(encodeManifest({ roots, pinned })));
  }

  /** Housekeeping, after the caller has its snapshot. */
  async #tidy(chatId: string | undefined): Promise<void> {
    // A snapshot taken ahead of a turn belongs to no chat yet, so a collection now would remove it.
    if (chatId !== undefined) this.#collectIfDue();
    if (this.#unsavedEffort < EFFORT_WORTH_SAVING) return;
    this.#unsavedEffort = 0;
    await this.#scans.run(async () => {
      await setImmediate();
      for (const [root, seen] of this.#seen) await perform(saveScanCache(this.#cacheFile(root), seen));
    });
  }

  #collectIfDue(): void {
    const freed = !this.#swept && this.refs.removeAbandoned();
    this.#swept = true;
    if (freed || needsCollecting(this.objects, this.#limits.storeBytes)) void this.collect(!freed);
  }

  async #exclusively(job: () => Promise<void>): Promise<void> {
    const lock = await acquireLock(join(this.#dir, "lock"));
    if (!lock) throw new Error("Another window is tidying the file snapshots. Try again in a moment.");
    await job().finally(() => lock.release());
  }

  #cacheFile(root: string): string {
    return join(this.#dir, "scans", digest(JSON.stringify([root, this.#limits.fileBytes, ...this.#excluded])));
  }

  #cannotStore(error: unknown): Error {
    return new Error(`A file snapshot cannot be saved in ${this.#dir}: ${causeOf(error)}.`, { cause: error });
  }
}

/** A home folder holds keys and every program's data, which no snapshot should copy. */
function refuseIfPrivate(root: string): void {
  if (isWithinCredentials(root)) throw new Refusal(`File snapshots are off: ${root} is a place for credentials.`);
  if (dirname(root) !== root && within(root, realPath(homedir())) === undefined) return;
  throw new Refusal(
    `File snapshots are off: ${root} is, or holds, a whole home folder or disk. Open a project folder.`,
  );
}
