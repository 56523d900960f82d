import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { newId } from "../../fusion/util/ids.ts";
import { isId, readRecord, remove, writePrivateFile } from "../../store/disk.ts";
import type { Draft } from "../../webview/protocol.ts";
import { SavedDraft } from "./saved-draft.ts";

const writerSchema = z.object({ version: z.literal(1), window: z.string().refine(isId) });

/**
 * The draft of the side bar's new chat, which all windows on a folder write. What another window has put there is never
 * written over: it moves to a folder named after that window, where it waits for a new chat as a closed tab's does.
 */
export class SharedDraft extends SavedDraft {
  readonly #window = newId();

  protected override async store(draft: Draft): Promise<void> {
    const file = join(this.folder, "writer.json");
    const writer = readRecord(file, writerSchema)?.window;
    if (writer === this.#window) return super.store(draft);
    const theirs = await new SavedDraft(this.folder, this.log).read();
    if (writer && !isDeepStrictEqual(theirs, this.onDisk)) {
      const isKept = await new SavedDraft(join(this.folder, writer), this.log).change(theirs, false);
      if (!isKept) throw new Error("another window's draft is in its place");
    }
    writePrivateFile(file, JSON.stringify({ version: 1, window: this.#window }));
    this.onDisk = theirs;
    await super.store(draft);
    await remove(join(this.folder, this.#window));
  }
}
