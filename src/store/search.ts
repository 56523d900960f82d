import { readFileSync } from "node:fs";
import type { ChatEvent } from "../fusion/model/events.ts";
import { appendMerged } from "../fusion/model/feed.ts";
import { literalPattern } from "../fusion/text/strings.ts";
import { unlessMissing } from "./disk.ts";
import { ChatFolder } from "./layout.ts";
import { parseJsonLines } from "./lines.ts";
import type { ChatSummary } from "./summary.ts";
import type { Work } from "./work.ts";

const CONTEXT_BEFORE = 30;
const EXCERPT_LENGTH = 120;

export interface SearchHit extends ChatSummary {
  excerpt: string;
}

/** Matches each word of a query literally, in any letter case. */
export function wordsOf(query: string): RegExp[] {
  const words = query.split(/\s+/).filter(Boolean);
  return words.map((word) => new RegExp(literalPattern(word), "iu"));
}

export function* searchChats(stateDir: string, chats: ChatSummary[], query: string): Work<SearchHit[]> {
  const words = wordsOf(query);
  const hits: SearchHit[] = [];
  for (const chat of chats.filter(({ problem }) => !problem)) {
    // Another window may delete a chat meanwhile.
    const bytes = unlessMissing(() => readFileSync(new ChatFolder(stateDir, chat.id).journal));
    const excerpt = bytes && (yield* searchJournal(bytes, chat.title, words));
    if (excerpt !== undefined) hits.push({ ...chat, excerpt });
  }
  return hits;
}

/** An excerpt, if every word is in the title or in what was said: messages, briefs and reports, not tool output. */
function* searchJournal(bytes: Buffer, title: string, words: RegExp[]): Work<string | undefined> {
  // A streamed word may be split between two lines, so the raw bytes cannot be searched.
  const events: ChatEvent[] = [];
  for (const value of (yield* parseJsonLines(bytes)).values) {
    const event = value as ChatEvent | null;
    if (event && speechOf(event)) appendMerged(events, event);
  }
  const text = events.map(speechOf).join("\n");
  const places = words.map((word) => text.search(word));
  if (words.some((word, index) => places[index] === -1 && !word.test(title))) return undefined;
  const start = Math.max(0, (places.find((place) => place >= 0) ?? 0) - CONTEXT_BEFORE);
  const excerpt = text.slice(start, start + EXCERPT_LENGTH).replace(/\s+/g, " ");
  return (start > 0 ? "…" : "") + excerpt.trim().toWellFormed();
}

function speechOf(event: ChatEvent): string | undefined {
  switch (event.type) {
    case "user":
    case "queued":
    case "text":
    case "handoff-update":
      return event.text;
    case "handoff-start":
      return event.brief;
    case "handoff-end":
      return event.report?.message;
    default:
      return undefined;
  }
}
