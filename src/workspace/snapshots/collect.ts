import { rmSync } from "node:fs";
import { join } from "node:path";
import { ageOf, namesIn } from "../../store/disk.ts";
import { perform, type Work } from "../../store/work.ts";
import { renameWhenFreeSync } from "../../system/files/busy.ts";
import { decodeFolder, decodeManifest, type Entries, hasBytes } from "./entry.ts";
import { MB } from "./limits.ts";
import { MissingSnapshot, ObjectStore } from "./objects.ts";
import { DRAFT, LIVE, type Pack, RETIRED } from "./pack.ts";
import type { Refs } from "./refs.ts";

const SMALL_PACK = MB;
const MANY_PACKS = 128;
const ABANDONED_MS = 10 * 60_000;
/** A full store is cut to this share of its limit, so that the next snapshot does not fill it again. */
const HEADROOM = 0.75;

export function needsCollecting(objects: ObjectStore, storeBytes: number): boolean {
  const { packs } = objects;
  return sum(packs.map(({ bytes }) => bytes)) > storeBytes || packs.filter(isSmall).length > MANY_PACKS;
}

/**
 * Removes what no chat needs, and merges small packs. One process collects at a time, but snapshots never wait for it:
 * a snapshot adds its ref and then looks whether a pack has gone, while this retires packs and then reads the refs
 * again. So either the snapshot stores its objects anew, or they are rescued here.
 */
export async function collect(dir: string, refs: Refs, storeBytes: number, signal: AbortSignal): Promise<void> {
  const objects = new ObjectStore(dir);
  removeAbandonedDrafts(dir);
  await perform(objects.refresh(), signal);
  const { packs } = objects;
  const full = sum(packs.map(({ bytes }) => bytes)) > storeBytes;
  const budget = full ? storeBytes * HEADROOM : Number.POSITIVE_INFINITY;
  const needed = await perform(mark(objects, refs, budget), signal);
  let doomed = chooseDoomed(packs, needed, full);
  if (doomed.length === 0) return;

  const keep = async (ids: Set<string>): Promise<void> => {
    await perform(rescue(objects, new Set(doomed.flatMap(({ name }) => [name, retired(name)])), ids), signal);
    await objects.synced();
  };
  await keep(needed).catch(() => {
    // On a full disk nothing can be copied, but the packs that need no copying can still go.
    doomed = doomed.filter((pack) => !pack.objects.some(({ id }) => needed.has(id)));
  });
  signal.throwIfAborted();
  for (const { name } of doomed) renameWhenFreeSync(join(dir, name), join(dir, retired(name)));
  await keep(await perform(mark(objects, refs, budget), signal));
  for (const { name } of doomed) rmSync(join(dir, retired(name)), { force: true });
}

/** The objects of as many snapshots as fit the budget, newest first. The newest always fits. */
function* mark(objects: ObjectStore, refs: Refs, budget: number): Work<Set<string>> {
  const snapshots = refs.all();
  yield* objects.refresh();
  const needed = new Set<string>();
  // Kept separately from `needed`: a file with the same bytes as a folder's listing has the same id, and the folder
  // must still be visited.
  const opened = new Set<string>();
  let bytes = 0;
  let added: string[] = [];
  const need = (id: string): void => {
    if (needed.has(id)) return;
    needed.add(id);
    added.push(id);
    bytes += objects.sizeOf(id) ?? 0;
  };
  function* visit(id: string, decode: (bytes: Buffer) => Entries[]): Work {
    if (opened.has(id) || objects.sizeOf(id) === undefined) return;
    opened.add(id);
    need(id);
    try {
      for (const entries of decode(yield* objects.read(id)))
        for (const entry of entries.values()) {
          if (entry.kind === "folder") yield* visit(entry.id, (rows) => [decodeFolder(rows)]);
          else if (hasBytes(entry)) need(entry.id);
        }
    } catch (error) {
      if (!(error instanceof MissingSnapshot)) throw error;
    }
    yield;
  }
  for (const snapshot of snapshots) {
    added = [];
    yield* visit(snapshot, (manifest) => Object.values(decodeManifest(manifest)));
    if (bytes <= budget || added.length === needed.size) continue;
    for (const id of added) needed.delete(id);
    break;
  }
  return needed;
}

function chooseDoomed(packs: Pack[], needed: Set<string>, full: boolean): Pack[] {
  const merging = packs.filter(isSmall).length > MANY_PACKS / 2;
  const unplaced = new Set(needed);
  return packs
    .toSorted((a, b) => b.bytes - a.bytes)
    .filter((pack) => {
      if (pack.name.endsWith(RETIRED)) return true;
      // Two hosts may have stored the same object; the second copy counts as waste.
      const useful = pack.objects.filter(({ id }) => unplaced.delete(id));
      const waste = pack.bytes - sum(useful.map(({ length }) => length));
      if (useful.length === 0 || (merging && isSmall(pack))) return true;
      return waste > (full || pack.bytes < 8 * MB ? 0 : pack.bytes / 8);
    });
}

/** Before packs are removed, copies the objects that are still needed and exist nowhere else into new packs. */
function* rescue(objects: ObjectStore, doomed: Set<string>, needed: Set<string>): Work {
  const { packs } = objects;
  const safe = new Set(packs.flatMap((pack) => (doomed.has(pack.name) ? [] : pack.objects.map(({ id }) => id))));
  yield* objects.write(
    function* (put) {
      for (const stored of packs.flatMap((pack) => (doomed.has(pack.name) ? pack.objects : []))) {
        const bytes = needed.has(stored.id) && !safe.has(stored.id) && (yield* objects.readStored(stored));
        if (bytes) safe.add(yield* put({ id: stored.id, bytes }));
        yield;
      }
    },
    (id) => safe.has(id),
  );
}

/** Removes the half-written packs of processes that were killed. */
export function removeAbandonedDrafts(dir: string): void {
  for (const name of namesIn(dir).filter((name) => name.endsWith(DRAFT))) {
    if (ageOf(join(dir, name)) > ABANDONED_MS) rmSync(join(dir, name), { force: true });
  }
}

function retired(name: string): string {
  return name.replace(LIVE, RETIRED);
}

function isSmall({ bytes, objects }: Pack): boolean {
  return bytes < SMALL_PACK && objects.length < 5000;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
