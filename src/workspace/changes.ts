import { isUtf8 } from "node:buffer";
import type { DiskChange } from "../fusion/model/changes.ts";
import { hunksBetween } from "../fusion/text/hunks.ts";
import type { Work } from "../store/work.ts";
import { countLineChanges, countLines, type LineCounts } from "./line-counts.ts";
import { hasBytes, type PathState } from "./snapshots/entry.ts";
import { MB } from "./snapshots/limits.ts";
import type { ObjectStore } from "./snapshots/objects.ts";
import type { Difference } from "./snapshots/reader.ts";

const MAX_TEXT_BYTES = 4 * MB;
/** The exact algorithm takes time in the square of this. */
const MAX_EDITS = 500;
/** A longer file is only named, so that the other files' diffs still fit. */
const MAX_PATCHED_LINES = 100_000;
const CONTEXT_LINES = 2;

export function* describeChanges(objects: ObjectStore, differences: Difference[]): Work<DiskChange[]> {
  const changes: DiskChange[] = [];
  for (const difference of differences) {
    const { path, before, after } = difference;
    const status = before.kind === "absent" ? "added" : after.kind === "absent" ? "deleted" : "modified";
    changes.push({ path, status, ...(yield* countsOf(objects, difference)) });
    yield;
  }
  return changes;
}

/** A unified diff, or `undefined` if it would be longer than `maxLength`. A secret file is only named. */
export function* unifiedDiff(
  objects: ObjectStore,
  differences: Difference[],
  maxLength: number,
  isSecret: (path: string) => boolean = () => false,
): Work<string | undefined> {
  let diff = "";
  for (const difference of differences) {
    const { path } = difference;
    const part = isSecret(path)
      ? `--- ${path}\n+++ ${path}\n(held back: it may hold secrets)\n`
      : yield* patchOf(objects, difference, maxLength - diff.length);
    if (part === undefined || diff.length + part.length > maxLength) return undefined;
    diff += part;
    yield;
  }
  return diff;
}

/** Both versions of a file in which nothing but UTF-8 text differs. */
export function* textsOf(
  objects: ObjectStore,
  { before, after }: Difference,
): Work<{ before: string; after: string } | undefined> {
  const isNew = before.kind === "absent";
  if (after.kind !== "file" || (!isNew && (before.kind !== "file" || before.mode !== after.mode))) return undefined;
  const [was, is] = [yield* readText(objects, before), yield* readText(objects, after)];
  if (!was || !is || !isUtf8(was) || !isUtf8(is)) return undefined;
  return { before: new TextDecoder().decode(was), after: new TextDecoder().decode(is) };
}

/** `undefined` for a file that is binary, very large or not covered. */
function* countsOf(objects: ObjectStore, { before, after }: Difference): Work<LineCounts | undefined> {
  const [was, is] = [yield* readText(objects, before), yield* readText(objects, after)];
  return was && is && (yield* countLineChanges(was, is));
}

/** One file's part of a unified diff, or `undefined` if it has too many changes to fit `maxLength`. */
function* patchOf(objects: ObjectStore, difference: Difference, maxLength: number): Work<string | undefined> {
  const { path, before, after } = difference;
  const name = (entry: PathState): string => (entry.kind === "absent" ? "/dev/null" : path);
  const lines = [`--- ${name(before)}`, `+++ ${name(after)}`];
  if (hasBytes(before) && hasBytes(after) && before.mode !== after.mode)
    lines.push(`${describe(before)} -> ${describe(after)}`);
  const [was, is] = [yield* readText(objects, before), yield* readText(objects, after)];
  if (!was || !is || Math.max(countLines(was), countLines(is)) > MAX_PATCHED_LINES)
    return [...lines, "(binary or very large)", ""].join("\n");
  const options = { context: CONTEXT_LINES, maxEditLength: Math.min(MAX_EDITS, maxLength / 2) };
  const hunks = hunksBetween(was.toString(), is.toString(), options);
  if (!hunks) return undefined;
  for (const { oldStart, oldLines, newStart, newLines, lines: body } of hunks)
    lines.push(`@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`, ...body);
  return [...lines, ""].join("\n");
}

function range(start: number, count: number): string {
  return `${count === 0 ? start - 1 : start},${count}`;
}

function describe({ kind, mode }: PathState): string {
  return kind === "link" ? "link" : `mode ${mode.toString(8)}`;
}

function* readText(objects: ObjectStore, entry: PathState): Work<Buffer | undefined> {
  if (entry.kind === "absent") return Buffer.alloc(0);
  if (!hasBytes(entry) || (objects.sizeOf(entry.id) ?? 0) > MAX_TEXT_BYTES) return undefined;
  const bytes = yield* objects.read(entry.id);
  return bytes.includes(0) ? undefined : bytes;
}
