import type { SnapshotId } from "../../fusion/model/changes.ts";
import { perform, type Work } from "../../store/work.ts";
import { type Content, contentOf } from "../snapshots/content.ts";
import { ABSENT, asFile, type Entries, encodeManifest, isSame, type PathState } from "../snapshots/entry.ts";
import { type Difference, SnapshotReader } from "../snapshots/reader.ts";
import type { Workspace } from "../workspace.ts";

/** The versions of files that one job deals with: those in snapshots, and those that it has read or made itself. */
export class Versions {
  readonly #workspace: Workspace;
  readonly #chatId: string;
  readonly #reader: SnapshotReader;
  readonly #unstored = new Map<string, Content>();

  constructor(workspace: Workspace, chatId: string) {
    this.#workspace = workspace;
    this.#chatId = chatId;
    this.#reader = new SnapshotReader(workspace.parts.snapshots.objects);
  }

  /** The state of a file with these bytes. */
  add(bytes: Buffer, mode: number): PathState {
    const content = contentOf(bytes);
    this.#unstored.set(content.id, content);
    return { kind: "file", mode, id: content.id };
  }

  async bytes({ kind, id }: PathState): Promise<Buffer> {
    if (kind === "absent") return Buffer.alloc(0);
    return this.#unstored.get(id)?.bytes ?? perform(this.#workspace.parts.snapshots.objects.read(id));
  }

  /** The file as it is now. Its bytes are kept, unless it is one of the `known` versions. */
  onDisk(workspace: Workspace, path: string, known: PathState[] = []): Promise<PathState> {
    const unstored = this.#unstored;
    return perform(
      workspace.parts.disk.entry(path, function* (content) {
        if (known.every(({ id }) => id !== content.id)) unstored.set(content.id, content);
        yield;
        return content.id;
      }),
    );
  }

  async inSnapshot(snapshot: SnapshotId, path: string): Promise<PathState> {
    return asFile(await perform(this.#reader.entry(snapshot, path)));
  }

  differences(before: SnapshotId, after: SnapshotId): Promise<Difference[]> {
    return perform(this.#reader.differences(before, after));
  }

  /** How the files of `workspace` differ from `base`. An ignore rule hides no change to a file that `base` holds. */
  async changesSince(base: SnapshotId, workspace: Workspace): Promise<{ now: SnapshotId; changes: Difference[] }> {
    const { snapshots, disk } = workspace.parts;
    const now = await snapshots.take(this.#chatId);
    const found = await perform(this.#reader.differences(base, now, (path) => disk.entry(path)));
    const { pinned } = await perform(this.#reader.manifest(base));
    const changes: Difference[] = [];
    for (const path of new Set([...found.map((each) => each.path), ...pinned.keys()])) {
      const [before, seen] = [await this.inSnapshot(base, path), await this.inSnapshot(now, path)];
      const read = seen.kind === "ignored" ? await this.onDisk(workspace, path, [before]) : seen;
      const after = read.kind === "special" ? ABSENT : read;
      if (!isSame(before, after)) changes.push({ path, before, after });
    }
    return { now, changes };
  }

  /** Stores `snapshot` with these files in place of its own. The store gives it up last of all. */
  async amended(snapshot: SnapshotId, files: Entries): Promise<SnapshotId> {
    const { snapshots } = this.#workspace.parts;
    const { roots, pinned } = await perform(this.#reader.manifest(snapshot));
    const contents = [...files.values()].flatMap(({ id }) => this.#unstored.get(id) ?? []);
    const amended = await snapshots.derive(this.#chatId, function* (put): Work<SnapshotId> {
      for (const content of contents) yield* put(content);
      return yield* put(contentOf(encodeManifest({ roots, pinned: new Map([...pinned, ...files]) })));
    });
    snapshots.refs.keep(this.#chatId, amended);
    return amended;
  }
}
