import type { Author, DiskChange, FileChange } from "../model/changes.ts";
import type { Role } from "../model/roles.ts";

/** Who wrote a file: a role of some chat, or the user in the editor. */
export type Writer = { chat: string; role: Role } | "user";

export interface Watch {
  /** Ends the watch, and names the author of each change. What only others explain is left out. */
  attribute(changes: DiskChange[], ours: (writer: Writer) => boolean): FileChange[];
  end(): void;
}

/** What a watch knows of one file. */
interface Trail {
  writers: Writer[];
  /** Its change time after the last known write. Absent while a write is under way. */
  changedAt?: number;
  /** It has also changed in some way that nobody told of. */
  strayed: boolean;
}

interface Watched {
  since: number;
  trails: Map<string, Trail>;
}

/** The disk does not say who changed a file, so every chat of a host tells this of the writes that it knows. */
export class Touches {
  readonly #watches = new Set<Watched>();
  readonly #changedAt: (path: string) => number;

  /** `changedAt` gives a file's change time, or 0 if there is no such file. */
  constructor(changedAt: (path: string) => number = () => 0) {
    this.#changedAt = changedAt;
  }

  /** An agent is about to write this file, which would hide any change that came just before. */
  expect(path: string): void {
    const now = this.#changedAt(path);
    for (const { since, trails } of this.#watches) {
      // `since` is cut to whole milliseconds, and a change time is not.
      const trail = trails.get(path) ?? { writers: [], strayed: Math.floor(now) > since };
      trails.set(path, { writers: trail.writers, strayed: hasStrayed(trail, now) });
    }
  }

  record(path: string, writer: Writer): void {
    const changedAt = this.#changedAt(path);
    for (const { trails } of this.#watches) {
      const { writers, strayed } = trails.get(path) ?? { writers: [] as Writer[], strayed: false };
      writers.push(writer);
      trails.set(path, { writers, strayed, changedAt });
    }
  }

  watch(): Watch {
    const watched: Watched = { since: Date.now(), trails: new Map() };
    this.#watches.add(watched);
    const end = (): void => void this.#watches.delete(watched);
    return {
      end,
      attribute: (changes, ours) => {
        end();
        return changes.flatMap((change) => {
          const trail = watched.trails.get(change.path);
          const author = trail
            ? authorOf(trail.writers, ours, hasStrayed(trail, this.#changedAt(change.path)))
            : "unknown";
          return author ? [{ ...change, author }] : [];
        });
      },
    };
  }
}

function hasStrayed({ strayed, changedAt }: Trail, now: number): boolean {
  return strayed || (changedAt !== undefined && changedAt !== now);
}

function authorOf(writers: Writer[], ours: (writer: Writer) => boolean, strayed: boolean): Author | undefined {
  if (writers.length === 0) return "unknown";
  const roles = new Set(writers.flatMap((writer) => (writer !== "user" && ours(writer) ? [writer.role] : [])));
  if (roles.size === 0) return undefined;
  if (strayed || !writers.every(ours)) return "mixed";
  return roles.size > 1 ? "both" : [...roles][0];
}
