import type { ChangeSet } from "../../fusion/model/changes.ts";
import type { RestoreItem, RestorePlan } from "../../workspace/restore-plan.ts";
import { contentOf, isSameContent } from "../../workspace/review/file-review.ts";
import { mixesEncodings } from "../../workspace/review/recode.ts";
import type { FileRecord } from "../../workspace/review/store.ts";
import { withChanges } from "../../workspace/review/weave.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Decisions } from "./decisions.ts";

export interface Narrowed {
  plan: RestorePlan;
  /** Call it once these files have been changed back. */
  done(paths: readonly string[]): void;
}

/** Makes the revert of a file one of its undecided hunks, so that the kept ones and the user's lines stay. */
export async function narrowToHunks(
  { workspace, chat, decisions }: { workspace: Workspace; chat: string; decisions: Decisions },
  whole: RestorePlan,
  sets: ChangeSet[],
): Promise<Narrowed> {
  const { reviews } = decisions;
  const [decision, after] = [reviews.newDecision(), sets.at(-1)?.after ?? ""];
  const records = new Map<string, { stored: FileRecord | undefined; record: FileRecord }>();

  const narrowed = async (item: RestoreItem): Promise<RestoreItem> => {
    const { path, snapshot } = item;
    const review = item.status === "impossible" ? undefined : decisions.lookAt(path);
    const hunks = review ? decisions.hunksIn(review) : [];
    if (review && review.record.path !== workspace.absolute(path)) {
      const reason = `It has been renamed to ${workspace.name(review.record.path)}. Revert its changes there.`;
      return { ...item, status: "impossible", reason };
    }
    if (!review || hunks.length === 0 || mixesEncodings(review.record, hunks)) return item;
    const { record, rewrite } = reviews.planRevert(review, hunks, decision);
    // The restore tells the chat itself.
    const ids = hunks.flatMap((hunk) => hunk.ids);
    const told = { ...record, ...withChanges(record, ids, { told: true }) };
    records.set(path, { stored: reviews.store.read(record.path), record: told });
    if (!rewrite.after || isSameContent(rewrite.after, await workspace.read(snapshot, path))) return item;

    const before = await workspace.filesFor(chat).amend(snapshot, after, new Map([[path, { content: rewrite.after }]]));
    const change = { path, status: "modified", author: "restore" } as const;
    const [partial] = (await workspace.planRestore([{ before, after, files: [change] }])).items;
    if (!partial || !isSameContent(contentOf(rewrite.path), rewrite.before))
      throw new Error(`Nothing was reverted, because ${path} has just changed. Try again.`);
    const reason = hunks.some(({ byCommand }) => byCommand) ? "Some of it changed while a command ran." : undefined;
    return partial.status === "impossible" ? partial : { ...partial, status: reason ? "ask" : "safe", reason };
  };

  const items: RestoreItem[] = [];
  for (const item of whole.items) items.push(await narrowed(item));
  return {
    plan: { items },
    done(paths) {
      for (const { stored, record } of paths.flatMap((path) => records.get(path) ?? []))
        if (reviews.store.read(record.path) === stored) reviews.write(record);
    },
  };
}
