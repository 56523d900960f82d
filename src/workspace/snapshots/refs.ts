import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SnapshotId } from "../../fusion/model/changes.ts";
import { ageOf, checkedId, isId, makePrivateDir, namesIn, PRIVATE_FILE, unlessMissing } from "../../store/disk.ts";
import { isRunning, newClaim } from "../../store/lock.ts";

const ABANDONED_MS = 7 * 24 * 60 * 60_000;
const USE = /^([\da-f]{40}) ?(\d*)/;
/** Requires the line break, since a line without one may be half-written. */
const HOST = /^host (\S+)\n/gm;

/** Which snapshots each chat needs: one file for each chat, with a line for each use. */
export class Refs {
  readonly dir: string;
  readonly #isSaved: (chatId: string) => boolean;

  constructor(dir: string, isSaved: (chatId: string) => boolean = () => true) {
    this.dir = dir;
    this.#isSaved = isSaved;
  }

  add(chatId: string, snapshots: readonly SnapshotId[], usedAt: number = Date.now()): void {
    const host = this.#isSaved(chatId) ? [] : [`host ${newClaim()}`];
    this.#append(chatId, [...host, ...snapshots.map((id) => `${id} ${usedAt}`)]);
  }

  /** A full store gives up the snapshots that were used longest ago, and so this one last. */
  keep(chatId: string, snapshot: SnapshotId): void {
    this.add(chatId, [snapshot], Number.MAX_SAFE_INTEGER);
  }

  /**
   * Copies the refs of a moved workspace without their host lines. Their chats are copied later, and a dead host would
   * mark them as abandoned.
   */
  bringOver(other: Refs): void {
    for (const chatId of other.#chats()) this.#append(chatId, other.#read(chatId).replace(HOST, "").split("\n"));
  }

  /** Returns false if the chat had no refs. */
  remove(chatId: string): boolean {
    return unlessMissing(() => rmSync(this.#file(chatId)) ?? true) ?? false;
  }

  /** Whether the chat is neither stored nor open in any process. */
  isGone(chatId: string): boolean {
    return !this.#isSaved(chatId) && !this.#mayBeOpen(chatId);
  }

  /** A chat that lived in memory leaves its refs behind when its host is killed. False if there were none. */
  removeAbandoned(): boolean {
    const abandoned = this.#chats().filter((chatId) => this.isGone(chatId));
    for (const chatId of abandoned) this.remove(chatId);
    return abandoned.length > 0;
  }

  /** The snapshots of every chat, most recently used first. */
  all(): SnapshotId[] {
    const uses = this.#chats()
      .flatMap((chatId) => this.#read(chatId).split("\n"))
      .flatMap((line) => {
        const [, id, at] = USE.exec(line) ?? [];
        return id ? [{ id, at: Number(at) }] : [];
      })
      .sort((a, b) => a.at - b.at);
    return [...new Set(uses.reverse().map(({ id }) => id))];
  }

  #mayBeOpen(chatId: string): boolean {
    const host = [...this.#read(chatId).matchAll(HOST)].at(-1)?.[1];
    return (host === undefined ? undefined : isRunning(host)) ?? ageOf(this.#file(chatId)) < ABANDONED_MS;
  }

  #append(chatId: string, lines: string[]): void {
    makePrivateDir(this.dir);
    // The line break comes first, so that a torn line cannot swallow the next.
    appendFileSync(this.#file(chatId), lines.map((line) => `\n${line}`).join(""), { mode: PRIVATE_FILE });
  }

  #read(chatId: string): string {
    return unlessMissing(() => readFileSync(this.#file(chatId), "latin1")) ?? "";
  }

  #chats(): string[] {
    return namesIn(this.dir).filter(isId);
  }

  #file(chatId: string): string {
    return join(this.dir, checkedId(chatId));
  }
}
