import type { PathState } from "../snapshots/entry.ts";
import type { Difference } from "../snapshots/reader.ts";
import type { Versions } from "./versions.ts";

/** Among more new files than this, only one with the very same content is found. */
const MOST_COMPARED = 1000;
const LEAST_LIKENESS = 0.5;

/** The files that one side has added, each of which may be an older one under a new name. */
export class Renames {
  readonly #added: Set<Difference>;
  readonly #versions: Versions;
  readonly #lines = new Map<string, Set<string>>();

  constructor(changes: Difference[], versions: Versions) {
    this.#added = new Set(changes.filter(({ before, after }) => before.kind === "absent" && after.kind === "file"));
    this.#versions = versions;
  }

  /** The added file that is most like `old`, if they share half their lines. Each is given out once. */
  async take(old: PathState): Promise<Difference | undefined> {
    if (old.kind !== "file" || (await this.#linesOf(old)).size === 0) return undefined;
    let best = [...this.#added].find(({ after }) => after.id === old.id);
    let most = LEAST_LIKENESS;
    for (const added of best || this.#added.size > MOST_COMPARED ? [] : this.#added) {
      const [a, b] = [await this.#linesOf(old), await this.#linesOf(added.after)];
      const likeness = [...a].filter((line) => b.has(line)).length / Math.max(a.size, b.size);
      if (likeness >= most) [best, most] = [added, likeness];
    }
    if (best) this.#added.delete(best);
    return best;
  }

  async #linesOf(file: PathState): Promise<Set<string>> {
    const lines =
      this.#lines.get(file.id) ?? new Set((await this.#versions.bytes(file)).toString("latin1").match(/[^\r\n]+/g));
    this.#lines.set(file.id, lines);
    return lines;
  }
}
