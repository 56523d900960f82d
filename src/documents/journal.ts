import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { causeOf, isId, isMissing, namesIn, writePrivateFile } from "../store/disk.ts";
import { readJsonLines } from "../store/lines.ts";
import { acquireLock, type Lock } from "../store/lock.ts";
import { copyWhole } from "../store/move-chats.ts";
import { digest } from "../system/digest.ts";

const FORMAT = "fusion-workflow";
const VERSION = 1;

const headerSchema = z.object({ format: z.literal(FORMAT), version: z.number() });

/** `step` is a step's place in the run; `source` is a hash of how it is written, and `input` of all that it was told. */
const stepFields = { step: z.string(), source: z.string(), input: z.string() };

const entrySchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("session"), session: z.string(), agent: z.string(), chat: z.string() }),
  /** `turn` is how many messages the session's chat held before this one. */
  z.object({ type: z.literal("sent"), ...stepFields, turn: z.int() }),
  z.object({ type: z.literal("failed"), ...stepFields }),
  z.object({ type: z.literal("done"), ...stepFields, reply: z.string() }),
]);

export type JournalEntry = z.output<typeof entrySchema>;
export type SessionEntry = JournalEntry & { type: "session" };
export type StepEntry = Exclude<JournalEntry, SessionEntry>;
export type StepKey = Pick<StepEntry, "step" | "source" | "input">;

/** The journal cannot be continued; starting afresh mends that. */
export class StaleWorkflowError extends Error {}

function workflowsDir(stateDir: string): string {
  return join(stateDir, "workflows");
}

/** What one document's workflow has done so far. Holding it makes this process its one writer. */
export class WorkflowJournal {
  readonly sessions: SessionEntry[] = [];
  /** The latest word on each step. */
  readonly steps = new Map<string, StepEntry>();
  readonly #file: string;
  readonly #lock: Lock;
  #separator = "";

  private constructor(file: string, lock: Lock) {
    this.#file = file;
    this.#lock = lock;
  }

  /** `document` names the file within its workspace. */
  static async open(stateDir: string, document: string, afresh: boolean): Promise<WorkflowJournal> {
    const dir = join(workflowsDir(stateDir), digest(document));
    const lock = await acquireLock(join(dir, "lock")).catch((error: unknown) => {
      throw unwritable(dir, error);
    });
    if (!lock)
      throw new Error(`The workflow of ${document} is already running, here or in another window or terminal.`);
    const journal = new WorkflowJournal(join(dir, "journal.jsonl"), lock);
    try {
      await journal.#load(document, afresh);
      return journal;
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  /** It is on the disk when this returns. */
  append(entry: JournalEntry): void {
    try {
      appendFileSync(this.#file, `${this.#separator}${JSON.stringify(entry)}\n`, { flush: entry.type === "done" });
    } catch (error) {
      throw unwritable(this.#file, error);
    }
    this.#separator = "";
    this.#take(entry);
  }

  close(): void {
    this.#lock.release();
  }

  async #load(document: string, afresh: boolean): Promise<void> {
    const stored = await readJsonLines(this.#file).catch((error: unknown) => {
      if (!isMissing(error)) throw error;
    });
    const header = headerSchema.safeParse(stored?.values[0]).data;
    if (header && header.version > VERSION) {
      throw new Error(`The workflow of ${document} was saved by a newer version of Fusion. Update Fusion to run it.`);
    }
    if (stored && !afresh) {
      if (!header) throw new StaleWorkflowError(`The journal of ${document} is damaged (${this.#file}).`);
      // The last line may be torn, and must not take the next one with it.
      this.#separator = "\n";
      for (const value of stored.values) this.#take(entrySchema.safeParse(value).data);
      return;
    }
    try {
      writePrivateFile(this.#file, `${JSON.stringify({ format: FORMAT, version: VERSION, document })}\n`);
    } catch (error) {
      throw unwritable(this.#file, error);
    }
  }

  #take(entry: JournalEntry | undefined): void {
    if (entry?.type === "session") this.sessions.push(entry);
    else if (entry) this.steps.set(entry.step, entry);
  }
}

function unwritable(path: string, error: unknown): Error {
  return new Error(`The workflow cannot be saved in ${path}: ${causeOf(error)}.`, { cause: error });
}

/** Copies the journals of a folder that has moved. One that exists here already, or is running, stays as it is. */
export async function bringOverWorkflows(fromStateDir: string, toStateDir: string): Promise<void> {
  for (const name of namesIn(workflowsDir(fromStateDir)).filter(isId)) {
    const [from, to] = [join(workflowsDir(fromStateDir), name), join(workflowsDir(toStateDir), name)];
    const lock = existsSync(to) ? undefined : await acquireLock(join(from, "lock"));
    if (lock) await copyWhole(from, to, join(from, "lock")).finally(() => lock.release());
  }
}
