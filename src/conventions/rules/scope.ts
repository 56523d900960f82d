import { within } from "../../system/files/paths.ts";
import type { Finder, Found } from "../finder.ts";
import type { Header } from "../header.ts";
import { isUsers, type Product } from "../places.ts";
import { matcherOf } from "./globs.ts";

/** When a rule applies, among the files below the folder that it belongs to. */
export type Scope =
  | { type: "always" }
  | { type: "globs"; globs: string[] }
  /** The model reads it when the description fits its work. */
  | { type: "described"; description: string }
  | { type: "mentioned" };

/** These products' rules wait for a reason to apply. The others' apply always, unless they name files. */
const ON_DEMAND: Product[] = ["copilot", "cursor"];
const EVERY_FILE = /^\*\*(\/\*{1,2})?$|^\*$/;

export function scopeOf(product: Product, header: Header): Scope {
  // Rules are copied from one product's folder to another's, header and all.
  const globs = ["paths", "globs", "applyTo"].flatMap((key) => header.list(key));
  const coversAll = globs.some((glob) => EVERY_FILE.test(glob)) && !globs.some((glob) => glob.startsWith("!"));
  if (header.flag("alwaysApply") || coversAll) return { type: "always" };
  if (globs.length > 0) return { type: "globs", globs };
  if (!ON_DEMAND.includes(product)) return { type: "always" };
  const description = header.text("description");
  return description ? { type: "described", description } : { type: "mentioned" };
}

type Scoped = Found & { scope: Scope };

/** It belongs to a folder below the workspace's. */
export function isNested({ place, base }: Found, { folders }: Finder): boolean {
  return !isUsers(place) && !folders.includes(base);
}

/** It applies to all work in the workspace. */
export function isStanding(rule: Scoped, finder: Finder): boolean {
  return rule.scope.type === "always" && !isNested(rule, finder);
}

/** Whether a rule that is not standing comes with one of these files of the project's. */
export function covers(rule: Scoped, paths: string[], finder: Finder): boolean {
  const { scope, base, place } = rule;
  const below = paths.filter((path) => isUsers(place) || within(base, path));
  if (scope.type === "mentioned" || below.length === 0) return false;
  if (scope.type !== "globs") return isNested(rule, finder);
  // In a package, people write globs from its folder or from the workspace's.
  const starts = isUsers(place) ? finder.folders : [base, ...(isNested(rule, finder) ? finder.folders : [])];
  const fits = matcherOf(scope.globs.join("\n"));
  return starts.flatMap((start) => below.flatMap((path) => within(start, path) || [])).some(fits);
}
