import { appendFileSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { SnapshotId } from "../../fusion/files.ts";
import { checkedId, isId, makePrivateDir, namesIn, PRIVATE_FILE, unlessMissing } from "../../store/disk.ts";

const ABANDONED_MS = 7 * 24 * 60 * 60_000;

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

  /** A chat that lived in memory leaves its refs behind when its host is killed. */
  removeAbandoned(isSaved: (chatId: string) => boolean): void {
    for (const chatId of namesIn(this.dir).filter(isId)) {
      const used = statSync(join(this.dir, chatId), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - used > ABANDONED_MS && !isSaved(chatId)) this.remove(chatId);
    }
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
