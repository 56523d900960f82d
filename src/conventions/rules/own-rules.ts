import { existsSync } from "node:fs";
import { join } from "node:path";
import { within } from "../../system/files/paths.ts";
import type { Finder } from "../finder.ts";
import { isUsers, type Place } from "../places.ts";
import { type Rule, readRules, withImports } from "./files.ts";

/** The rules that an outside agent loads by itself, from its working folder. Patterns are those of `PLACES`. */
export interface OwnRules {
  reads: string[];
  /** It reads this one only where it finds none of `unless`. */
  fallback?: { reads: string; unless: string[] };
  /** Files that it alone reads. They often copy, link to or import another. */
  alsoReads?: string[];
  /** It also finds those of the folders below. */
  nested?: boolean;
  followsImports?: boolean;
  /** It may read more than is known, so the other rules are only named to it. */
  uncertain?: boolean;
}

/** The texts that the agent has, or will have, without Fusion. */
export function textsLoadedBy(own: OwnRules, rules: Rule[], finder: Finder, cwd: string): Set<string> {
  const above = finder.folders.filter((folder) => within(folder, cwd) !== undefined);
  const loads = (rule: Rule): boolean => {
    const { place, base } = rule;
    const isReached = isUsers(place) || above.includes(base) || (own.nested && within(cwd, base) !== undefined);
    // Unlike Fusion, agents take a name only as the disk does.
    const isSpelled = place.pattern.includes("*") || finder.isSpelledExactly(rule);
    if (!isReached || !isSpelled) return false;
    if (place.pattern !== own.fallback?.reads) return own.reads.includes(place.pattern);
    return !own.fallback.unless.some((name) => [...above, base].some((folder) => existsSync(join(folder, name))));
  };
  const further = (own.alsoReads ?? []).map((pattern): Place => ({ kind: "rule", product: "agents", pattern }));
  const loaded = [...rules.filter(loads), ...readRules(finder, further, above)];
  const imported = own.followsImports ? loaded.flatMap((rule) => withImports(finder, rule)) : [];
  return new Set([...loaded, ...imported].map(({ text }) => text));
}
