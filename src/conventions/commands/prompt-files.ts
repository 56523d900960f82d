import { versionAt } from "../../system/files/version.ts";
import type { Finder, Found, Warn } from "../finder.ts";
import type { Library } from "../library.ts";
import { isUsers, placesOf } from "../places.ts";
import { type PromptFile, readPromptFile } from "./prompt-file.ts";

/** The skills or the commands, as they are on disk at each call. A file is parsed again only once it has changed. */
export class PromptFiles {
  readonly #library: Library;
  readonly #kind: "skill" | "command";
  readonly #parsed = new Map<string, { version: string; file: PromptFile }>();

  constructor(library: Library, kind: "skill" | "command") {
    this.#library = library;
    this.#kind = kind;
  }

  /** The project's from the working folder outwards, then the user's, and then those of the folders `below`. */
  find(finder: Finder, below: Iterable<string> = []): Found[] {
    const places = placesOf(this.#kind);
    const ofProject = places.filter((place) => !isUsers(place));
    const inFolders = (folders: string[]): Found[] =>
      folders.flatMap((folder) => ofProject.flatMap((place) => finder.find(place, [folder])));
    const above = new Set([...this.#library.roots, ...finder.folders.toReversed()]);
    above.delete(finder.home);
    return [
      ...inFolders([...above]),
      ...places.filter(isUsers).flatMap((place) => finder.find(place)),
      ...inFolders([...below].filter((folder) => !above.has(folder))),
    ];
  }

  /** In the order of `find`. People copy or link one file to several products' places, and it counts once. */
  all(warn: Warn, below?: Iterable<string>): PromptFile[] {
    const finder = this.#library.finder(warn);
    const files: PromptFile[] = [];
    const read = this.find(finder, below).flatMap((found) => this.#read(finder, found) ?? []);
    for (const same of Map.groupBy(read, ({ name }) => name).values()) {
      for (const [first, ...copies] of Map.groupBy(same, ({ body }) => body).values())
        if (first) files.push({ ...first, places: [first, ...copies].map(({ place }) => place) });
    }
    return files;
  }

  isOn({ source }: Found): boolean {
    return !this.#library.switches.isOff(`${this.#kind}:${source}`);
  }

  #read(finder: Finder, found: Found): PromptFile | undefined {
    const version = versionAt(found.path);
    const known = this.#parsed.get(found.path);
    if (known && known.version === version) return known.file;
    const file = readPromptFile(finder, found);
    if (file && version) this.#parsed.set(found.path, { version, file });
    return file;
  }
}
