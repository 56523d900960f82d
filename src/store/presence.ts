import { randomUUID } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import { messageOf } from "../fusion/util/errors.ts";
import { namesIn, readRecord, writePrivateFile } from "./disk.ts";
import { HEARTBEAT_MS, isLive, newClaim } from "./lock.ts";

const LISTEN_MS = 200;
const AWAIT_MS = 25;
/** An agent that ignores a stop is ended after 5 s. */
const PATIENCE_MS = 20_000;

const workSchema = z.object({
  id: z.string(),
  title: z.string(),
  /** It has a journal, which others can read. */
  stored: z.boolean(),
  /** The run that has this chat as one of its sessions. */
  partOf: z.string().optional(),
  running: z.boolean(),
  waiting: z.boolean(),
});
const listSchema = z.object({ version: z.literal(1), open: z.array(workSchema) });
const requestSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["stop", "release"]), id: z.string() }),
  z.object({
    type: z.literal("answer"),
    id: z.string(),
    question: z.string(),
    answer: z.looseObject({ choice: z.string() }).optional(),
  }),
]);

/** A chat or a run that some window has open. */
export type OpenWork = z.output<typeof workSchema>;
export type WorkElsewhere = OpenWork & { window: string };
export type WindowRequest = z.output<typeof requestSchema>;

export interface PresenceOptions {
  stateDir: string;
  open(): OpenWork[];
  serve(request: WindowRequest): Promise<unknown>;
  log(message: string): void;
}

/**
 * How the windows of one folder know of each other. Each keeps a folder, named after its process, with a list of what
 * it has open. Others put requests there, and it removes each one once it is done.
 */
export class Presence {
  readonly #options: PresenceOptions;
  readonly #dir: string;
  readonly #name = newClaim();
  readonly #serving = new Set<string>();
  #listed = { text: "", at: 0 };
  #timer?: NodeJS.Timeout;
  #isClosed = false;

  constructor(options: PresenceOptions) {
    this.#options = options;
    this.#dir = join(options.stateDir, "windows");
  }

  /** Brings this window's list up to date. Until there is something to list, it does not touch the disk. */
  publish(): void {
    const open = this.#options.open();
    if (this.#isClosed || (open.length === 0 && !this.#timer)) return;
    this.#timer ??= setInterval(() => this.#listen(), LISTEN_MS).unref();
    const text = JSON.stringify({ version: 1, open });
    if (text === this.#listed.text && Date.now() - this.#listed.at < HEARTBEAT_MS) return;
    this.#listed = { text, at: Date.now() };
    this.#attempt(() => writePrivateFile(this.#listOf(this.#name), text));
  }

  /** What the other live windows have open. The folders of dead ones are removed. */
  elsewhere(): WorkElsewhere[] {
    const others = this.#attempt(() => namesIn(this.#dir))?.filter((window) => window !== this.#name) ?? [];
    return others.flatMap((window) => {
      if (!this.isOpen(window)) return this.#remove(window) ?? [];
      return readRecord(this.#listOf(window), listSchema)?.open.map((work) => ({ ...work, window })) ?? [];
    });
  }

  isOpen(window: string): boolean {
    return existsSync(join(this.#dir, window)) && isLive(this.#dir, window);
  }

  /** Resolves once the window that has it open has done this, or has ended; at once if there is none. */
  async ask(request: WindowRequest): Promise<void> {
    const holder = this.elsewhere().find(({ id }) => id === request.id);
    if (!holder) return;
    const file = join(this.#requestsTo(holder.window), `${randomUUID()}.json`);
    writePrivateFile(file, JSON.stringify(request));
    const deadline = Date.now() + PATIENCE_MS;
    while (existsSync(file) && this.isOpen(holder.window)) {
      if (Date.now() > deadline) throw new Error("The window that has this open has not answered yet. Try again.");
      await setTimeout(AWAIT_MS);
    }
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
    this.#remove(this.#name);
  }

  #listen(): void {
    this.publish();
    const dir = this.#requestsTo(this.#name);
    for (const name of this.#attempt(() => namesIn(dir)) ?? []) {
      if (name.endsWith(".json") && !this.#serving.has(name)) void this.#serve(name, join(dir, name));
    }
  }

  async #serve(name: string, file: string): Promise<void> {
    this.#serving.add(name);
    const request = readRecord(file, requestSchema);
    if (request) await this.#options.serve(request).catch((error) => this.#options.log(messageOf(error)));
    this.publish();
    this.#attempt(() => {
      rmSync(file, { force: true });
      this.#serving.delete(name);
    });
  }

  #listOf(window: string): string {
    return join(this.#dir, window, "open.json");
  }

  #requestsTo(window: string): string {
    return join(this.#dir, window, "requests");
  }

  #remove(window: string): undefined {
    this.#attempt(() => rmSync(join(this.#dir, window), { recursive: true, force: true }));
  }

  /** Chats must work on a disk that fails, where their locks still keep windows apart. */
  #attempt<Result>(action: () => Result): Result | undefined {
    try {
      return action();
    } catch (error) {
      return void this.#options.log(`This window cannot reach the folder's other windows: ${messageOf(error)}`);
    }
  }
}
