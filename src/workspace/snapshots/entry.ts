import { z } from "zod";

const kind = z.enum(["file", "link", "folder", "absent", "large", "unreadable", "special", "ignored"]);

/** What a snapshot knows of one path. */
export interface PathState {
  kind: z.output<typeof kind>;
  /** The permission bits of a file or folder. */
  mode: number;
  /**
   * The hash of a file's bytes, a link's target or a folder's listing. For a large file, a hash of its size and time.
   */
  id: string;
}

export const ABSENT: PathState = { kind: "absent", mode: 0, id: "" };

/** The kinds whose content a snapshot does not hold, and why. */
export const NOT_COVERED: Partial<Record<PathState["kind"], string>> = {
  large: "too large for snapshots",
  unreadable: "not readable",
  special: "not a regular file",
  ignored: "ignored",
};

export function hasBytes(entry: PathState): boolean {
  return entry.kind === "file" || entry.kind === "link";
}

/** Only files are compared and restored; a folder is just the place where they are. */
export function asFile(entry: PathState): PathState {
  return entry.kind === "folder" ? ABSENT : entry;
}

export function isSame(a: PathState, b: PathState): boolean {
  return a.id === b.id && a.kind === b.kind && a.mode === b.mode;
}

const rows = z.array(z.tuple([z.string(), kind, z.int(), z.string()]));
const manifest = z.object({ roots: rows, pinned: rows });

export type Entries = Map<string, PathState>;

/**
 * A snapshot. `roots` has each workspace folder by name; `pinned` has the paths that a restore touches, the ignored
 * files that git tracks, and the user's versions of files that an agent went on to edit.
 */
export interface Manifest {
  roots: Entries;
  pinned: Entries;
}

function toRows(entries: Iterable<[string, PathState]>): z.output<typeof rows> {
  return Array.from(entries, ([name, { kind, mode, id }]) => [name, kind, mode, id]);
}

function fromRows(list: z.output<typeof rows>): Entries {
  return new Map(list.map(([name, kind, mode, id]) => [name, { kind, mode, id }]));
}

export function encodeFolder(entries: Iterable<[string, PathState]>): Buffer {
  return Buffer.from(JSON.stringify(toRows(entries)));
}

export function decodeFolder(bytes: Buffer): Entries {
  return fromRows(rows.parse(JSON.parse(bytes.toString())));
}

export function encodeManifest({ roots, pinned }: Manifest): Buffer {
  return Buffer.from(JSON.stringify({ roots: toRows(roots), pinned: toRows(pinned) }));
}

export function decodeManifest(bytes: Buffer): Manifest {
  const { roots, pinned } = manifest.parse(JSON.parse(bytes.toString()));
  return { roots: fromRows(roots), pinned: fromRows(pinned) };
}
