import type { Cut } from "../ports/secrets.ts";
import { literalPattern } from "./strings.ts";

/** No shorter text is masked: it would turn up by chance. */
export const SHORTEST_VALUE = 6;
const LONGEST_NAME = 60;
const MASK = /\[masked secret [\w.#-]{1,80}\]/g;
const WORD_OR_NUMBER = /^([a-z]{1,15}|\d+)$/i;
const ALPHANUMERIC = /[a-z\d]/i;

interface Span {
  start: number;
  end: number;
  mask: string;
}

/** Why `text` may not be written or run, if it has a mask that `before` lacks. */
export function objectionToMasks(text: string, before = ""): string | undefined {
  const added = text.match(MASK)?.find((mask) => !before.includes(mask));
  return (
    added &&
    `${added} only stands for a secret, so it cannot be written or run. Have the program load the value from its file, or ask the user.`
  );
}

/** Secret values, each with a mask of its own. Masking takes one pass over a text, however many there are. */
export class Masks {
  readonly #masks = new Map<string, string>();
  readonly #values = new Map<string, string>();
  readonly #perName = new Map<string, number>();
  /** By their first characters, the longest first. */
  readonly #byHead = new Map<string, string[]>();
  #heads: RegExp | undefined;

  get size(): number {
    return this.#masks.size;
  }

  add(name: string, value: string): void {
    if (value.length < SHORTEST_VALUE || this.#masks.has(value) || value.match(MASK)) return;
    const label = name.replace(/[^\w.-]/g, "_").slice(0, LONGEST_NAME);
    const count = (this.#perName.get(label) ?? 0) + 1;
    const mask = `[masked secret ${label}${count > 1 ? `#${count}` : ""}]`;
    this.#perName.set(label, count);
    this.#masks.set(value, mask);
    this.#values.set(mask, value);
    const head = value.slice(0, SHORTEST_VALUE);
    const alike = [...(this.#byHead.get(head) ?? []), value].sort((a, b) => b.length - a.length);
    this.#byHead.set(head, alike);
    this.#heads = undefined;
  }

  mask(text: string, cut: Cut = {}): string {
    if (this.size === 0) return text;
    let [masked, from] = ["", 0];
    for (const { start, end, mask } of this.#spans(text, cut)) {
      masked += text.slice(from, start) + mask;
      from = end;
    }
    return masked + text.slice(from);
  }

  unmask(text: string, original: string): string {
    return text.replace(MASK, (mask) => {
      const value = this.#values.get(mask);
      return value && original.includes(value) && !original.includes(mask) ? value : mask;
    });
  }

  settledLength(text: string): number {
    if (this.size === 0) return text.length;
    const spans = [...this.#spans(text, { end: true })];
    const last = spans.at(-1);
    if (last?.end === text.length) return last.start;
    const heads = [...this.#byHead.keys()];
    for (let at = Math.max(last?.end ?? 0, text.length - SHORTEST_VALUE + 1); at < text.length; at++) {
      const rest = text.slice(at);
      if (heads.some((head) => head.startsWith(rest))) return at;
    }
    return text.length;
  }

  *#spans(text: string, cut: Cut): Generator<Span> {
    // Masks are passed over, so that masking twice changes nothing.
    this.#heads ??= new RegExp([MASK.source, ...[...this.#byHead.keys()].map(literalPattern), "…"].join("|"), "g");
    const heads = this.#heads;
    const first = cut.start ? this.#endOfValueAt(text, 0) : undefined;
    if (first) yield first;
    for (let from = first?.end ?? 0; ; ) {
      heads.lastIndex = from;
      const found = heads.exec(text);
      if (!found) return;
      const { 0: head, index } = found;
      const span = head === "…" ? this.#endOfValueAt(text, index + 1) : this.#valueAt(text, index, head, cut);
      if (span) yield span;
      from = span?.end ?? index + (head.length > SHORTEST_VALUE ? head.length : 1);
    }
  }

  /** A whole value, or its start if the text is cut there. */
  #valueAt(text: string, start: number, head: string, cut: Cut): Span | undefined {
    for (const value of this.#byHead.get(head) ?? []) {
      const end = start + sharedLength(text, start, value);
      const isThere = end - start === value.length || text[end] === "…" || (cut.end && end === text.length);
      const isInWord = WORD_OR_NUMBER.test(value) && ALPHANUMERIC.test(text.charAt(start - 1) + text.charAt(end));
      if (isThere && !isInWord) return { start, end, mask: this.#masks.get(value) ?? "" };
    }
    return undefined;
  }

  /** What is left of a value whose start was cut off. */
  #endOfValueAt(text: string, start: number): Span | undefined {
    const head = text.slice(start, start + SHORTEST_VALUE);
    if (head.length < SHORTEST_VALUE || /\s/.test(head)) return undefined;
    for (const [value, mask] of this.#masks) {
      const at = value.indexOf(head, 1);
      if (at < 0) continue;
      const end = start + sharedLength(text, start, value.slice(at));
      if (end - start === value.length - at || end === text.length || text[end] === "…") return { start, end, mask };
    }
    return undefined;
  }
}

function sharedLength(text: string, start: number, value: string): number {
  let length = 0;
  while (length < value.length && text[start + length] === value[length]) length++;
  return length;
}
