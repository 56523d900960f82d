import type { ChatState } from "../model/state.ts";
import { type Applied, type ShownConflict, standingApply } from "../model/worktree.ts";
import { oneLine, plural } from "./strings.ts";

const MOST_NAMED = 20;

export const NOTHING_TO_UNDO = "There is nothing to undo: the files are as they were.";

/** An apply does not look whether the folder still has the earlier ones, since the user may have taken them out. */
export function nothingToApply(applies: readonly Applied[]): string {
  if (!standingApply(applies)) return "There is nothing to apply: your folder has all of this chat's work.";
  return "There is nothing to apply since the last time. If your folder has lost that work, undo the apply and apply again.";
}

/** One to a line, and no more than a dialog can hold. */
export function listed(lines: string[], most: number = MOST_NAMED): string {
  const more = lines.length > most ? [`and ${lines.length - most} more`] : [];
  return [...lines.slice(0, most), ...more].map((line) => `  ${oneLine(line, 400)}`).join("\n");
}

/** What a removal would lose. Empty if nothing. */
export function lossText(paths: string[], commits: string[], most: number = MOST_NAMED): string {
  const files = `The worktree has work that is not applied, in ${plural(paths.length, "file")}:\n${listed(paths, most)}`;
  const stray = `The worktree has ${plural(commits.length, "commit")} that no branch has:\n${listed(commits, most)}`;
  return [paths.length > 0 && files, commits.length > 0 && stray].filter(Boolean).join("\n\n");
}

export function notAppliedText(paths: string[]): string {
  return `Ignored and very large files, and what changed during the set-up, stay in the worktree:\n${listed(paths)}`;
}

export function notInBranchText(paths: string[]): string {
  return `The branch leaves out new secret files, and those that git is told to pass over:\n${listed(paths)}`;
}

/** Where the latest work of a chat in a worktree has gone. */
export function standingOf({ worktree, applies, appliesBeforeBranch }: ChatState): string {
  if (worktree?.removed) return "removed";
  if (worktree?.unapplied) return "not applied";
  if (standingApply(applies.slice(appliesBeforeBranch))) return "applied";
  return worktree?.branch ? `saved as ${worktree.branch}` : "no changes";
}

export function conflictLines(conflicts: ShownConflict[]): string[] {
  return conflicts.map(({ path, reason, beside }) => `${path}: ${reason}${beside ? `. See also ${beside}` : ""}`);
}

/** Goes to the lead in the user's name, so the reasons' "you" is turned round. */
export function requestToSettle(conflicts: ShownConflict[]): string {
  const lines = conflicts.map(({ path, reason, beside }) => {
    const told = reason
      .replace(/^you and the chat/, "we")
      .replace(/^yours/, "mine")
      .replace(/^you\b/, "I")
      .replace(/the (chat|pair has)/, "you");
    return `- ${path}: ${told}${beside ? `. My version is now in ${beside}: delete that file when you are done` : ""}.`;
  });
  return [
    "Your work conflicts with my folder as it is now. Settle each conflict here in the worktree, so that both our changes hold.",
    "Where we changed the same lines, the file now has both between conflict markers, and “your folder” marks mine.",
    ...lines,
  ].join("\n");
}
