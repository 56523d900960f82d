import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { causeOf, namesIn, writePrivateFile } from "../store/disk.ts";
import { digest } from "../system/digest.ts";

/** What the user has switched off in one workspace. Each has a file, so that two windows never write over each other. */
export class Switches {
  readonly #dir: string;

  constructor(stateDir: string) {
    this.#dir = join(stateDir, "switched-off");
  }

  isOff(id: string): boolean {
    return existsSync(this.#file(id));
  }

  setOff(id: string, off: boolean): void {
    try {
      if (off) writePrivateFile(this.#file(id), JSON.stringify({ version: 1, id }));
      else rmSync(this.#file(id), { force: true });
    } catch (error) {
      throw new Error(`The switch cannot be saved in ${this.#dir}: ${causeOf(error)}.`, { cause: error });
    }
  }

  /** Empty while everything is on. */
  state(): string {
    const names = namesIn(this.#dir).filter((name) => name.endsWith(".json"));
    return names.length > 0 ? digest(names.sort().join()) : "";
  }

  #file(id: string): string {
    return join(this.#dir, `${digest(id)}.json`);
  }
}
