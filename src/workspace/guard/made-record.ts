import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { z } from "zod";
import { readRecord, writePrivateFile } from "../../store/disk.ts";
import { digest } from "../../system/digest.ts";

const RECORD = z.object({ version: z.literal(1), stamps: z.record(z.string(), z.string()) });

/** Which ignored files a chat's commands made, for when it is opened again. It holds digests, and no file's name. */
export class MadeRecord {
  readonly #file: string;
  readonly #stamps: Record<string, string>;

  constructor(file: string) {
    this.#file = file;
    this.#stamps = readRecord(file, RECORD)?.stamps ?? {};
  }

  has(path: string): boolean {
    return digest(path) in this.#stamps;
  }

  isUnchanged(path: string, stamp: string): boolean {
    return this.#stamps[digest(path)] === digest(stamp);
  }

  /** A chat that is not stored, or has been deleted, has no folder for it. */
  write(made: [path: string, stamp: string][]): void {
    if (made.length === 0 || !existsSync(dirname(this.#file))) return;
    const stamps = Object.fromEntries(made.map((entry) => entry.map((text) => digest(text))));
    writePrivateFile(this.#file, JSON.stringify({ version: 1, stamps }));
  }
}
