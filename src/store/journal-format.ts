import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import type { ChatEvent } from "../fusion/model/events.ts";
import { foldStored } from "../fusion/model/fold.ts";
import { emptyState } from "../fusion/model/state.ts";
import { causeOf, isMissing } from "./disk.ts";
import { CHAT_VERSION, type ChatFolder, JOURNAL_HEADER } from "./layout.ts";
import { NEWLINE, parseJsonLines } from "./lines.ts";
import { perform, type Work } from "./work.ts";

const TOO_NEW = "This chat was saved by a newer version of Fusion. Update Fusion to open it.";

const header = z.object({ format: z.literal("fusion-chat"), version: z.number() });

export interface StoredJournal {
  events: ChatEvent[];
  damaged: number;
  /** What must be written before the next event: the header of an empty file, or the end of a torn line. */
  preamble: string;
}

export async function readJournal(folder: ChatFolder): Promise<StoredJournal> {
  return perform(parseJournal(await readJournalBytes(folder)));
}

/** Rejects as `readJournal` would, but reads only the header. */
export async function checkJournal(folder: ChatFolder): Promise<void> {
  await perform(parseJournal(await readJournalBytes(folder, (file) => buffer(createReadStream(file, { end: 1023 })))));
}

async function readJournalBytes(
  folder: ChatFolder,
  read: (file: string) => Promise<Buffer> = readFile,
): Promise<Buffer> {
  try {
    return await read(folder.journal);
  } catch (error) {
    if (isMissing(error)) throw new Error(`There is no saved chat ${folder.id}.`);
    throw new Error(`The chat in ${folder.dir} cannot be read: ${causeOf(error)}.`, { cause: error });
  }
}

function* parseJournal(bytes: Buffer): Work<StoredJournal> {
  const { values, damaged } = yield* parseJsonLines(bytes);
  const version = header.safeParse(values[0]).data?.version;
  if (version !== undefined && version > CHAT_VERSION) throw new Error(TOO_NEW);
  const records = version === undefined ? values : values.slice(1);
  const events: ChatEvent[] = [];
  const trial = emptyState();
  for (const record of records) {
    if (foldStored(trial, record)) events.push(record);
    yield;
  }
  const preamble = bytes.length === 0 ? JOURNAL_HEADER : bytes.at(-1) === NEWLINE ? "" : "\n";
  return { events, damaged: damaged + records.length - events.length, preamble };
}
