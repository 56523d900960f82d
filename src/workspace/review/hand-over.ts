import type { ChangeSet } from "../../fusion/model/changes.ts";
import { contentOf, reviewOf } from "./file-review.ts";
import type { Reviews } from "./reviews.ts";
import type { Change } from "./weave.ts";
import type { Workplace } from "./workplace.ts";

/**
 * Offers the undecided hunks of a worktree's files again in the user's, into which `applied` has just merged them. What
 * was kept in the worktree, and what the user wrote on either side, is not offered.
 */
export async function handOver(
  reviews: Reviews,
  { worktree, folder }: Record<"worktree" | "folder", Workplace>,
  applied: ChangeSet,
): Promise<void> {
  for (const { path: name } of applied.files) {
    const stored = reviews.store.read(worktree.absolute(name));
    if (!stored) continue;
    const [path, at] = [folder.absolute(name), Date.now()];
    // The user may have made one of the same changes already.
    const own = new Set(reviewOf(stored, await folder.read(applied.before, name)).hunks.map(({ key }) => key));
    const merged = reviewOf(stored, contentOf(path));
    const hunks = merged.hunks.filter(({ key }) => !own.has(key));
    if (hunks.length === 0) continue;
    const changes = hunks.flatMap(({ ids }) => ids.map((id) => stored.changes.get(id) as Change));
    const { chat, turn } = changes.reduce((last, change) => (change.at > last.at ? change : last));
    const byCommand = hunks.some((hunk) => hunk.byCommand) || undefined;
    const withoutHunks = reviews.planRevert(merged, hunks, at).rewrite.after;
    if (reviews.offer(path, withoutHunks, merged.content, { chat, turn, at, byCommand })) reviews.rest(path);
  }
}
