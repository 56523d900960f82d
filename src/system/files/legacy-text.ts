import { legible, linesOf, type TextFile } from "./text-file.ts";

const BEYOND_ASCII = /\P{ASCII}/u;

/**
 * An agent saw a file of unknown encoding with every byte beyond ASCII blanked. This puts those lines back as they were,
 * or gives `undefined` if it has changed or written such a line.
 */
export function restoreLegacyLines(before: TextFile, after: string): string | undefined {
  const [stored, shown, written] = [linesOf(before.text), linesOf(legible(before)), linesOf(after)];
  // Blanked lines can look alike, so they are told apart by their order, and all of them must still be there.
  const places = [...shown.keys()].filter((place) => BEYOND_ASCII.test(shown[place] ?? ""));
  const blanked = written.filter((line) => BEYOND_ASCII.test(line));
  if (blanked.join("") !== places.map((place) => shown[place]).join("")) return undefined;
  let next = 0;
  return written.map((line) => (BEYOND_ASCII.test(line) ? stored[places[next++] ?? 0] : line)).join("");
}
