import { dirname, relative, sep } from "node:path";
import { askGit, gitOutput } from "../../system/files/git.ts";
import { repositoryOf } from "../../system/files/repository.ts";
import { type FileReview, openIds, reviewOf } from "./file-review.ts";
import type { Reviews } from "./reviews.ts";

/** What the user commits is kept. A commit during the turn that made a change may be an agent's, and decides nothing. */
export async function keepCommitted(reviews: Reviews): Promise<void> {
  const resting = reviews.files.filter((review) => review.record.restsSince && openIds(review).length > 0);
  const byRepository = Map.groupBy(resting, ({ record }) => repositoryOf(dirname(record.path)));
  const decision = reviews.newDecision();
  for (const [top, files] of byRepository) {
    if (!top) continue;
    const times = await commitTimes(top, Math.min(...files.map(({ record }) => record.restsSince as number)));
    for (const { record } of files) {
      const name = relative(top, record.path).replaceAll(sep, "/");
      const committedAt = times.get(name) ?? 0;
      if (committedAt <= (record.restsSince as number)) continue;
      const blob = await gitOutput(top, ["cat-file", "blob", `HEAD:${name}`], "latin1");
      const [stored, now] = [reviews.store.read(record.path), reviews.look(record.path)];
      if (!stored || !now || stored.restsSince !== record.restsSince) continue;
      reviews.keep(
        record.path,
        commonIds(now, reviewOf(stored, blob === undefined ? blob : Buffer.from(blob, "latin1"))),
        decision,
      );
      // So that an undo of this holds until the next commit.
      const kept = reviews.store.read(record.path);
      if (kept) reviews.write({ ...kept, restsSince: committedAt });
    }
  }
}

function commonIds(now: FileReview, committed: FileReview): number[] {
  const there = new Set(openIds(committed));
  return openIds(now).filter((id) => there.has(id));
}

/** When each file was last committed, of those that were since `since`. */
async function commitTimes(top: string, since: number): Promise<Map<string, number>> {
  const log = ["log", "-z", "--name-only", "--no-renames", "--no-show-signature", "--format=/%ct"];
  const times = new Map<string, number>();
  let at = 0;
  for (const field of (await askGit(top, [...log, `--since=${new Date(since).toISOString()}`])) ?? []) {
    // No file's name starts with a slash.
    const name = field.replace(/^\n/, "");
    if (name.startsWith("/")) at = Number(name.slice(1)) * 1000;
    else if (!times.has(name)) times.set(name, at);
  }
  return times;
}
