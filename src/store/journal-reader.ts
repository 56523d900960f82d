import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import type { ChatEvent } from "../fusion/model/events.ts";
import { checkJournal } from "./journal-format.ts";
import type { ChatFolder } from "./layout.ts";
import { NEWLINE, parseJsonLines } from "./lines.ts";
import { perform } from "./work.ts";

/** Follows a journal that another process writes. */
export class JournalReader {
  readonly #folder: ChatFolder;
  #position = 0;

  constructor(folder: ChatFolder) {
    this.#folder = folder;
  }

  /** The events of the whole lines that have been added since the last call. They are unchecked. */
  async next(): Promise<ChatEvent[]> {
    if (this.#position === 0) await checkJournal(this.#folder);
    const bytes = await buffer(createReadStream(this.#folder.journal, { start: this.#position }));
    const whole = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1);
    this.#position += whole.length;
    const { values } = await perform(parseJsonLines(whole));
    return (values as (ChatEvent | null)[]).filter((event): event is ChatEvent => event?.type !== undefined);
  }
}
