import { statSync } from "node:fs";
import { z } from "zod";
import type { ChatEvent } from "../fusion/model/events.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { isId, namesIn, readRecord, unlessMissing, writePrivateFile } from "./disk.ts";
import { readJournal } from "./journal-format.ts";
import { CHAT_VERSION, ChatFolder, chatsDir } from "./layout.ts";
import { perform, type Work } from "./work.ts";

export const TITLE_LENGTH = 80;

const outlineSchema = z.object({
  version: z.literal(CHAT_VERSION),
  title: z.string(),
  createdAt: z.number().optional(),
  origins: z.array(z.string()),
  worktree: z.object({ unapplied: z.boolean(), removed: z.boolean().optional() }).optional(),
});

/** What a list needs of a journal. It is kept beside it as a cache, and rebuilt from it when missing. */
export type Outline = z.output<typeof outlineSchema>;

export interface ChatSummary {
  id: string;
  title: string;
  createdAt: number;
  updatedAt: number;
  /** The chats that it was forked from, directly or not. */
  origins: string[];
  worktree?: Outline["worktree"];
  /** Why it cannot be opened. */
  problem?: string;
}

/** Returns the same object unless the event changes it. */
export function outlineAfter(outline: Outline, event: ChatEvent): Outline {
  if (outline.createdAt === undefined) return outlineAfter({ ...outline, createdAt: event.at }, event);
  if (event.type === "title") return { ...outline, title: event.title };
  if (event.type === "worktree")
    return { ...outline, worktree: { unapplied: event.worktree.unapplied, removed: event.worktree.removed } };
  if (event.type === "forked") return { ...outline, createdAt: event.at, origins: [...outline.origins, event.from] };
  if (event.type !== "user" || outline.title) return outline;
  return { ...outline, title: event.text.trim().slice(0, TITLE_LENGTH).replace(/\s+/g, " ").toWellFormed() };
}

export function outlineOf(events: ChatEvent[]): Outline {
  return events.reduce(outlineAfter, { version: CHAT_VERSION, title: "", origins: [] });
}

export function saveOutline(folder: ChatFolder, outline: Outline): void {
  writePrivateFile(folder.summary, JSON.stringify(outline));
}

export function chatFolders(stateDir: string): ChatFolder[] {
  return namesIn(chatsDir(stateDir))
    .filter(isId)
    .map((id) => new ChatFolder(stateDir, id));
}

/** Newest first. */
export async function listChats(stateDir: string): Promise<ChatSummary[]> {
  const chats: ChatSummary[] = [];
  for (const { folder, updatedAt, cached } of await perform(findChats(stateDir))) {
    const chat: ChatSummary = { id: folder.id, title: "", createdAt: updatedAt, updatedAt, origins: [] };
    try {
      const {
        title,
        createdAt = updatedAt,
        origins,
        worktree,
      } = cached ?? outlineOf((await readJournal(folder)).events);
      chats.push({ ...chat, title, createdAt, origins, ...(worktree && { worktree }) });
    } catch (error) {
      chats.push({ ...chat, problem: messageOf(error) });
    }
  }
  return chats.sort((a, b) => b.updatedAt - a.updatedAt || b.createdAt - a.createdAt);
}

function* findChats(stateDir: string): Work<{ folder: ChatFolder; updatedAt: number; cached?: Outline }[]> {
  const found = [];
  for (const folder of chatFolders(stateDir)) {
    const journal = unlessMissing(() => statSync(folder.journal));
    if (journal?.size)
      found.push({ folder, updatedAt: journal.mtimeMs, cached: readRecord(folder.summary, outlineSchema) });
    yield;
  }
  return found;
}
