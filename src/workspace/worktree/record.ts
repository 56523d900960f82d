import { existsSync } from "node:fs";
import { z } from "zod";
import type { ChangeSet } from "../../fusion/model/changes.ts";
import { readRecord, writePrivateFile } from "../../store/disk.ts";
import type { ChatFolder } from "../../store/layout.ts";

const pendingSchema = z.object({
  side: z.enum(["folder", "worktree"]),
  paths: z.array(z.string()),
  /** Present from just before the first file changes. */
  changes: z.custom<ChangeSet>().optional(),
  /** The base once the files have changed. */
  base: z.string(),
  /** It takes work out of the folder again. */
  isUndo: z.boolean(),
});

const recordSchema = z.object({
  version: z.literal(1),
  /** Of its folder, and of its entry among git's worktrees. */
  name: z.string().regex(/^[\w-]+$/),
  /** The way from the repository's top to the user's folder. */
  prefix: z.string(),
  gitEntry: z.string(),
  madeAt: z.number(),
  /** The repositories within the user's own, from its top. */
  nested: z.array(z.string()).optional(),
  /** The commit that it started on. */
  start: z.string().optional(),
  /** The snapshot of each file as the two sides last had it in common. What differs from it is not applied yet. */
  base: z.string(),
  /** The id of each file as the set-up left it, which is empty for one that it deleted. */
  setUp: z.record(z.string(), z.string()).optional(),
  /** Snapshots that hold those files as they were before the set-up, and after it. */
  aroundSetUp: z.object({ before: z.string(), after: z.string() }).optional(),
  /** The files that the pair was given to settle a conflict. */
  unsettled: z.array(z.string()).default([]),
  branch: z.object({ name: z.string(), commit: z.string(), snapshot: z.string() }).optional(),
  /** A change of files that is under way, so that the next process can finish it. */
  pending: pendingSchema.optional(),
  removed: z.boolean().optional(),
});

export type WorktreeRecord = z.output<typeof recordSchema>;
export type Pending = z.output<typeof pendingSchema>;

/** `undefined` for a chat that works in the user's folder. A record that cannot be read must never pass for that. */
export function readWorktreeRecord(chat: ChatFolder): WorktreeRecord | undefined {
  if (!existsSync(chat.worktree)) return undefined;
  const record = readRecord(chat.worktree, recordSchema);
  if (record) return record;
  throw new Error(`This chat has a worktree, but ${chat.worktree} is damaged or from a newer version of Fusion.`);
}

export function writeWorktreeRecord(chat: ChatFolder, record: WorktreeRecord): void {
  writePrivateFile(chat.worktree, JSON.stringify(record));
}
