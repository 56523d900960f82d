import type { Role, ToolCall } from "./agent.ts";
import type { Author, DiskChange, FileChange } from "./files.ts";

/** Who wrote a file: a role of some chat, or the user in the editor. */
export type Writer = { chat: string; role: Role } | "user";

export interface Watch {
  /** Ends the watch, and names the author of each change. What only others explain is left out. */
  attribute(changes: DiskChange[], ours: (writer: Writer) => boolean): FileChange[];
  end(): void;
}

/** The disk does not say who changed a file, so every chat of a host tells this of the writes that it knows. */
export class Touches {
  readonly #watches = new Set<Map<string, Writer[]>>();

  record(path: string, writer: Writer): void {
    for (const writers of this.#watches) {
      const known = writers.get(path);
      if (known) known.push(writer);
      else writers.set(path, [writer]);
    }
  }

  watch(): Watch {
    const writers = new Map<string, Writer[]>();
    this.#watches.add(writers);
    const end = (): void => void this.#watches.delete(writers);
    return {
      end,
      attribute(changes, ours) {
        end();
        return changes.flatMap((change) => {
          const author = authorOf(writers.get(change.path) ?? [], ours);
          return author ? [{ ...change, author }] : [];
        });
      },
    };
  }
}

function authorOf(writers: Writer[], ours: (writer: Writer) => boolean): Author | undefined {
  if (writers.length === 0) return "unknown";
  const roles = new Set(writers.flatMap((writer) => (writer !== "user" && ours(writer) ? [writer.role] : [])));
  if (roles.size === 0) return undefined;
  if (!writers.every(ours)) return "mixed";
  return roles.size > 1 ? "both" : [...roles][0];
}

export function writesFiles({ kind }: Pick<ToolCall, "kind">): boolean {
  return kind === "edit" || kind === "delete" || kind === "move";
}

export function onlyReads({ kind }: Pick<ToolCall, "kind">): boolean {
  return kind === "read" || kind === "search" || kind === "think" || kind === "fetch";
}

export function pathsOf(call: { locations: { path: string }[]; diffs?: { path: string }[] }): string[] {
  return [...new Set([...call.locations, ...(call.diffs ?? [])].map(({ path }) => path))];
}
