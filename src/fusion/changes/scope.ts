import { type ChangeSet, commandOf, doubtAbout, type FileChange, type SnapshotId } from "../model/changes.ts";
import type { ChatState, Entry, UserEntry } from "../model/state.ts";

/** One file over several sets of changes. */
export interface ChangedFile {
  path: string;
  status: FileChange["status"];
  /** It has the content of `before` at the start, and that of `after` at the end. */
  before: SnapshotId;
  after: SnapshotId;
  /** Its part in each set, oldest first. */
  changes: FileChange[];
}

function handoffChanges(entry: Entry): ChangeSet[] {
  const changes = entry.type === "handoff" && entry.report?.evidence.changes;
  return changes ? [changes] : [];
}

/**
 * Everything that changed files from `first` on, restores included, oldest first.
 * A turn that has no changes of its own yet has `soFar`, or else its finished handoffs, stand for it.
 */
export function changesSince(
  { entries, turns }: ChatState,
  first: UserEntry | undefined,
  soFar?: ChangeSet,
): ChangeSet[] {
  const since = first?.key ?? 0;
  const included = new Set(turns.filter(({ key }) => key >= since).map(({ id }) => id));
  let turn: UserEntry | undefined;
  const sets = entries.flatMap((entry) => {
    if (entry.key < since) return [];
    if (entry.type === "user") turn = entry;
    if (entry.type === "restored") return [entry.changes];
    if (entry.type === "changes") return included.has(entry.turn) ? [entry.changes] : [];
    return turn?.changes || (soFar && turn === turns.at(-1)) ? [] : handoffChanges(entry);
  });
  return soFar ? [...sets, soFar] : sets;
}

export function changesOfTurn({ handoffs, turns }: ChatState, turn: UserEntry): ChangeSet[] {
  if (turn.changes) return [turn.changes];
  const end = turns.find(({ key }) => key > turn.key)?.key ?? Infinity;
  return handoffs.filter(({ key }) => key > turn.key && key < end).flatMap(handoffChanges);
}

/** By path. A file that was added and then deleted again is left out. */
export function changedFiles(sets: ChangeSet[]): ChangedFile[] {
  const files = new Map<string, ChangedFile>();
  for (const { before, after, files: changes } of sets) {
    for (const change of changes) {
      const file = files.get(change.path) ?? { path: change.path, status: change.status, before, after, changes: [] };
      file.changes.push(change);
      file.after = after;
      files.set(file.path, file);
    }
  }
  return [...files.values()]
    .flatMap((file): ChangedFile[] => {
      const [isNew, isGone] = [file.changes[0]?.status === "added", file.changes.at(-1)?.status === "deleted"];
      return isNew && isGone ? [] : [{ ...file, status: isNew ? "added" : isGone ? "deleted" : "modified" }];
    })
    .sort((a, b) => a.path.localeCompare(b.path));
}

/** What the user should know before trusting that only an agent changed the file. */
export function doubtOf({ changes }: ChangedFile): string | undefined {
  const gravest =
    changes.find(({ author }) => author === "mixed") ??
    changes.find(({ author, command }) => author === "unknown" && command === undefined) ??
    changes.findLast(commandOf);
  return gravest && doubtAbout(gravest);
}
