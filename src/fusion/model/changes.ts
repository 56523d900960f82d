import type { Role } from "./roles.ts";

export type SnapshotId = string;

export interface DiskChange {
  /** Relative to the working root with `/` separators; absolute for a file of another root. */
  path: string;
  status: "added" | "modified" | "deleted";
  /** Line counts; absent where they are not known, as for a binary file. */
  added?: number;
  removed?: number;
}

/** `mixed` and `unknown` files are never reverted without asking. */
export type Author = Role | "both" | "mixed" | "unknown" | "restore";

export interface FileChange extends DiskChange {
  author: Author;
  /**
   * The agents' own command during which it changed. Another program could have written at that moment, so the
   * author is then `unknown`, or `mixed` if someone else is known to have had a part.
   */
  command?: string;
}

/**
 * What the agents of a chat, or a restore, changed between two snapshots, their edits first.
 * What the user or another chat alone changed is left out.
 */
export interface ChangeSet {
  before: SnapshotId;
  after: SnapshotId;
  files: FileChange[];
}

/** The command that the change is put down to, if nothing speaks for anyone else. */
export function commandOf({ author, command }: FileChange): string | undefined {
  return author === "unknown" ? command : undefined;
}

/** A few words for a change that agents' edit tools alone did not make. */
export function doubtAbout({ author, command }: FileChange): string | undefined {
  if (author === "mixed") return "mixed authors";
  if (author !== "unknown") return undefined;
  return command === undefined ? "author unknown" : `by ${command}`;
}
