function isSubsequence(letters: string, text: string): boolean {
  let from = 0;
  for (const letter of letters) {
    from = text.indexOf(letter, from) + 1;
    if (from === 0) return false;
  }
  return true;
}

/** Lower is better; `undefined` is no match. */
function tierOf(query: string, path: string): number | undefined {
  if (!isSubsequence(query, path)) return undefined;
  const name = path.slice(path.lastIndexOf("/", path.length - 2) + 1);
  if (name.startsWith(query)) return 0;
  if (name.includes(query)) return 1;
  if (path.includes(query)) return 2;
  return isSubsequence(query, name) ? 3 : 4;
}

/** The best matches, as in Quick Open: by name before by folder, and shorter paths first. */
export function rank<Item extends { label: string }>(query: string, items: Item[], count: number): Item[] {
  const wanted = query.toLowerCase().replaceAll("\\", "/").normalize();
  const tiers: Item[][] = [[], [], [], [], []];
  for (const item of items) tiers[tierOf(wanted, item.label.toLowerCase().normalize()) ?? -1]?.push(item);
  const best: Item[] = [];
  for (const tier of tiers) {
    if (best.length < count)
      best.push(...tier.sort((a, b) => a.label.length - b.label.length).slice(0, count - best.length));
  }
  return best;
}
