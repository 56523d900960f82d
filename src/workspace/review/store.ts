import { appendFileSync, readFileSync, rmSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import {
  ageOf,
  checkedId,
  isId,
  makePrivateDir,
  namesIn,
  PRIVATE_FILE,
  readRecord,
  unlessMissing,
  writePrivateFile,
} from "../../store/disk.ts";
import { digest } from "../../system/digest.ts";
import { CHARSETS, type Charset, MARKS, type Mark } from "./page.ts";
import type { Line, Weave } from "./weave.ts";

/** A save reaches the disk within this time of being announced. */
const SAVE_MS = 2000;

/** All that is under review in one file. */
export interface FileRecord extends Weave {
  /** Absolute, with links resolved. */
  path: string;
  /** The paths that it had before it was renamed, under which chats still list it. */
  formerPaths?: string[];
  /** Of the file that its lines are from. */
  mark?: Mark;
  charset?: Charset;
  /** The change that made the file, and the file's mode. Reverting all of it deletes the file. */
  created?: { id: number; mode: number };
  /** The latest change that has no lines to show, as to a binary file, and the digest of what it left. */
  whole?: { id: number; left: string };
  /** When the last turn that changed it ended. A commit after that is the user's word on it. */
  restsSince?: number;
}

const changeSchema = z.object({
  chat: z.string(),
  turn: z.string(),
  at: z.number(),
  byCommand: z.boolean().optional(),
  isBack: z.boolean().optional(),
  decided: z.object({ as: z.enum(["kept", "reverted"]), at: z.number() }).optional(),
  told: z.boolean().optional(),
  leftAs: z.string().optional(),
  place: z.object({ restored: z.int(), landmarks: z.array(z.string()) }).optional(),
  endings: z.object({ before: z.string(), after: z.string() }).optional(),
  marks: z.object({ before: z.enum(MARKS), after: z.enum(MARKS) }).optional(),
});
const lineSchema = z.object({
  text: z.string(),
  gone: z.boolean().optional(),
  added: z.int().optional(),
  removed: z.int().optional(),
  isForeign: z.boolean().optional(),
});
const recordSchema = z.object({
  path: z.string(),
  formerPaths: z.array(z.string()).optional(),
  mark: z.enum(MARKS).optional(),
  charset: z.enum(CHARSETS).optional(),
  lines: z.array(z.union([z.string().transform((text): Line => ({ text })), lineSchema])),
  changes: z.array(z.tuple([z.int(), changeSchema])).transform((pairs) => new Map(pairs)),
  created: z.object({ id: z.int(), mode: z.int() }).optional(),
  whole: z.object({ id: z.int(), left: z.string() }).optional(),
  restsSince: z.number().optional(),
});

function stampOf(file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

/** The records on the disk, which all windows of a folder share. Each read sees what another has written. */
export class ReviewStore {
  readonly #dir: string;
  readonly #files: string;
  readonly #cache = new Map<string, { stamp: string | undefined; record: FileRecord | undefined; path?: string }>();

  constructor(stateDir: string) {
    this.#dir = join(stateDir, "review", "v1");
    this.#files = join(this.#dir, "files");
  }

  read(path: string): FileRecord | undefined {
    return this.#load(`${digest(path)}.json`);
  }

  *all(): Generator<FileRecord> {
    for (const name of namesIn(this.#files)) {
      const record = this.#load(name);
      if (record) yield record;
    }
  }

  /** A record without changes is removed. */
  write(record: FileRecord): void {
    const name = `${digest(record.path)}.json`;
    const file = join(this.#files, name);
    const lines = record.lines.map((line) => ((line.added ?? line.removed) === undefined ? line.text : line));
    const isEmpty = record.changes.size === 0;
    if (isEmpty) rmSync(file, { force: true });
    else writePrivateFile(file, JSON.stringify({ ...record, lines, changes: [...record.changes] }));
    this.#cache.set(name, { stamp: stampOf(file), record: isEmpty ? undefined : record, path: record.path });
  }

  /** Tells the path of each record that is written or removed. Returns how to stop. */
  watch(listener: (path: string) => void): () => void {
    makePrivateDir(this.#files);
    const watcher = watch(this.#files, { persistent: false }, (_, name) => {
      const path = name && (this.#cache.get(name)?.path ?? this.#load(name)?.path);
      if (path) listener(path);
    });
    // The folder was removed, and its records with it.
    watcher.on("error", () => watcher.close());
    return () => watcher.close();
  }

  /** Notes that what these turns did to the file is accounted for: it is in the record, or it was decided. */
  cover(chat: string, path: string, turns: readonly string[]): void {
    makePrivateDir(join(this.#dir, "turns"));
    const marks = turns.map((turn) => `\n${digest(turn + path)}`).join("");
    appendFileSync(join(this.#dir, "turns", checkedId(chat)), marks, { mode: PRIVATE_FILE });
  }

  coverage(): (path: string, turn: string) => boolean {
    const dir = join(this.#dir, "turns");
    const lists = namesIn(dir).map((chat) => unlessMissing(() => readFileSync(join(dir, chat), "latin1")) ?? "");
    const marks = new Set(lists.flatMap((list) => list.split("\n")));
    return (path, turn) => marks.has(digest(turn + path));
  }

  /** The chats that have ever put something up for review, and have not been forgotten. */
  chats(): string[] {
    return namesIn(join(this.#dir, "turns")).filter(isId);
  }

  uncover(chat: string): void {
    rmSync(join(this.#dir, "turns", checkedId(chat)), { force: true });
  }

  /** For a window whose agents run a command, and would put the user's save in this one down to it. */
  announceSave(path: string): void {
    const dir = join(this.#dir, "saves");
    for (const name of namesIn(dir)) if (ageOf(join(dir, name)) > 86_400_000) rmSync(join(dir, name), { force: true });
    writePrivateFile(join(dir, digest(path)), "");
  }

  /** Whether the user saved the file in another window between these times. */
  wasSaved(path: string, from: number, to: number): boolean {
    const at = statSync(join(this.#dir, "saves", digest(path)), { throwIfNoEntry: false })?.mtimeMs;
    return at !== undefined && at <= to && (at >= from || at >= to - SAVE_MS);
  }

  #load(name: string): FileRecord | undefined {
    if (!name.endsWith(".json")) return undefined;
    const file = join(this.#files, name);
    const [stamp, known] = [stampOf(file), this.#cache.get(name)];
    if (known?.stamp === stamp) return known?.record;
    const record = readRecord(file, recordSchema);
    this.#cache.set(name, { stamp, record, path: record?.path ?? known?.path });
    return record;
  }
}
