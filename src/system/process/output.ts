import { stripVTControlCharacters } from "node:util";
import { Tail } from "./tail.ts";

/** Of a command's output, this much is kept from each end. */
const KEPT = 4_000_000;
const LATEST = 8000;

function printable(output: string): string {
  return stripVTControlCharacters(output)
    .replaceAll("\r\n", "\n")
    .replace(/[^\P{Cc}\t\n\r]/gu, "");
}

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
    return printable(this.#latest.read().text);
  }

  text(): string {
    const rest = this.#rest.read().text;
    const lost = this.#length - this.#head.length - rest.length;
    return printable(`${this.#head}${lost > 0 ? `\n[${lost} characters were not kept]\n` : ""}${rest}`);
  }
}
