import type { ConventionRow } from "../../fusion/model/conventions.ts";
import { estimateTokens } from "../../fusion/model/conventions.ts";
import type { Warn } from "../finder.ts";
import type { Library } from "../library.ts";
import { findNearestFirst, type PromptFile, readPromptFiles } from "./prompt-file.ts";

/** Custom commands and prompt files. They cost nothing until the user runs one. */
export class Commands {
  readonly #library: Library;

  constructor(library: Library) {
    this.#library = library;
  }

  /** Those that are switched on. Of two with one name, the first wins. */
  active(warn: Warn): PromptFile[] {
    return this.#read(warn).filter(({ id }) => !this.#library.switches.isOff(id));
  }

  list(warn: Warn): ConventionRow[] {
    return this.#read(warn).map(({ id, name, source, path, body }) => ({
      id,
      kind: "command",
      name: `/${name}`,
      source,
      path,
      applies: "when you run it",
      tokens: estimateTokens(body),
      roles: ["lead"],
      on: !this.#library.switches.isOff(id),
    }));
  }

  #read(warn: Warn): PromptFile[] {
    const finder = this.#library.finder(warn);
    return readPromptFiles(finder, findNearestFirst(finder, "command", this.#library.roots));
  }
}
