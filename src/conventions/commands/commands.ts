import { type ConventionRow, estimateTokens } from "../../fusion/model/conventions.ts";
import type { Warn } from "../finder.ts";
import type { Library } from "../library.ts";
import type { PromptFile } from "./prompt-file.ts";
import { PromptFiles } from "./prompt-files.ts";

/** Custom commands and prompt files. They cost nothing until the user runs one. */
export class Commands {
  readonly #files: PromptFiles;

  constructor(library: Library) {
    this.#files = new PromptFiles(library, "command");
  }

  /** Those that are switched on. Of two with one name, the first wins. */
  active(warn: Warn): PromptFile[] {
    return this.#files.all(warn).filter((file) => this.#files.isOn(file));
  }

  list(warn: Warn): ConventionRow[] {
    return this.#files.all(warn).map((file) => {
      const { id, name, source, path, body } = file;
      const use = { applies: "when you run it", tokens: estimateTokens(body), on: this.#files.isOn(file) };
      return { id, kind: "command", name: `/${name}`, source, path, roles: ["lead"], ...use };
    });
  }
}
