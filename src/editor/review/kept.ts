import type { Memento } from "vscode";
import { z } from "zod";
import { digest } from "../../system/digest.ts";
import type { ChangedFile } from "./scope.ts";

const KEY = "kept.v1";
const MOST_REMEMBERED = 10_000;

type Version = Pick<ChangedFile, "after" | "path">;

function markOf({ after, path }: Version): string {
  return digest(`${after} ${path}`).slice(0, 16);
}

/** The files that the user has ticked off in a review. Each stays kept until an agent changes it again. */
export class KeptFiles {
  readonly #state: Memento;
  readonly #marks: Set<string>;

  constructor(state: Memento) {
    this.#state = state;
    this.#marks = new Set(z.array(z.string()).safeParse(state.get(KEY)).data);
  }

  has(file: Version): boolean {
    return this.#marks.has(markOf(file));
  }

  async add(files: Version[]): Promise<void> {
    for (const file of files) this.#marks.add(markOf(file));
    await this.#state.update(KEY, [...this.#marks].slice(-MOST_REMEMBERED));
  }
}
