import { plural } from "../../fusion/text/strings.ts";
import { listed, strayCommitsText } from "../../fusion/text/worktree.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import type { Host } from "../../host/contract.ts";

const MOST_NAMED = 10;

/** What would be lost with this chat's worktree, for a question to the user. Empty if nothing would. */
export async function lossOf(host: Host, chatId: string): Promise<string> {
  try {
    const [paths, commits] = await Promise.all([host.worktrees.unapplied(chatId), host.worktrees.strayCommits(chatId)]);
    const files = `Work that is not applied will be lost, in ${plural(paths.length, "file")}:\n${listed(paths, MOST_NAMED)}`;
    return [paths.length > 0 && files, commits.length > 0 && strayCommitsText(commits, MOST_NAMED)]
      .filter(Boolean)
      .join("\n\n");
  } catch (error) {
    return `Its worktree may hold work that is not applied, which will be lost. ${messageOf(error)}`;
  }
}
