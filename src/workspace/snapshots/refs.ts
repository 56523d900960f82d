import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SnapshotId } from "../../fusion/files.ts";
import { checkedId, isId, makePrivateDir, namesIn, PRIVATE_FILE, unlessMissing } from "../../store/disk.ts";

/** Which snapshots each chat needs: one file for each chat, with a line for each use. */
export class Refs {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  add(chatId: string, snapshots: readonly SnapshotId[]): void {
    makePrivateDir(this.dir);
    // The line break comes first, so that a torn line cannot swallow the next.
    const lines = snapshots.map((id) => `\n${id} ${Date.now()}`).join("");
    appendFileSync(join(this.dir, checkedId(chatId)), lines, { mode: PRIVATE_FILE });
  }

  /** False if the chat had none. */
  remove(chatId: string): boolean {
    return unlessMissing(() => rmSync(join(this.dir, checkedId(chatId))) ?? true) ?? false;
  }

  /** The snapshots of every chat, most recently used first. */
  all(): SnapshotId[] {
    const uses = namesIn(this.dir)
      .filter(isId)
      .flatMap((chatId) => unlessMissing(() => readFileSync(join(this.dir, chatId), "latin1").split("\n")) ?? [])
      .map((line) => ({ id: line.slice(0, 40), at: Number(line.slice(41)) || 0 }))
      .filter(({ id }) => id.length === 40)
      .sort((a, b) => a.at - b.at);
    return [...new Set(uses.reverse().map(({ id }) => id))];
  }
}
