import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { causeOf, namesIn, readRecord, writePrivateFile } from "../../store/disk.ts";
import { digest } from "../../system/digest.ts";

const recordSchema = z.object({ version: z.literal(1), rule: z.string() });

/** The "Always allow" rules of one workspace. A file for each, so that two windows never write over each other. */
export class PermissionRules {
  readonly #dir: string;

  /** The root is part of the place, since the CLI can be given one storage folder for several workspaces. */
  constructor(stateDir: string, root: string) {
    this.#dir = join(stateDir, "permissions", digest(root));
  }

  has(rule: string): boolean {
    return readRecord(this.#file(rule), recordSchema)?.rule === rule;
  }

  all(): string[] {
    const files = namesIn(this.#dir).filter((name) => name.endsWith(".json"));
    return files.flatMap((name) => readRecord(join(this.#dir, name), recordSchema)?.rule ?? []).sort();
  }

  add(rule: string): void {
    try {
      writePrivateFile(this.#file(rule), JSON.stringify({ version: 1, rule }));
    } catch (error) {
      throw new Error(`The rule cannot be saved in ${this.#dir}: ${causeOf(error)}.`, { cause: error });
    }
  }

  remove(rule: string): Promise<void> {
    return rm(this.#file(rule), { force: true });
  }

  #file(rule: string): string {
    return join(this.#dir, `${digest(rule)}.json`);
  }
}
