import type { Outcome } from "./tool.ts";

const MOST_CHARACTERS = 16_000;
const MOST_RESULTS = MOST_CHARACTERS / 2;

/** What a search tells the model: results up to a number and a size, and whether there were more. */
export class Listing {
  readonly most: number;
  readonly #lines: string[] = [];
  #results = 0;
  #size = 0;
  #hasMore = false;

  constructor(limit: number) {
    this.most = Math.min(Math.max(1, Math.floor(limit)), MOST_RESULTS);
  }

  /** False once it is full. A line of context is no result. */
  add(line: string, isResult = true): boolean {
    this.#hasMore = (isResult && this.#results >= this.most) || this.#size > MOST_CHARACTERS;
    if (this.#hasMore) return false;
    this.#lines.push(line);
    this.#size += line.length;
    if (isResult) this.#results++;
    return true;
  }

  addAll(lines: Iterable<string>, prefix = ""): this {
    for (const line of lines) if (!this.add(prefix + line)) break;
    return this;
  }

  /** `complaint` says what could not be searched. */
  outcome(complaint?: string): Outcome {
    const notes = [
      ...(this.#hasMore ? [`There are more than these ${this.#results}. Narrow the search.`] : []),
      ...(complaint ? [`Not everything could be searched. ${complaint}`] : []),
    ];
    return { text: this.#lines.join("\n") || "(nothing found)", notes };
  }
}
