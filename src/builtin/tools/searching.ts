import { statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { realPath, within } from "../../system/files/paths.ts";
import type { SecretFiles } from "../../system/files/secret-files.ts";
import { filesIn } from "../../system/search/folder.ts";
import type { FileGlob } from "../../system/search/glob.ts";
import { type Line, linesInFiles, linesInText, patternArguments, type Query } from "../../system/search/lines.ts";
import { Ripgrep } from "../../system/search/ripgrep.ts";
import type { Listing } from "./listing.ts";
import type { Outcome } from "./tool.ts";

/** From the bundle, in `dist/builtin/`. */
const HOME = fileURLToPath(new URL("../..", import.meta.url));

const MOST_HELD_NAMES = 5;

interface Place {
  cwd: string;
  /** The file or folder to search. */
  root: string;
}

interface Selected {
  folder: string;
  /** Makes a path from `folder` into the name that the model should write. */
  prefix: string;
  paths: Iterable<string>;
}

export async function findFiles(place: Place, glob: string, listing: Listing, signal: AbortSignal): Promise<Outcome> {
  const ripgrep = new Ripgrep(HOME, signal);
  const { paths, prefix } = await select(ripgrep, place, glob);
  return listing.addAll(paths, prefix).outcome(ripgrep.complaint);
}

/** The files that `secrets` has are only named. */
export async function grepFiles(
  place: Place,
  query: Query & { glob?: string | undefined },
  listing: Listing,
  signal: AbortSignal,
  secrets?: SecretFiles,
): Promise<Outcome> {
  const ripgrep = new Ripgrep(HOME, signal);
  const { folder, prefix, paths } = await select(ripgrep, place, query.glob, patternArguments(query));
  const spellings = [...new Set([folder, realPath(folder)])];
  const held: string[] = [];
  function* openPaths(): Generator<string> {
    for (const path of paths) {
      if (spellings.some((dir) => secrets?.has(join(dir, path)))) held.push(prefix + path);
      else yield path;
    }
  }
  await show(linesInFiles(ripgrep, folder, openPaths(), query, listing.most + 1), prefix, listing);
  const names = held.slice(0, MOST_HELD_NAMES).join(", ") + (held.length > MOST_HELD_NAMES ? " and more" : "");
  const note = names && `Held back, since they may hold secrets: ${names}. Reading one asks the user.`;
  const { text, notes = [] } = listing.outcome(ripgrep.complaint);
  return { text, notes: note ? [...notes, note] : notes };
}

export async function grepText(text: string, query: Query, listing: Listing, signal: AbortSignal): Promise<Outcome> {
  const ripgrep = new Ripgrep(HOME, signal);
  await show(linesInText(ripgrep, text, query, listing.most + 1), "", listing);
  return listing.outcome(ripgrep.complaint);
}

/** A file that is named is taken whatever the glob and the ignore rules say. */
async function select(ripgrep: Ripgrep, { cwd, root }: Place, pattern?: string, holding?: string[]): Promise<Selected> {
  const stats = statSync(root);
  if (!stats.isFile() && !stats.isDirectory()) throw new Error(`${root} is not a regular file.`);
  const folder = stats.isFile() ? dirname(root) : root;
  const inner = within(cwd, folder);
  const prefix = inner === undefined ? join(folder, sep) : inner && `${inner}/`;
  if (stats.isFile()) return { folder, prefix, paths: [basename(root)] };
  let glob: FileGlob | undefined;
  if (pattern) glob = (await import("../../system/search/glob.ts")).fileGlob(pattern, root, inner ? prefix : "");
  return { folder, prefix, paths: await filesIn(ripgrep, root, { glob, holding }) };
}

/** No space follows the line's number, since a model would copy it as indentation. */
async function show(lines: AsyncIterable<Line>, prefix: string, listing: Listing): Promise<void> {
  for await (const { path, number, matches, text } of lines) {
    if (!listing.add(`${path && `${prefix}${path}:`}${number}${matches ? ":" : "-"}${text}`, matches)) return;
  }
}
