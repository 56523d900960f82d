import { existsSync } from "node:fs";
import { copyFile, link, stat, truncate, utimes } from "node:fs/promises";
import type { ChatEvent } from "../fusion/model/events.ts";
import type { Journal } from "../fusion/ports/journal.ts";
import { renameWhenFree } from "../system/files/busy.ts";
import { causeOf, ifMissing, makePrivateDir, remove } from "./disk.ts";
import { FileJournal } from "./file-journal.ts";
import { checkJournal, readJournal, type StoredJournal } from "./journal-format.ts";
import { ChatFolder } from "./layout.ts";
import { acquireLock, type Lock } from "./lock.ts";
import { type Move, moveChats } from "./move-chats.ts";
import { findMovedFolders, type MovedFolder, registerFolder } from "./moved-folders.ts";
import { type SearchHit, searchChats } from "./search.ts";
import { type ChatSummary, chatFolders, listChats } from "./summary.ts";
import { perform } from "./work.ts";

export type { ChatSummary, MovedFolder, SearchHit };

/** Without `chats`, all of them are meant. */
export type ChatSource = Pick<MovedFolder, "stateDir"> & Partial<MovedFolder>;

const IN_USE = "This chat is open in another window or terminal. Close it there first.";

export interface ChatStoreOptions {
  /** This workspace's private storage. */
  stateDir: string;
  /** Private storage that all workspaces share. */
  globalDir: string;
  /** The working root. */
  root: string;
}

/** The saved chats of one workspace. It keeps nothing in memory, so any number of windows may share the folder. */
export class ChatStore {
  readonly #options: ChatStoreOptions;

  constructor(options: ChatStoreOptions) {
    this.#options = options;
  }

  /** Touches the disk only when something is first written. */
  create(id: string): Journal {
    return new FileJournal(this.#folder(id), () => this.#register([id]));
  }

  /** Makes the caller the chat's one writer, until it closes the journal. */
  async open(id: string): Promise<{ events: ChatEvent[]; journal: Journal }> {
    const folder = this.#folder(id);
    const { lock, events, damaged, preamble } = await take(folder);
    const journal = new FileJournal(folder, () => this.#register([id]), { lock, events, preamble });
    const notice = damageNotice(events, damaged);
    if (notice) journal.append(notice);
    return { events: notice ? [...events, notice] : events, journal };
  }

  /** Works while another window writes the chat. */
  async read(id: string): Promise<ChatEvent[]> {
    return (await readJournal(this.#folder(id))).events;
  }

  /** Newest first. */
  list(): Promise<ChatSummary[]> {
    return listChats(this.#options.stateDir);
  }

  /** The chats that hold every word of the query, newest first. */
  async search(query: string, signal?: AbortSignal): Promise<SearchHit[]> {
    return perform(searchChats(this.#options.stateDir, await this.list(), query), signal);
  }

  /** For a chat that is not open. It keeps its place in the list. */
  async rename(id: string, title: string): Promise<void> {
    const file = this.#folder(id).journal;
    const { journal } = await this.open(id);
    try {
      const { atimeMs, mtimeMs } = await stat(file);
      journal.append({ type: "title", title, at: Date.now() });
      await utimes(file, atimeMs / 1000, mtimeMs / 1000);
    } finally {
      await journal.close();
    }
  }

  /** For a chat that is not open. Its contexts stay for as long as a fork of it exists, which may yet need them. */
  async delete(id: string): Promise<void> {
    const folder = this.#folder(id);
    if (!existsSync(folder.dir)) return;
    if (!existsSync(folder.journal) && !existsSync(folder.tombstone)) return remove(folder.dir);
    if (existsSync(folder.journal)) {
      const { lock } = await take(folder);
      // Renaming needs no free space, so a chat can be deleted to make some.
      await renameWhenFree(folder.journal, folder.tombstone).finally(() => lock.release());
    }
    await this.#sweep();
  }

  /** Gives a fork its own copy of the bodies that `events` refer to. */
  async copyBodies(fromId: string, toId: string, events: readonly ChatEvent[]): Promise<void> {
    const [from, to] = [this.#folder(fromId), this.#folder(toId)];
    const refs = new Set<string>();
    JSON.stringify(events, (key, value) => (key === "ref" && typeof value === "string" ? refs.add(value) : value));
    try {
      if (refs.size > 0) makePrivateDir(to.bodies);
      for (const ref of refs) {
        if (!existsSync(from.body(ref)) || existsSync(to.body(ref))) continue;
        await link(from.body(ref), to.body(ref)).catch(() => copyFile(from.body(ref), to.body(ref)));
      }
    } catch (error) {
      throw new Error(`The fork cannot be saved in ${to.dir}: ${causeOf(error)}.`, { cause: error });
    }
  }

  /** Workspaces whose folder is gone, or may have become this one, and that still have chats. */
  movedFolders(): Promise<MovedFolder[]> {
    return findMovedFolders(this.#options.globalDir, this.#options.root, this.#options.stateDir);
  }

  /** Moves that folder's chats here and returns their ids. Those in use stay, which is a failure if all are. */
  async bringOver({ stateDir, chats }: ChatSource, prepare?: Move["prepare"]): Promise<string[]> {
    const { arrived, inUse } = await moveChats({ from: stateDir, to: this.#options.stateDir, only: chats, prepare });
    if (arrived.length === 0 && inUse.length > 0) throw new Error(IN_USE);
    this.#register(arrived);
    return arrived;
  }

  /** Finishes every deletion, including those that a crash cut short or a fork held up. */
  async #sweep(): Promise<void> {
    const needed = new Set((await this.list()).flatMap(({ origins }) => origins));
    for (const folder of chatFolders(this.#options.stateDir)) {
      if (!existsSync(folder.tombstone)) continue;
      const removals = [folder.bodies, folder.summary, folder.draft, folder.worktree].map((path) => remove(path));
      await Promise.all([truncate(folder.tombstone), ...removals]).catch(ifMissing);
      if (needed.has(folder.id)) continue;
      await Promise.all([remove(folder.context("lead")), remove(folder.context("sidekick"))]);
      await remove(folder.dir);
    }
  }

  #folder(id: string): ChatFolder {
    return new ChatFolder(this.#options.stateDir, id);
  }

  #register(chatIds: string[]): void {
    registerFolder(this.#options.globalDir, this.#options.root, this.#options.stateDir, chatIds);
  }
}

export async function lockChat(folder: ChatFolder): Promise<Lock> {
  const lock = await acquireLock(folder.lock).catch((error: unknown) => {
    throw new Error(`The chat in ${folder.dir} cannot be changed: ${causeOf(error)}.`, { cause: error });
  });
  if (!lock) throw new Error(IN_USE);
  return lock;
}

async function take(folder: ChatFolder): Promise<StoredJournal & { lock: Lock }> {
  // A newer version's folder must not even gain a lock.
  await checkJournal(folder);
  const lock = await lockChat(folder);
  try {
    return { ...(await readJournal(folder)), lock };
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** Damaged lines stay in the file, so the notice is given only when their number has grown. */
function damageNotice(events: ChatEvent[], damaged: number): ChatEvent | undefined {
  const lines = damaged === 1 ? "One line of this chat's file is" : `${damaged} lines of this chat's file are`;
  const text = `${lines} damaged. Everything else was loaded.`;
  if (damaged === 0 || events.some((event) => event.type === "notice" && event.text === text)) return undefined;
  return { type: "notice", level: "warning", text, at: events.at(-1)?.at ?? Date.now() };
}
