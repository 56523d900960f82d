import type { SnapshotId } from "../../fusion/model/changes.ts";
import type { Work } from "../../store/work.ts";
import { contentOf } from "./content.ts";
import { encodeManifest, NOT_COVERED } from "./entry.ts";
import type { Put } from "./objects.ts";
import type { SnapshotReader } from "./reader.ts";

/** Stores `before` with other content in some files. What either snapshot leaves out, an ignored file say, stays out. */
export function* amend(
  reader: SnapshotReader,
  [before, after]: [SnapshotId, SnapshotId],
  files: ReadonlyMap<string, { content: Uint8Array }>,
  put: Put,
): Work<SnapshotId> {
  const manifest = yield* reader.manifest(before);
  const pinned = new Map(manifest.pinned);
  for (const [path, { content }] of files) {
    const entries = [yield* reader.entry(before, path), yield* reader.entry(after, path)];
    const file = entries.find(({ kind }) => kind === "file");
    if (!file || entries.some(({ kind }) => NOT_COVERED[kind])) continue;
    pinned.set(path, { kind: "file", mode: file.mode, id: yield* put(contentOf(Buffer.from(content))) });
  }
  return yield* put(contentOf(encodeManifest({ roots: manifest.roots, pinned })));
}
