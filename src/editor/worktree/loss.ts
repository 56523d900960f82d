import { lossText } from "../../fusion/text/worktree.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import type { Host } from "../../host/contract.ts";

const MOST_NAMED = 10;

/** What would be lost with this chat's worktree, for a question to the user. Empty if nothing would. */
export async function lossOf(host: Host, chatId: string): Promise<string> {
  try {
    const [paths, commits] = await Promise.all([host.worktrees.unapplied(chatId), host.worktrees.strayCommits(chatId)]);
    const loss = lossText(paths, commits, MOST_NAMED);
    return loss && `${loss}\n\nThat will be lost.`;
  } catch (error) {
    return `Its worktree may hold work that is not applied, which will be lost. ${messageOf(error)}`;
  }
}
