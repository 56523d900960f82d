/** Each character on the left is often typed as the one on the right. */
const LOOKALIKES: [RegExp, string][] = [
  [/[\u2018-\u201b]/g, "'"],
  [/[\u201c-\u201f]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, "-"],
  [/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, " "],
];

/** Every character keeps its place. */
export function withoutLookalikes(text: string): string {
  return LOOKALIKES.reduce((plain, [from, to]) => plain.replace(from, to), text);
}
