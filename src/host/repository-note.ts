import type { ChatPorts } from "../fusion/ports/chat-ports.ts";
import { oneLine } from "../fusion/text/strings.ts";
import { type GitState, GitStatus } from "../system/files/git-status.ts";

const NAME_LENGTH = 80;
/** The note stays in the context, so every request pays for it. */
const LIST_LENGTH = 240;
const IN_WORKTREE =
  "You work in this chat's own git worktree, a copy of the user's folder without its ignored files. The user merges your changes from here, so do not commit or stash unless asked.";

function noteOf({ branch, uncommitted }: GitState): string {
  const place = branch ? `Git branch: ${oneLine(branch, NAME_LENGTH)}.` : "Git HEAD is detached.";
  if (!uncommitted) return `${place} What is uncommitted is not known.`;
  if (uncommitted.length === 0) return `${place} Nothing is uncommitted.`;
  const shown: string[] = [];
  for (const { status, path } of uncommitted) {
    const item = `${status} ${oneLine(path, NAME_LENGTH)}`;
    if ([...shown, item].join(", ").length > LIST_LENGTH) break;
    shown.push(item);
  }
  const more = uncommitted.length - shown.length;
  return `${place} Uncommitted: ${shown.join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
}

export function repositoryNote(dir: string, isWorktree = false): NonNullable<ChatPorts["repository"]> {
  const status = new GitStatus(dir);
  return {
    prepare: () => status.prepare(),
    async describe() {
      const state = await status.read();
      return [isWorktree && IN_WORKTREE, state && noteOf(state)].filter(Boolean).join(" ");
    },
  };
}
