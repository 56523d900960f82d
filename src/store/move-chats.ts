import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { renameWhenFree } from "../system/files/busy.ts";
import { ifMissing, makePrivateDir, namesIn, remove } from "./disk.ts";
import { ChatFolder, chatsDir } from "./layout.ts";
import { acquireLock, type Lock } from "./lock.ts";
import { type ChatSummary, chatFolders, listChats } from "./summary.ts";

const UNFINISHED = ".moving";

export interface Move {
  from: string;
  to: string;
  /** Other chats stay. The default is all. */
  only?: Pick<ChatSummary, "id">[];
  /** Brings what the chats depend on. It runs before the first one moves, while nothing can write to them. */
  prepare?(someStay: boolean): Promise<void>;
}

export interface Moved {
  arrived: string[];
  /** Those that stayed because a live process writes to them, or to a chat that they share a context with. */
  inUse: string[];
}

/** Moves chats between state folders. After a kill, each is whole in one or both, and the next move ends the job. */
export async function moveChats({ from, to, only, prepare }: Move): Promise<Moved> {
  const turn = await acquireLock(join(from, "move-lock"));
  if (!turn) throw new Error("Another window or terminal is moving these chats. Try again in a moment.");
  const locks: Lock[] = [turn];
  try {
    for (const name of namesIn(chatsDir(from))) if (name.endsWith(UNFINISHED)) await remove(join(chatsDir(from), name));
    const chats = await listChats(from);
    const unwanted = chats.filter(({ id, problem }) => problem || (only && !only.some((chat) => chat.id === id)));
    const wanted = chatFolders(from).filter(({ id }) => !unwanted.some((chat) => chat.id === id));
    const locked = new Set<string>();
    for (const folder of wanted) {
      const lock = await acquireLock(folder.lock);
      if (lock) locks.push(lock);
      else locked.add(folder.id);
    }
    const inUse = withRelatives(locked, chats);
    const leaving = wanted.filter(({ id }) => !inUse.has(id));
    if (leaving.length > 0) await prepare?.(unwanted.length + inUse.size > 0);
    const copied: ChatFolder[] = [];
    for (const folder of leaving) if (await copyChat(folder, new ChatFolder(to, folder.id))) copied.push(folder);
    // A fork that stays may yet need the context of its origin.
    const needed = new Set(unwanted.flatMap(({ origins }) => origins));
    for (const folder of copied) if (!needed.has(folder.id)) await discard(folder);
    const arrived = copied.map(({ id }) => id).filter((id) => existsSync(new ChatFolder(to, id).journal));
    return { arrived, inUse: [...inUse] };
  } finally {
    for (const lock of locks) lock.release();
  }
}

/** A fork lists all of its origins, so the first one names its whole family. */
function withRelatives(ids: Set<string>, chats: ChatSummary[]): Set<string> {
  const families = chats.map(({ id, origins }) => [...origins, id]);
  const founders = new Set(families.filter((line) => line.some((id) => ids.has(id))).map(([founder]) => founder));
  return new Set([...ids, ...families.filter(([founder]) => founders.has(founder)).flat()]);
}

/** True if `to` now holds all of the chat. A copy from a move that was cut short is kept, or renewed if it is behind. */
async function copyChat(from: ChatFolder, to: ChatFolder): Promise<boolean> {
  if (existsSync(to.dir)) {
    const [kept, original] = await Promise.all([to, from].map(({ journal }) => readFile(journal).catch(ifMissing)));
    if (!original || (kept && startsWith(kept, original))) return true;
    const lock = kept && startsWith(original, kept) && (await acquireLock(to.lock));
    if (!lock) return false;
    await discard(to).finally(() => lock.release());
  }
  await copyWhole(from.dir, to.dir, from.lock);
  return true;
}

/** The copy of a folder appears whole or not at all. The caller holds its `lock`, which is left out. */
export async function copyWhole(from: string, to: string, lock: string): Promise<void> {
  const draft = to + UNFINISHED;
  makePrivateDir(dirname(to));
  await remove(draft);
  try {
    await cp(from, draft, { recursive: true, preserveTimestamps: true, filter: (path) => path !== lock });
    await renameWhenFree(draft, to);
  } finally {
    await remove(draft);
  }
}

/** Renamed first, so that a kill leaves no half of a chat to be taken for the whole. */
async function discard({ dir }: ChatFolder): Promise<void> {
  const rubbish = `${dir}.${randomUUID()}${UNFINISHED}`;
  await renameWhenFree(dir, rubbish);
  await remove(rubbish);
}

function startsWith(bytes: Buffer, start: Buffer): boolean {
  return bytes.subarray(0, start.length).equals(start);
}
