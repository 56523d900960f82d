import { createHash } from "node:crypto";

/** Pairs of a cumulative share and the value there, from 0 to 1. */
export type Quantiles = [share: number, value: number][];

/** The same draws for the same seed, on any machine. */
export class Random {
  readonly #seed: string;
  #drawn = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  fraction(): number {
    return (
      createHash("sha256")
        .update(`${this.#seed} ${this.#drawn++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }

  index(length: number): number {
    return Math.floor(this.fraction() * length);
  }

  pick<Item>(items: readonly Item[]): Item {
    const item = items[this.index(items.length)];
    if (item === undefined) throw new Error("There is nothing to pick from.");
    return item;
  }

  /** Log-uniform, as sizes tend to be. */
  between(low: number, high: number): number {
    return Math.round(low * (high / low) ** this.fraction());
  }

  from(quantiles: Quantiles): number {
    const share = this.fraction();
    const above = quantiles.findIndex(([limit]) => share < limit);
    const [[from, low], [to, high]] = quantiles.slice(above - 1, above + 1) as [Quantiles[0], Quantiles[0]];
    return Math.round(low * (high / low) ** ((share - from) / (to - from)));
  }
}
