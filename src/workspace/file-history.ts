import { type ChangeSet, commandOf, type FileChange, type SnapshotId } from "../fusion/model/changes.ts";
import type { Work } from "../store/work.ts";
import { asFile, isSame, type PathState } from "./snapshots/entry.ts";
import type { SnapshotReader } from "./snapshots/reader.ts";

/** Why a version of a file may hold something of the user's. With `command`, there is no other reason than that. */
interface Doubt {
  reason: string;
  command?: string;
}

/** One file over the changes that are to be taken back. */
export interface History {
  /** The snapshot that it goes back to, and its version there. */
  snapshot: SnapshotId;
  target: PathState;
  /** As the last change left it. */
  latest: PathState;
  doubt?: Doubt;
  /** Its versions so far, for a restore that brings one of them back. */
  versions: { state: PathState; doubt?: Doubt }[];
}

const CHANGED_BETWEEN: Doubt = { reason: "You, or something else, changed it between these changes." };
const PUT_BACK: Doubt = { reason: "A restore or an undo put this version here, and it may hold your work." };

/** Follows each file through `changeSets`, oldest first. */
export function* trace(
  reader: SnapshotReader,
  changeSets: readonly ChangeSet[],
  wanted?: ReadonlySet<string>,
): Work<Map<string, History>> {
  const histories = new Map<string, History>();
  for (const { before, after, files } of changeSets)
    for (const change of files) {
      const { path } = change;
      if (wanted?.has(path) === false) continue;
      const [was, is] = [asFile(yield* reader.entry(before, path)), asFile(yield* reader.entry(after, path))];
      const history = histories.get(path) ?? { snapshot: before, target: was, latest: was, versions: [{ state: was }] };
      history.doubt = doubtAfter(history, change, was, is);
      history.latest = is;
      history.versions.push({ state: is, doubt: history.doubt });
      histories.set(path, history);
      yield;
    }
  return histories;
}

function doubtAfter(history: History, change: FileChange, was: PathState, is: PathState): Doubt | undefined {
  if (change.author === "restore") {
    const known = history.versions.find(({ state }) => isSame(state, is));
    return known ? known.doubt : PUT_BACK;
  }
  if (history.doubt && history.doubt.command === undefined) return history.doubt;
  if (!isSame(history.latest, was)) return CHANGED_BETWEEN;
  const command = commandOf(change);
  if (command !== undefined) return { reason: `It changed while this command ran: ${command}`, command };
  if (change.author === "unknown") return { reason: "It is not known who changed it." };
  if (change.author !== "mixed") return history.doubt;
  return { reason: "An agent changed it, and so did you, a command or another program." };
}
