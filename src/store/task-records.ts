import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { ageOf, checkedId, isId, namesIn, readRecord, writePrivateFile } from "./disk.ts";
import { ChatFolder } from "./layout.ts";

const MOST_KEPT = 200;
/** Two writes within one tick of the disk's clock leave the same time. */
const TICK_MS = 2100;

const recordSchema = z.object({
  title: z.string(),
  startedAt: z.number(),
  /** As it is shown. */
  cost: z.string(),
  lines: z.object({ files: z.number(), added: z.number(), removed: z.number() }),
  state: z.enum(["working", "done", "planned", "failed", "interrupted"]),
  /** The chat has not been in sight since its work ended. */
  unseen: z.boolean(),
  /** It has a worktree with work that is not applied. */
  unapplied: z.boolean(),
});
const fileSchema = z.object({ version: z.literal(1), task: recordSchema });

/** What the list of tasks needs of a chat's latest work, so that it opens no journal. */
export type TaskRecord = z.output<typeof recordSchema>;

/** One file for each task, which all windows of a folder share. On a disk that fails they last as long as the window. */
export class TaskRecords {
  readonly #stateDir: string;
  readonly #dir: string;
  readonly #log: (error: unknown) => void;
  #stored = new Map<string, TaskRecord>();
  readonly #inMemory = new Map<string, TaskRecord>();
  #readAt = 0;

  constructor(stateDir: string, log: (error: unknown) => void) {
    this.#stateDir = stateDir;
    this.#dir = join(stateDir, "tasks");
    this.#log = log;
  }

  get all(): [string, TaskRecord][] {
    return [...new Map([...this.#stored, ...this.#inMemory])];
  }

  get(id: string): TaskRecord | undefined {
    return this.#inMemory.get(id) ?? this.#stored.get(id);
  }

  /** Takes in what other windows have written, and drops the oldest records and those of deleted chats. */
  read(): void {
    this.#attempt(() => {
      if (ageOf(this.#dir) > Date.now() - this.#readAt + TICK_MS) return;
      this.#readAt = Date.now();
      const ids = namesIn(this.#dir).map((name) => name.replace(/\.json$/, ""));
      const found = ids.filter(isId).flatMap((id) => {
        const record = readRecord(this.#fileOf(id), fileSchema)?.task;
        return record ? [[id, record] as const] : [];
      });
      this.#stored = new Map(found.sort(([, a], [, b]) => b.startedAt - a.startedAt));
      for (const [index, [id]] of found.entries()) {
        if (index >= MOST_KEPT || !existsSync(new ChatFolder(this.#stateDir, id).journal)) this.remove(id);
      }
    });
  }

  write(id: string, given: TaskRecord, inMemory: boolean = this.#inMemory.has(id)): void {
    // A field that reading drops would make it seem changed every time.
    const task = recordSchema.parse(given);
    if (JSON.stringify(task) === JSON.stringify(this.get(id))) return;
    this.#inMemory.set(id, task);
    if (inMemory) return;
    this.#attempt(() => {
      writePrivateFile(this.#fileOf(id), JSON.stringify({ version: 1, task }));
      this.#stored.set(id, task);
      this.#inMemory.delete(id);
    });
  }

  remove(id: string): void {
    this.#inMemory.delete(id);
    if (this.#stored.delete(id)) this.#attempt(() => rmSync(this.#fileOf(id), { force: true }));
  }

  #fileOf(id: string): string {
    return join(this.#dir, `${checkedId(id)}.json`);
  }

  #attempt(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#log(error);
    }
  }
}
