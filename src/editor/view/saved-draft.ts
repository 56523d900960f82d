import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { writeFile } from "atomically";
import { z } from "zod";
import type { Log } from "../../acp/connection/agent-log.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { SerialQueue } from "../../fusion/util/promises.ts";
import { makePrivateDir } from "../../store/disk.ts";
import { draftItemsSchema } from "../../webview/intents.ts";
import type { Draft } from "../../webview/protocol.ts";

const VERSION = 1;
const schemas = { text: z.string(), items: draftItemsSchema };

/**
 * The composer's content, in files of its own: the editor writes its workspace state only now and then.
 * Text and items are kept apart, so that typing does not rewrite the images.
 */
export class SavedDraft {
  readonly folder: string;
  protected readonly log: Log;
  /** What this window last read or wrote. */
  protected onDisk: Partial<Draft> = {};
  #draft: Promise<Draft>;
  readonly #writes = new SerialQueue();

  constructor(folder: string, log: Log) {
    this.folder = folder;
    this.log = log;
    this.#draft = Promise.all([this.#load("text"), this.#load("items")]).then(([text, items]) => {
      const draft = { text: schemas.text.catch("").parse(text), items: schemas.items.catch([]).parse(items) };
      this.onDisk = draft;
      return draft;
    });
  }

  read(): Promise<Draft> {
    return this.#draft;
  }

  /** With `inMemory`, the draft is also taken off the disk. Resolves to false if the disk failed. */
  change({ text, items }: Partial<Draft>, inMemory: boolean): Promise<boolean> {
    this.#draft = this.#draft.then((old) => ({ text: text ?? old.text, items: items ?? old.items }));
    return this.#writes.run(async () => {
      const draft = await this.#draft;
      try {
        await this.store(inMemory ? { text: "", items: [] } : draft);
        return true;
      } catch (error) {
        this.log.info(`The draft was not saved: ${messageOf(error)}`);
        return false;
      }
    });
  }

  #path(part: keyof Draft): string {
    return join(this.folder, `draft-${part}.json`);
  }

  #load(part: keyof Draft): Promise<unknown> {
    return readFile(this.#path(part), "utf8")
      .then((json) => z.object({ version: z.literal(VERSION), value: z.unknown() }).parse(JSON.parse(json)).value)
      .catch(() => undefined);
  }

  protected async store(draft: Draft): Promise<void> {
    for (const part of ["text", "items"] as const) {
      const value = draft[part];
      if (value === this.onDisk[part]) continue;
      if (value.length === 0) await rm(this.#path(part), { force: true });
      else {
        makePrivateDir(this.folder);
        await writeFile(this.#path(part), JSON.stringify({ version: VERSION, value }), { mode: 0o600, fsync: false });
      }
    }
    this.onDisk = draft;
  }
}
