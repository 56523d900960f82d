import { lastFrame } from "./screen.ts";
import { Tail } from "./tail.ts";

/** Of a command's output, this much is kept from each end. */
const KEPT = 4_000_000;
const LATEST = 8000;

/** Hides secrets. `cut` tells the ends at which the text may hold only a part of one. */
export type Mask = (text: string, cut: { start: boolean; end: boolean }) => string;

/** What a command has printed, without control codes or secrets, in bounded memory. */
export class CommandOutput {
  /** No more will come. */
  isComplete = false;
  readonly #mask: Mask;
  #head = "";
  readonly #rest = new Tail(KEPT);
  readonly #latest = new Tail(LATEST);
  #length = 0;

  constructor(mask: Mask = (text) => text) {
    this.#mask = mask;
  }

  add(chunk: string): void {
    this.#length += chunk.length;
    this.#latest.add(chunk);
    if (this.#head.length < KEPT) this.#head += chunk;
    else this.#rest.add(chunk);
  }

  /** The last few screens. */
  latest(): string {
    const { text, truncated } = this.#latest.read();
    return this.#shown(text, truncated);
  }

  /** How much has come so far, as a place for `text` to start from. */
  get length(): number {
    return this.#length;
  }

  text(from = 0): string {
    const rest = this.#rest.read().text;
    const restFrom = this.#length - rest.length;
    const lost = restFrom - Math.max(from, this.#head.length);
    const [first, last] = [this.#head.slice(from), rest.slice(Math.max(0, from - restFrom))];
    if (lost <= 0) return this.#shown(first + last, from > 0);
    return `${this.#shown(first, from > 0, true)}\n[${lost} characters were not kept]\n${this.#shown(last, true)}`;
  }

  /** Masking comes last, since a chunk's end or a colour code may lie within a secret. */
  #shown(text: string, start: boolean, end = !this.isComplete): string {
    return this.#mask(lastFrame(text), { start, end });
  }
}
