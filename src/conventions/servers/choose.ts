import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ServerEntry } from "./entry.ts";
import { expand, type Folders, spell } from "./variables.ts";

/** Equal for two entries that start or reach the same thing in the same way, in whichever dialect. */
function identityOf(entry: ServerEntry, folders: Folders): unknown {
  if (!entry.definition) return entry;
  const definition = expand({ ...entry, definition: entry.definition }, folders, spell);
  return definition.type === "stdio"
    ? { ...definition, cwd: resolve(entry.folder, definition.cwd ?? ".") }
    : definition;
}

/**
 * One entry for each server. Of those with one name the first wins: the settings, then the repository, then the user's
 * files. A repository's entry gives way if it is refused in any file, or if the user has the same anyway. What the agent
 * loads by itself comes before the rest.
 */
export function chooseEntries(
  entries: ServerEntry[],
  folders: Folders,
  isRefused: (entry: ServerEntry) => boolean,
  isLoaded: (entry: ServerEntry) => boolean,
): ServerEntry[] {
  const known = entries.map((entry) => ({ entry, identity: identityOf(entry, folders) }));
  type Known = (typeof known)[number];
  const isSame = (one: Known, other: Known): boolean => isDeepStrictEqual(one.identity, other.identity);
  const isTwin = (one: Known, other: Known): boolean =>
    one.entry.name === other.entry.name || (one.entry.source !== other.entry.source && isSame(one, other));
  const refused = known.filter(({ entry }) => isRefused(entry));
  const rankOf = (each: Known): number => {
    const { origin } = each.entry;
    if (origin === "settings") return 0;
    const isCopy = (): boolean => known.some((other) => other.entry.origin === "user" && isSame(each, other));
    if (origin === "repository" && refused.includes(each)) return 5;
    if (origin === "repository" && (isCopy() || refused.some((other) => isTwin(each, other)))) return 6;
    return (isLoaded(each.entry) ? 1 : 3) + (origin === "user" ? 1 : 0);
  };
  const chosen: Known[] = [];
  for (const each of known.map((one) => ({ ...one, rank: rankOf(one) })).sort((a, b) => a.rank - b.rank)) {
    if (!chosen.some((other) => isTwin(each, other))) chosen.push(each);
  }
  return chosen.map(({ entry }) => entry);
}

/** The user's own server of this name. It serves for as long as the repository's has no consent. */
export function usersNamesake({ name }: ServerEntry, entries: ServerEntry[]): ServerEntry | undefined {
  return entries.find((entry) => entry.origin === "user" && entry.name === name);
}
