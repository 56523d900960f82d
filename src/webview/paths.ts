import { computed } from "@preact/signals";
import { relativePaths } from "../fusion/text/relative-paths.ts";
import { surroundings } from "./store.ts";

/** As text, since the surroundings come as new objects whenever any part of them changes. */
const folders = computed(() => JSON.stringify(surroundings.value.folders ?? []));
const shortener = computed(() => relativePaths(JSON.parse(folders.value)));

/**
 * The text with its paths relative to the shown chat's folders. It reads a signal, so the caller is no longer drawn
 * again just because its parent is: one that shows an entry must watch that itself.
 */
export function relative(text: string): string {
  return shortener.value(text);
}
