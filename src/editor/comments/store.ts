import { rmSync } from "node:fs";
import { join } from "node:path";
import { causeOf, checkedId, namesIn, readRecord, writePrivateFile } from "../../store/disk.ts";
import { type Comment, commentSchema } from "./comment.ts";

/** The comments that wait to be sent, a file for each, so that two windows of a folder never overwrite each other. */
export class CommentStore {
  readonly #dir: string;
  readonly #isUnstored: (chat: string) => boolean;
  #stored = new Map<string, Comment>();
  /** Those of chats that are not stored themselves. */
  readonly #inMemory = new Map<string, Comment>();

  constructor(stateDir: string, isUnstored: (chat: string) => boolean) {
    this.#isUnstored = isUnstored;
    this.#dir = join(stateDir, "comments");
    this.reread();
  }

  get all(): Comment[] {
    return [...this.#stored.values(), ...this.#inMemory.values()];
  }

  of(chat: string): Comment[] {
    return this.all.filter((comment) => comment.chat === chat);
  }

  /** Takes up what other windows have done. */
  reread(): void {
    const names = namesIn(this.#dir).filter((name) => name.endsWith(".json"));
    const comments = names.flatMap((name) => readRecord(join(this.#dir, name), commentSchema) ?? []);
    this.#stored = new Map(comments.map((comment) => [comment.id, comment]));
  }

  /** Adds or replaces one. It throws, and changes nothing, if that cannot be written. */
  put(comment: Comment): void {
    const inMemory = this.#isUnstored(comment.chat);
    try {
      if (!inMemory) writePrivateFile(this.#fileOf(comment), JSON.stringify(comment));
    } catch (error) {
      throw new Error(`The comment cannot be saved in ${this.#dir}: ${causeOf(error)}.`, { cause: error });
    }
    (inMemory ? this.#inMemory : this.#stored).set(comment.id, comment);
  }

  remove(comments: readonly Comment[]): void {
    for (const comment of comments) {
      if (!this.#inMemory.delete(comment.id)) rmSync(this.#fileOf(comment), { force: true });
      this.#stored.delete(comment.id);
    }
  }

  #fileOf({ id }: Comment): string {
    return join(this.#dir, `${checkedId(id)}.json`);
  }
}
