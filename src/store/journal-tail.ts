import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { ChatEvent } from "../fusion/model/events.ts";
import { type ChatFolder, JOURNAL_HEADER } from "./layout.ts";
import { parseJsonLines } from "./lines.ts";
import { perform } from "./work.ts";

const TAIL_BYTES = 64 * 1024;

/**
 * A chat's last events, in time that does not grow with it. They are unchecked, and good only for a first look.
 * A chat of another version has none.
 */
export async function readJournalTail(folder: ChatFolder): Promise<ChatEvent[]> {
  const file = openSync(folder.journal, "r");
  const read = (position: number, length: number): Buffer => {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(file, bytes, { position }));
  };
  try {
    if (read(0, JOURNAL_HEADER.length).toString() !== JOURNAL_HEADER) return [];
    const start = Math.max(JOURNAL_HEADER.length, fstatSync(file).size - TAIL_BYTES);
    const { values } = await perform(parseJsonLines(read(start, TAIL_BYTES)));
    return withoutOrphans(values as ChatEvent[]);
  } finally {
    closeSync(file);
  }
}

/** Leaves out the rest of a message, and of a handoff, whose beginning was cut off. */
function withoutOrphans(events: ChatEvent[]): ChatEvent[] {
  let hasEntry = false;
  let hasHandoff = false;
  return events.filter((event) => {
    hasHandoff ||= event.type === "handoff-start";
    if (event.type === "handoff-update" || ("role" in event && event.role === "sidekick")) return hasHandoff;
    hasEntry ||= ["user", "tool", "handoff-start", "handoff-end"].includes(event.type);
    return hasEntry;
  });
}
