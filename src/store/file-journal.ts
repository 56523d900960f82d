import { closeSync, existsSync, fdatasync, openSync, writeSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { ChatEvent } from "../fusion/model/events.ts";
import { appendMerged } from "../fusion/model/feed.ts";
import type { Role } from "../fusion/model/roles.ts";
import type { Journal } from "../fusion/ports/journal.ts";
import { SerialQueue } from "../fusion/util/promises.ts";
import { digest } from "../system/digest.ts";
import { causeOf, isMissing, PRIVATE_FILE, writePrivateFile } from "./disk.ts";
import { ChatFolder, JOURNAL_HEADER } from "./layout.ts";
import { type Lock, tryLock } from "./lock.ts";
import { type Outline, outlineAfter, outlineOf, saveOutline } from "./summary.ts";

const CHUNK_DELAY_MS = 200;
const RETRY_MS = 1000;
/** After these, the journal is also pushed out of the system's cache, against a power cut. */
const MILESTONES = new Set<ChatEvent["type"]>([
  "user",
  "handoff-start",
  "handoff-end",
  "lead-end",
  "restored",
  "applied",
]);

export interface Resumed {
  lock: Lock;
  events: ChatEvent[];
  preamble: string;
}

/** The one writer of a chat's folder. What the disk refuses stays in memory, in order, until it is accepted. */
export class FileJournal implements Journal {
  readonly quietSince: number | undefined;
  readonly #folder: ChatFolder;
  readonly #onOpen: () => void;
  readonly #listeners: ((message: string) => void)[] = [];
  readonly #unwrittenBodies = new Map<string, string>();
  #unwrittenEvents: ChatEvent[] = [];
  /** The rest of a write that was cut short. It goes first, so that a torn line is completed. */
  #unwrittenBytes: Buffer;
  #outline: Outline;
  #savedOutline?: Outline;
  #lock?: Lock;
  #fd?: number;
  #timer?: NodeJS.Timeout;
  #failure?: string;
  readonly #syncs = new SerialQueue();
  #closed?: Promise<void>;

  constructor(folder: ChatFolder, onOpen: () => void, resumed?: Resumed) {
    this.#folder = folder;
    this.#onOpen = onOpen;
    this.#lock = resumed?.lock;
    this.quietSince = resumed?.lock.quietSince;
    this.#outline = outlineOf(resumed?.events ?? []);
    this.#unwrittenBytes = Buffer.from(resumed?.preamble ?? JOURNAL_HEADER);
  }

  append(event: ChatEvent): void {
    if (this.#closed !== undefined) return;
    appendMerged(this.#unwrittenEvents, event);
    this.#outline = outlineAfter(this.#outline, event);
    if (event.type === "text" || event.type === "thought") this.#flushAfter(CHUNK_DELAY_MS);
    else this.#flush();
    if (MILESTONES.has(event.type)) this.#sync();
  }

  putBody(text: string): string {
    const ref = digest(text);
    this.#unwrittenBodies.set(ref, text);
    if (this.#closed === undefined) this.#flush();
    return ref;
  }

  async readBody(ref: string): Promise<string> {
    try {
      return this.#unwrittenBodies.get(ref) ?? (await readFile(this.#folder.body(ref), "utf8"));
    } catch (error) {
      throw isMissing(error) ? new Error("That text is no longer stored.") : error;
    }
  }

  contextDir(role: Role, chatId = this.#folder.id): string {
    return new ChatFolder(this.#folder.stateDir, chatId).context(role);
  }

  onFailure(listener: (message: string) => void): void {
    this.#listeners.push(listener);
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    if (this.#timer) this.#flush();
    clearTimeout(this.#timer);
    this.#listeners.length = 0;
    await this.#syncs.drained;
    try {
      if (this.#fd !== undefined) closeSync(this.#fd);
    } finally {
      this.#lock?.release();
    }
    if (this.#failure) throw new Error(`The end of this chat was not saved in ${this.#folder.dir}: ${this.#failure}.`);
  }

  #flushAfter(delayMs: number): void {
    this.#timer ??= setTimeout(() => this.#flush(), delayMs).unref();
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    try {
      this.#write();
      this.#failure = undefined;
    } catch (error) {
      if (!this.#failure) queueMicrotask(() => this.#report(error));
      this.#failure = causeOf(error);
      this.#flushAfter(RETRY_MS);
    }
  }

  #report(error: unknown): void {
    const message =
      `This chat cannot be saved in ${this.#folder.dir}: ${causeOf(error)}. ` +
      "What was saved is intact, and the rest follows as soon as it can be written.";
    for (const listener of this.#listeners) listener(message);
  }

  /** Bodies go before the events that refer to them, and the outline after the events that it sums up. */
  #write(): void {
    this.#fd ??= this.#open();
    for (const [ref, text] of this.#unwrittenBodies) {
      if (!existsSync(this.#folder.body(ref))) writePrivateFile(this.#folder.body(ref), text);
      this.#unwrittenBodies.delete(ref);
    }
    this.#drain(this.#fd);
    this.#unwrittenBytes = Buffer.from(this.#unwrittenEvents.map((event) => `${JSON.stringify(event)}\n`).join(""));
    this.#unwrittenEvents = [];
    this.#drain(this.#fd);
    if (this.#savedOutline !== this.#outline) saveOutline(this.#folder, this.#outline);
    this.#savedOutline = this.#outline;
  }

  #drain(fd: number): void {
    while (this.#unwrittenBytes.length > 0)
      this.#unwrittenBytes = this.#unwrittenBytes.subarray(writeSync(fd, this.#unwrittenBytes));
  }

  #open(): number {
    this.#lock ??= tryLock(this.#folder.lock);
    if (!this.#lock) throw new Error("it is open in another window");
    const fd = openSync(this.#folder.journal, "a", PRIVATE_FILE);
    this.#onOpen();
    return fd;
  }

  #sync(): void {
    const fd = this.#fd;
    if (fd === undefined) return;
    // Some file systems cannot sync; the write itself has been checked.
    void this.#syncs.run(() => new Promise((resolve) => fdatasync(fd, resolve)));
  }
}
