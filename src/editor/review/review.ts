import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { type ChangedFile, changedFiles, doubtOf } from "../../fusion/changes/scope.ts";
import type { ChangeSet } from "../../fusion/model/changes.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Decisions } from "./decisions.ts";
import { snapshotUri } from "./snapshots.ts";

export interface ReviewedFile extends ChangedFile {
  uri: vscode.Uri;
  state: "open" | "kept" | "reverted";
  /** The file on disk is still as these changes left it. */
  current: boolean;
  /** Opening it would show the file that it leads to. */
  isLink: boolean;
  doubt?: string;
  /** Why the snapshots cannot show it. */
  unreadable?: string;
}

export async function reviewedFiles(
  workspace: Workspace,
  sets: ChangeSet[],
  decisions: Decisions,
): Promise<ReviewedFile[]> {
  const plan = new Map((await workspace.planRestore(sets)).items.map((item) => [item.path, item]));
  const files: ReviewedFile[] = [];
  for (const file of changedFiles(sets)) {
    const item = plan.get(file.path);
    const unreadable = item?.status === "impossible" ? item.reason : undefined;
    const current = item !== undefined && item.status !== "impossible" && !item.changedSince;
    files.push({
      ...file,
      uri: vscode.Uri.file(workspace.absolute(file.path)),
      state: item || decisions.isOpen(file.path) ? decisions.stateOf(file) : "reverted",
      current,
      isLink: item?.current.kind === "link",
      // With known authors and no change since, the plan can only doubt it for what the user did between turns.
      doubt: doubtOf(file) ?? (current && item.status === "ask" ? "mixed authors" : undefined),
      unreadable,
    });
  }
  // A build can write thousands of files beside the one edit that matters.
  const isUnedited = ({ changes }: ChangedFile): number => Number(changes.every(({ author }) => author === "unknown"));
  const isDecided = ({ state }: ReviewedFile): number => Number(state !== "open");
  return files.sort((a, b) => isDecided(a) - isDecided(b) || isUnedited(a) - isUnedited(b));
}

/** The right side is the file itself, which can be edited, for as long as it is what the changes left. */
export function sidesOf(file: ReviewedFile): [vscode.Uri | undefined, vscode.Uri | undefined] {
  const { uri, path, status } = file;
  const after = file.current && !file.isLink ? uri : snapshotUri(uri, file.after, path);
  return [
    status === "added" ? undefined : snapshotUri(uri, file.before, path),
    status === "deleted" ? undefined : after,
  ];
}

/** What stands beside a file's name. */
export function notesOf(file: ReviewedFile): string[] {
  const [change] = file.changes;
  const counted = file.changes.length === 1 && change?.added !== undefined;
  const notes = [
    file.state !== "open" && file.state,
    file.state !== "reverted" && file.doubt,
    file.unreadable ? "cannot be reverted" : file.state !== "reverted" && !file.current && "changed since",
    file.status === "modified" ? counted && `+${change.added} −${change.removed}` : file.status,
    basename(file.path) !== file.path && dirname(file.path),
  ];
  return notes.filter((note) => typeof note === "string");
}
