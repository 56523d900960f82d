/** The end of a growing text, at most `limit` bytes of it, cut between characters. */
export class Tail {
  readonly #limit: number;
  #text = "";
  #truncated = false;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(text: string): void {
    this.#text += text;
    if (this.#text.length > 2 * this.#limit) this.#trim();
  }

  read(): { text: string; truncated: boolean } {
    this.#trim();
    return { text: this.#text, truncated: this.#truncated };
  }

  #trim(): void {
    if (Buffer.byteLength(this.#text) <= this.#limit) return;
    const bytes = Buffer.from(this.#text);
    let start = bytes.length - this.#limit;
    while (((bytes[start] ?? 0) & 0xc0) === 0x80) start++;
    this.#text = bytes.toString("utf8", start);
    this.#truncated = true;
  }
}
