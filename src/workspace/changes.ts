import { diffArrays, structuredPatch } from "diff";
import type { DiskChange } from "../fusion/model/changes.ts";
import type { Work } from "../store/work.ts";
import { hasBytes, type PathState } from "./snapshots/entry.ts";
import { MB } from "./snapshots/limits.ts";
import type { ObjectStore } from "./snapshots/objects.ts";
import type { Difference } from "./snapshots/reader.ts";

const MAX_TEXT_BYTES = 4 * MB;
/** The exact algorithm takes time in the square of this. */
const MAX_EDITS = 500;
const CONTEXT_LINES = 2;

type LineCounts = Pick<DiskChange, "added" | "removed">;

export function* describeChanges(objects: ObjectStore, differences: Difference[]): Work<DiskChange[]> {
  const changes: DiskChange[] = [];
  for (const difference of differences) {
    const { path, before, after } = difference;
    const status = before.kind === "absent" ? "added" : after.kind === "absent" ? "deleted" : "modified";
    changes.push({ path, status, ...(yield* countLines(objects, difference)) });
    yield;
  }
  return changes;
}

/** A unified diff, or `undefined` if it would be longer than `maxLength`. */
export function* unifiedDiff(
  objects: ObjectStore,
  differences: Difference[],
  maxLength: number,
): Work<string | undefined> {
  let diff = "";
  for (const difference of differences) {
    const part = yield* patchOf(objects, difference, maxLength - diff.length);
    if (part === undefined || diff.length + part.length > maxLength) return undefined;
    diff += part;
    yield;
  }
  return diff;
}

/** `undefined` for a file that is binary, very large or not covered. */
function* countLines(objects: ObjectStore, { before, after }: Difference): Work<LineCounts | undefined> {
  const [was, is] = [yield* readText(objects, before), yield* readText(objects, after)];
  if (!was || !is) return undefined;
  // Latin-1 keeps every byte distinct, whatever the file's encoding.
  const [a, b] = [linesOf(was.toString("latin1")), linesOf(is.toString("latin1"))];
  yield;
  const kept = countCommon(a, b);
  return { added: b.length - kept, removed: a.length - kept };
}

/** One file's part of a unified diff, or `undefined` if it has too many changes to fit `maxLength`. */
function* patchOf(objects: ObjectStore, difference: Difference, maxLength: number): Work<string | undefined> {
  const { path, before, after } = difference;
  const name = (entry: PathState): string => (entry.kind === "absent" ? "/dev/null" : path);
  const lines = [`--- ${name(before)}`, `+++ ${name(after)}`];
  if (hasBytes(before) && hasBytes(after) && before.mode !== after.mode)
    lines.push(`${describe(before)} -> ${describe(after)}`);
  const [was, is] = [yield* readText(objects, before), yield* readText(objects, after)];
  if (!was || !is) return [...lines, "(binary or very large)", ""].join("\n");
  const options = { context: CONTEXT_LINES, maxEditLength: Math.min(MAX_EDITS, maxLength / 2) };
  const patch = structuredPatch(path, path, was.toString(), is.toString(), undefined, undefined, options);
  if (!patch) return undefined;
  for (const { oldStart, oldLines, newStart, newLines, lines: body } of patch.hunks)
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

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The length of the longest common subsequence. Past `MAX_EDITS` moved lines, their order is disregarded. */
function countCommon(a: string[], b: string[]): number {
  // A line that only one side has cannot be common, and leaving those out makes rewrites cheap.
  const [inA, inB] = [new Set(a), new Set(b)];
  const [left, right] = [a.filter((line) => inB.has(line)), b.filter((line) => inA.has(line))];
  const changes = diffArrays(left, right, { maxEditLength: MAX_EDITS });
  if (changes) return changes.reduce((total, { added, removed, count }) => total + (added || removed ? 0 : count), 0);
  const unmatched = Map.groupBy(left, (line) => line);
  return right.filter((line) => unmatched.get(line)?.pop() !== undefined).length;
}
