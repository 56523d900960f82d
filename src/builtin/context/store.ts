import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { messageOf } from "../../fusion/util/errors.ts";
import { type ContextRecord, History } from "./history.ts";
import { Outputs } from "./outputs.ts";
import { REPAIR_NAMES } from "./repairs.ts";

const VERSION = 1;

const headerSchema = z.object({ version: z.int(), cacheKey: z.string() });
const content = z.array(z.looseObject({ type: z.string() }));
const recordSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message"), message: z.looseObject({ role: z.string(), content }) }),
  z.object({ type: z.literal("retracted") }),
  z.object({ type: z.literal("project"), text: z.string(), switches: z.string().optional() }),
  z.object({ type: z.literal("rules"), text: z.string() }),
  z.object({ type: z.literal("servers"), connections: z.record(z.string(), z.string()), news: z.string().optional() }),
  z.object({ type: z.literal("compacted"), text: z.string(), kept: z.int().nonnegative() }),
  z.object({
    type: z.literal("dropped"),
    replacements: z.array(z.object({ from: z.int(), to: z.int(), text: z.string() })),
  }),
  z.object({ type: z.literal("repaired"), repair: z.enum(REPAIR_NAMES) }),
  z.object({ type: z.literal("refreshed"), at: z.number() }),
]);

function parseLine<Value>(line: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

function fileOf(folder: string, id: string): string {
  return join(folder, `${z.uuid().parse(id)}.jsonl`);
}

/** One conversation's context: a header line and then one record a line, or nothing on disk when it has no folder. */
export class ContextStore {
  readonly id: string;
  readonly history = new History();
  readonly outputs: Outputs;
  /** Routes requests to the provider's cache. A fork keeps the original's, since they share their beginning. */
  cacheKey: string;
  private readonly folder: string | undefined;
  /** Written before the next record: the header in a new file, or a line break after a half-written line. */
  private lead: string;

  constructor(folder: string | undefined, id: string = randomUUID()) {
    this.id = id;
    this.cacheKey = id;
    this.folder = folder;
    this.outputs = new Outputs(folder);
    this.lead = `${JSON.stringify({ version: VERSION, cacheKey: id })}\n`;
  }

  static load(folder: string, id: string): ContextStore {
    const store = new ContextStore(folder, id);
    store.replay(readFileSync(fileOf(folder, id), "utf8"));
    return store;
  }

  /** A copy of the context `id` up to a checkpoint. */
  static fork(folder: string | undefined, id: string, from: { contextDir: string; at?: string }): ContextStore {
    const bytes = readFileSync(fileOf(from.contextDir, id));
    const text = bytes.toString("utf8", 0, z.coerce.number().int().positive().optional().parse(from.at));
    const store = new ContextStore(folder);
    store.replay(text);
    store.outputs.copyFrom(new Outputs(from.contextDir), text);
    store.write(text);
    return store;
  }

  /** The file's length, which names this point for a fork. Absent when nothing is kept on disk. */
  get position(): string | undefined {
    return this.folder && String(statSync(fileOf(this.folder, this.id)).size);
  }

  /** If the record cannot be stored, this throws and the history is as it was. */
  append(record: ContextRecord): void {
    if (this.folder) this.write(`${this.lead}${JSON.stringify(record)}\n`);
    this.lead = "";
    this.history.apply(record);
  }

  private write(text: string): void {
    if (!this.folder) return;
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      appendFileSync(fileOf(this.folder, this.id), text, { mode: 0o600 });
    } catch (error) {
      this.lead = `\n${this.lead.trimStart()}`;
      // A recursive mkdir reports a full or read-only disk as a missing file.
      const cause = existsSync(this.folder)
        ? messageOf(error)
        : `${this.folder} cannot be made: the disk may be full or read-only`;
      throw new Error(`The agent's context could not be saved (${cause}).`);
    }
  }

  private replay(text: string): void {
    const lines = text.split("\n");
    // A first write that failed may have left scraps before the header.
    const header = parseLine(lines.find((line) => parseLine(line, headerSchema)) ?? "", headerSchema);
    if (!header) throw new Error("The agent's saved context is damaged.");
    if (header.version > VERSION) throw new Error("The agent's context was saved by a newer version of Fusion.");
    this.cacheKey = header.cacheKey;
    this.lead = text.endsWith("\n") ? "" : "\n";
    for (const line of lines) {
      const record = parseLine(line, recordSchema);
      if (record) this.history.apply(record as ContextRecord);
    }
    this.history.interruptOpenCalls();
  }
}
