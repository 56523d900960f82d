import { type ChangeSet, commandOf, doubtAbout } from "../../fusion/model/changes.ts";
import type { Work } from "../../store/work.ts";
import { type Region, regionsBetween } from "../../system/line-diff.ts";
import { asFile, hasBytes, isSame, NOT_COVERED, type PathState } from "../snapshots/entry.ts";
import type { ObjectStore } from "../snapshots/objects.ts";
import { SnapshotReader } from "../snapshots/reader.ts";
import { linesOf, type Version } from "./git-patch.ts";

/** A file before and after a chat's work, or why that is not known. A version is missing where the file was. */
export type Versions = { path: string } & (
  | { before?: Version; after?: Version; isShared: boolean }
  | { unknown: string }
);

interface Step {
  was: PathState;
  is: PathState;
  isShared: boolean;
}

/** The steps by which `sets`, oldest first, changed each file. */
export function* stepsByPath(objects: ObjectStore, sets: readonly ChangeSet[]): Work<Map<string, Step[]>> {
  yield* objects.refresh();
  const reader = new SnapshotReader(objects);
  const steps = new Map<string, Step[]>();
  for (const { before, after, files } of sets)
    for (const change of files) {
      const { path } = change;
      const [was, is] = [asFile(yield* reader.entry(before, path)), asFile(yield* reader.entry(after, path))];
      const isShared = doubtAbout(change) !== undefined && commandOf(change) === undefined;
      steps.set(path, [...(steps.get(path) ?? []), { was, is, isShared }]);
      yield;
    }
  return steps;
}

/**
 * What others changed between the steps is put into the earlier version too, so that the two differ by the chat's work
 * alone. Where that cannot be done, or others may have had a part in a step, the file `isShared`.
 */
export function* versionsOf(objects: ObjectStore, path: string, steps: Step[]): Work<Versions> {
  const states = steps.flatMap(({ was, is }) => [was, is]);
  const reason = states.map(({ kind }) => NOT_COVERED[kind]).find(Boolean);
  if (reason) return { path, unknown: reason };
  let before = yield* read(objects, states[0]);
  let isShared = steps.some((step) => step.isShared);
  for (const [index, { was }] of steps.entries()) {
    const left = steps[index - 1]?.is ?? was;
    if (isSame(left, was)) continue;
    const [from, to] = [yield* read(objects, left), yield* read(objects, was)];
    const isUntouched = isSameVersion(before, from);
    const carried = isUntouched ? to : before && from && to && withChange(before, from, to);
    if (carried || isUntouched) before = carried;
    else isShared = true;
  }
  return { path, before, after: yield* read(objects, states.at(-1)), isShared };
}

export function isSameVersion(a: Version | undefined, b: Version | undefined): boolean {
  return a && b ? a.mode === b.mode && a.bytes.equals(b.bytes) : a === b;
}

function* read(objects: ObjectStore, state: PathState | undefined): Work<Version | undefined> {
  if (!state || !hasBytes(state)) return undefined;
  const mode = state.kind === "link" ? "120000" : state.mode & 0o100 ? "100755" : "100644";
  return { mode, bytes: yield* objects.read(state.id) };
}

/**
 * `target` with the change that led from `from` to `to`, unless both have changed the same lines. Unlike a worktree's
 * merge it needs no git, and it takes changes to neighbouring lines, which git would call a conflict.
 */
export function withChange(target: Version, from: Version, to: Version): Version | undefined {
  const linesIn = ({ bytes }: Version): string[] => linesOf(bytes.toString("latin1"));
  const base = linesIn(from);
  const editsTo = (lines: string[]): (Region & { text: string })[] =>
    regionsBetween(base, lines).map((region) => ({
      ...region,
      text: lines.slice(region.newStart, region.newEnd).join(""),
    }));
  const edits = [target, to].flatMap((side) => editsTo(linesIn(side)));
  let [text, at] = ["", 0];
  let last: (typeof edits)[number] | undefined;
  for (const edit of edits.sort((a, b) => a.oldStart - b.oldStart || a.oldEnd - b.oldEnd)) {
    const isSamePlace = edit.oldStart === last?.oldStart && edit.oldEnd === last.oldEnd;
    if (isSamePlace && edit.text === last?.text) continue;
    if (isSamePlace || edit.oldStart < at) return undefined;
    last = edit;
    text += base.slice(at, edit.oldStart).join("") + edit.text;
    at = edit.oldEnd;
  }
  const bytes = Buffer.from(text + base.slice(at).join(""), "latin1");
  return { mode: from.mode === to.mode ? target.mode : to.mode, bytes };
}
