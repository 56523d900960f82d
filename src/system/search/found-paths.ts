import { StringDecoder } from "node:string_decoder";

const SORTED_AHEAD = 1000;

/**
 * The paths that ripgrep prints, in whatever order its threads finish, given back sorted. A search shows a few hundred
 * of perhaps 100,000, so only the first are sorted as they come, and the rest if they are ever asked for.
 */
export class FoundPaths {
  readonly #isWanted: (path: string) => boolean;
  readonly #printed: { text: string; skipped: number }[] = [];
  #first: string[] = [];
  /** `#first` holds every path that comes before this one. */
  #bound: string | undefined;

  constructor(isWanted = (_path: string): boolean => true) {
    this.#isWanted = isWanted;
  }

  /** Each path in `output` begins with `start`, which is dropped, and ends with NUL. */
  async read(output: AsyncIterable<Buffer>, start: string): Promise<void> {
    const decoder = new StringDecoder();
    let rest = "";
    for await (const chunk of output) {
      const text = rest + decoder.write(chunk);
      rest = text.slice(text.lastIndexOf("\0") + 1);
      this.#take(text, start.length);
    }
  }

  add(paths: string[]): void {
    this.#take(paths.map((path) => `${path}\0`).join(""), 0);
  }

  *[Symbol.iterator](): Generator<string> {
    yield* this.#first.sort();
    const bound = this.#bound;
    if (bound === undefined) return;
    const others: string[] = [];
    for (const { text, skipped } of this.#printed) {
      eachPath(text, skipped, (path) => path >= bound && this.#isWanted(path) && others.push(path));
    }
    yield* others.sort();
  }

  #take(text: string, skipped: number): void {
    this.#printed.push({ text, skipped });
    eachPath(text, skipped, (path) => {
      if ((this.#bound !== undefined && path >= this.#bound) || !this.#isWanted(path)) return;
      if (this.#first.push(path) < 2 * SORTED_AHEAD) return;
      const bound = this.#first.sort()[SORTED_AHEAD] ?? path;
      this.#first.length = this.#first.indexOf(bound);
      this.#bound = bound;
    });
  }
}

function eachPath(text: string, skipped: number, visit: (path: string) => void): void {
  for (let from = 0, end = text.indexOf("\0"); end >= 0; from = end + 1, end = text.indexOf("\0", from)) {
    visit(text.slice(from + skipped, end));
  }
}
