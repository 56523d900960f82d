import { contentOf, reviewOf, rewritten, standingDecisions } from "../review/file-review.ts";
import type { FileRecord } from "../review/store.ts";
import { reapplied } from "../review/weave.ts";
import { type Versions, withChange } from "./versions.ts";

/** `file` without the hunks of this chat that the user has reverted. Those are in no snapshot until the next turn. */
export function withoutReverts(file: Versions, stored: FileRecord | undefined, chat: string): Versions {
  if (!stored || "unknown" in file || !file.after) return file;
  const review = reviewOf(stored, contentOf(stored.path));
  const { record, content, page } = review;
  const reverts = standingDecisions(review).filter(
    ({ as, id }) => as === "reverted" && record.changes.get(id)?.chat === chat,
  );
  if (reverts.length === 0) return file;
  if (!content || !page) return { ...file, after: undefined };
  const unreverted = rewritten(record, reapplied(record, new Set(reverts.map(({ id }) => id))), page.mark).after;
  const after = withChange(file.after, { ...file.after, bytes: unreverted }, { ...file.after, bytes: content });
  return after ? { ...file, after } : { ...file, isShared: true };
}
