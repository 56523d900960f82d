import { lastFrame } from "./screen.ts";
import { Tail } from "./tail.ts";

/** Of a command's output, this much is kept from each end. */
const KEPT = 4_000_000;
const LATEST = 8000;

/** What a command has printed, without control codes, in bounded memory. */
export class CommandOutput {
  #head = "";
  readonly #rest = new Tail(KEPT);
  readonly #latest = new Tail(LATEST);
  #length = 0;

  add(chunk: string): void {
    this.#length += chunk.length;
    this.#latest.add(chunk);
    if (this.#head.length < KEPT) this.#head += chunk;
    else this.#rest.add(chunk);
  }

  /** The last few screens. */
  latest(): string {
    return lastFrame(this.#latest.read().text);
  }

  /** How much has come so far, as a place for `text` to start from. */
  get length(): number {
    return this.#length;
  }

  text(from = 0): string {
    const rest = this.#rest.read().text;
    const restFrom = this.#length - rest.length;
    const lost = restFrom - Math.max(from, this.#head.length);
    const gap = lost > 0 ? `\n[${lost} characters were not kept]\n` : "";
    return lastFrame(this.#head.slice(from) + gap + rest.slice(Math.max(0, from - restFrom)));
  }
}
