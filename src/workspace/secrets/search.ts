import { type Dirent, readdirSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { perform, type Work } from "../../store/work.ts";
import { isCredential } from "../../system/files/credentials.ts";
import { IgnoreRules, isVersionControl } from "../../system/files/ignore-rules.ts";
import { AGENT_IGNORE_FILES, isSecretName, SecretFiles } from "../../system/files/secret-files.ts";
import { isBuildName } from "../guard/build-output.ts";
import { type Stirred, WatchedFolders } from "../guard/watched-folders.ts";
import { changeTimeOf, statOrNothing } from "../on-disk.ts";
import { SETTINGS_FILE } from "./values.ts";

/** The shallowest come first. */
const MOST_FOLDERS = 50_000;
const ENTRIES_BETWEEN_PAUSES = 500;
/** Reading these is free, but they may hold a registry's token. */
const MAY_HOLD_TOKENS = new Set([".npmrc", ".yarnrc.yml"]);

interface Folder {
  subfolders: Set<string>;
  /** Worked out only on the way to a folder that is named like build output. */
  rules?: IgnoreRules;
}

/** Finds the files whose values are masked, in ignored folders too. One walk, and from then on only what changes. */
export class SecretSearch {
  readonly #roots: string[];
  readonly #storage: string[];
  readonly #found: (path: string) => void;
  /** Only new names matter here, and those change their folder's time. */
  readonly #watched = new WatchedFolders(changeTimeOf);
  readonly #folders = new Map<string, Folder>();
  /** The change time of each agent ignore file. */
  readonly #lists = new Map<string, number>();

  /** `found` may hear of a file more than once. */
  constructor(roots: string[], storage: string[], found: (path: string) => void) {
    this.#roots = roots;
    this.#storage = storage;
    this.#found = found;
  }

  /** A quick look at the top of each root, where most are. */
  glance(): void {
    for (const root of this.#roots)
      for (const { name } of entriesOf(root)) if (isSecretName(name)) this.#found(join(root, name));
  }

  /** One at a time. */
  async update(signal: AbortSignal): Promise<void> {
    const stirred = this.#folders.size > 0 ? await this.#watched.take() : undefined;
    if (stirred && !this.#listsChanged()) {
      const known = this.#lists.size;
      if (stirred.size > 0) await perform(this.#catchUp(stirred), signal);
      if (this.#lists.size === known) return;
    }
    this.forgetAll();
    await perform(this.#walk([...this.#roots]), signal);
  }

  forgetAll(): void {
    for (const dir of this.#folders.keys()) this.#watched.delete(dir);
    this.#folders.clear();
    this.#lists.clear();
  }

  #listsChanged(): boolean {
    return [...this.#lists].some(([path, time]) => changeTimeOf(path) !== time);
  }

  *#catchUp(stirred: Stirred): Work {
    const files = new SecretFiles(this.#roots);
    const toList = new Set<string>();
    for (const [dir, names] of stirred) {
      if (names === "all") toList.add(dir);
      for (const name of names === "all" ? [] : names) {
        const path = dir + sep + name;
        const stats = statOrNothing(path);
        if (this.#folders.has(path) || stats?.isDirectory()) toList.add(dir);
        else if (stats) this.#judge(files, path, name);
        // Another folder may have taken its name.
        if (!this.#roots.includes(path)) this.#forget(path);
        yield;
      }
    }
    yield* this.#walk([...toList].filter((dir) => this.#folders.has(dir)));
  }

  /** Lists these folders, and those below them that are new. */
  *#walk(queue: string[]): Work {
    const files = new SecretFiles(this.#roots);
    for (const dir of queue) {
      const folder = this.#folders.get(dir) ?? { subfolders: new Set() };
      if (!this.#folders.has(dir) && this.#folders.size >= MOST_FOLDERS) continue;
      this.#folders.set(dir, folder);
      this.#watched.add(dir);
      const entries = entriesOf(dir);
      files.enter(
        dir,
        entries.map(({ name }) => name),
      );
      const subfolders = new Set<string>();
      for (const [place, entry] of entries.entries()) {
        const path = dir + sep + entry.name;
        if (!entry.isDirectory()) this.#judge(files, path, entry.name);
        else if (!this.#skips(dir, path, entry.name)) subfolders.add(path);
        if (place % ENTRIES_BETWEEN_PAUSES === 0) yield;
      }
      for (const path of folder.subfolders) if (!subfolders.has(path)) this.#forget(path);
      for (const path of subfolders) if (!this.#folders.has(path)) queue.push(path);
      folder.subfolders = subfolders;
    }
  }

  #judge(files: SecretFiles, path: string, name: string): void {
    if (AGENT_IGNORE_FILES.includes(name)) this.#lists.set(path, changeTimeOf(path));
    else if (isSecretName(name) || MAY_HOLD_TOKENS.has(name) || isCredential(path)) this.#found(path);
    else if (SETTINGS_FILE.test(name) && files.has(path)) this.#found(path);
  }

  /** The keys in installed packages are their test data, and those in build output are copies. */
  #skips(dir: string, path: string, name: string): boolean {
    if (isVersionControl(name) || name === "site-packages" || this.#storage.includes(path)) return true;
    return isBuildName(name) && this.#rulesOf(dir).ignores(name, true);
  }

  #rulesOf(dir: string): IgnoreRules {
    const folder = this.#folders.get(dir);
    if (!folder) return IgnoreRules.ofRoot(dir);
    folder.rules ??= this.#roots.includes(dir)
      ? IgnoreRules.ofRoot(dir)
      : this.#rulesOf(dirname(dir)).enter(dir, basename(dir));
    return folder.rules;
  }

  #forget(dir: string): void {
    for (const path of this.#folders.get(dir)?.subfolders ?? []) this.#forget(path);
    this.#folders.delete(dir);
    this.#watched.delete(dir);
  }
}

function entriesOf(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true });
  } catch {
    return [];
  }
}
