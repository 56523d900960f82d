import type { Role } from "../model/roles.ts";
import type { Clock } from "../ports/clock.ts";
import type { FileTimes } from "../ports/file-times.ts";

/** Who wrote a file: a role of some chat, or the user, by a save in the editor or a restore. */
export type Writer = { chat: string; role: Role } | "user";

export interface Write {
  writer: Writer;
  at: number;
  /** The file was looked at just before, so this write hides no earlier change. */
  expected: boolean;
}

/** What is known of one file over a stretch of time. */
export interface Trail {
  writes: Write[];
  /** The times at which it changed in some way that nobody told of. */
  strays: number[];
}

/** The user's version of a file, which an agent then edited. The agent's change is counted from it. */
export interface UsersVersion {
  content: Uint8Array;
  /** How many writes of the trail it holds. */
  writes: number;
}

export interface Watch {
  /** The trail up to now of a file that has changed. */
  trailOf(path: string): Trail;
  /** The files in which the user's changes came first, and an agent's edit after them. */
  usersVersions(): Map<string, UsersVersion>;
  end(): void;
}

/** Hears of each write as it happens. */
export interface TouchListener {
  willWrite(path: string, by: "user" | "agent", unsaved?: Uint8Array): void;
  wrote(path: string, writer: Writer): void;
  noticed(path: string, isShown: boolean): void;
}

interface OpenTrail extends Trail {
  /** Its change time when it was last looked at. */
  changedAt: number;
  expected?: "user" | "agent";
  usersVersion?: UsersVersion;
}

interface Watched {
  since: number;
  trails: Map<string, OpenTrail>;
}

/** The disk does not say who changed a file, so every chat of a workspace tells this of the writes that it knows. */
export class Touches {
  readonly times: FileTimes;
  readonly #clock: Pick<Clock, "now">;
  readonly #read: (path: string) => Uint8Array | undefined;
  readonly #watches = new Set<Watched>();
  readonly #listeners = new Set<TouchListener>();

  constructor(clock: Pick<Clock, "now">, times: FileTimes, read: (path: string) => Uint8Array | undefined) {
    this.#clock = clock;
    this.times = times;
    this.#read = read;
  }

  /**
   * The file is about to be written, which would hide any change that came just before.
   * `unsaved`: the user's text in the editor, which an agent's edit is about to save along with itself.
   */
  expect(path: string, by: "user" | "agent" = "agent", unsaved?: Uint8Array): void {
    for (const listener of this.#listeners) listener.willWrite(path, by, unsaved);
    const changedAt = this.times.changedAt(path);
    for (const watched of this.#watches) {
      let { writes = [], usersVersion } = watched.trails.get(path) ?? {};
      const strays = this.#strays(watched, path, changedAt);
      const isUsersAlone = strays.length === 0 && writes.every(({ writer, expected }) => writer === "user" && expected);
      if (by === "agent" && isUsersAlone) {
        const content = unsaved ?? (writes.length > 0 ? this.#read(path) : undefined);
        usersVersion = content && { content, writes: writes.length };
      } else if (unsaved) {
        writes.push({ writer: "user", at: this.#clock.now(), expected: true });
      }
      watched.trails.set(path, { writes, strays, changedAt, expected: by, usersVersion });
    }
  }

  record(path: string, writer: Writer): void {
    for (const listener of this.#listeners) listener.wrote(path, writer);
    const [changedAt, at] = [this.times.changedAt(path), this.#clock.now()];
    for (const { trails } of this.#watches) {
      const { writes = [], strays = [], expected, usersVersion } = trails.get(path) ?? {};
      writes.push({ writer, at, expected: expected === (writer === "user" ? "user" : "agent") });
      trails.set(path, { writes, strays, changedAt, usersVersion });
    }
  }

  /** The editor has seen the file change on the disk, whoever did it. */
  notice(path: string, isShown: boolean): void {
    for (const listener of this.#listeners) listener.noticed(path, isShown);
  }

  /** Returns how to stop. */
  listen(listener: TouchListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  watch(): Watch {
    const watched: Watched = { since: this.#clock.now(), trails: new Map() };
    this.#watches.add(watched);
    return {
      trailOf: (path) => {
        const trail = watched.trails.get(path);
        if (!trail) return { writes: [], strays: [this.times.eventAt(path, watched.since)] };
        return { writes: [...trail.writes], strays: this.#strays(watched, path, this.times.changedAt(path)) };
      },
      usersVersions: () => {
        const versions = new Map<string, UsersVersion>();
        for (const [path, { writes, usersVersion }] of watched.trails)
          if (usersVersion && writes.some(({ writer }) => writer !== "user")) versions.set(path, usersVersion);
        return versions;
      },
      end: () => void this.#watches.delete(watched),
    };
  }

  #strays({ since, trails }: Watched, path: string, changedAt: number): number[] {
    const trail = trails.get(path);
    // `since` is cut to whole milliseconds, and a change time is not.
    if (!trail) return Math.floor(changedAt) > since ? [changedAt] : [];
    if (changedAt === trail.changedAt) return trail.strays;
    return [...trail.strays, changedAt || this.times.eventAt(path, since)];
  }
}
