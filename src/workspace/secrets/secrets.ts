import { readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Cut, Secrets } from "../../fusion/ports/secrets.ts";
import { Masks } from "../../fusion/text/masks.ts";
import { SerialQueue } from "../../fusion/util/promises.ts";
import { under } from "../../system/files/paths.ts";
import { repositoryOf } from "../../system/files/repository.ts";
import { isSecretName, SecretFiles } from "../../system/files/secret-files.ts";
import { decodeText, isBinary } from "../../system/files/text-file.ts";
import { versionOf } from "../../system/files/version.ts";
import type { Roots } from "../roots.ts";
import { isSettled } from "../snapshots/scanner.ts";
import { secretsInDiff } from "./diffs.ts";
import { SecretSearch } from "./search.ts";
import { isTrivial } from "./triviality.ts";
import { formsOf, valuesIn } from "./values.ts";

const LARGEST_FILE = 1_000_000;
/** An ignore file may list a folder of data, so files that are secret by name have an allowance of their own. */
const MOST_FILES = { named: 2000, other: 200 };
const MOST_VALUES = { named: 20_000, other: 10_000 };
/** Between two looks at the disk lies this many times what the last one took. */
const REST_FACTOR = 30;

/** The workspace's secret files and their values. A value stays masked after it has left its file. */
export class WorkspaceSecrets implements Secrets {
  readonly #roots: Roots;
  readonly #search: SecretSearch;
  readonly #masks = new Masks();
  readonly #variables = new Set<string>();
  /** The version of each file that has been read, or "" if it must be read again. */
  readonly #versions = new Map<string, string>();
  readonly #counts = { named: 0, other: 0 };
  readonly #updates = new SerialQueue();
  readonly #closing = new AbortController();
  #ready: Promise<void> | undefined;
  #nextLook = 0;
  #nextUpdate = Number.POSITIVE_INFINITY;

  constructor(roots: Roots, storage: string[]) {
    this.#roots = roots;
    this.#search = new SecretSearch(roots.all, storage, (path) => this.#follow(path));
  }

  holds(path: string): boolean {
    const absolute = under(this.#roots.working, path);
    const holds = new SecretFiles(this.#roots.all).holds(absolute);
    if (holds) this.#follow(absolute, true);
    return holds;
  }

  learn(path: string, text: string): void {
    if (text && this.holds(path)) this.#take(path, text);
  }

  keep(name: string, value: string, certain: boolean): void {
    if (certain || !isTrivial(name, value)) for (const form of formsOf(value)) this.#masks.add(name, form);
  }

  mask(text: string, cut?: Cut): string {
    this.#look();
    const whole = cut?.end ? text.slice(0, text.lastIndexOf("\n") + 1) : `${text}\n`;
    const isSecret = (name: string): boolean => {
      const { working, all } = this.#roots;
      return new SecretFiles(all).has(resolve(repositoryOf(working) ?? working, name));
    };
    for (const found of secretsInDiff(whole, isSecret, (name) => this.#variables.has(name)))
      this.#take(found.name, found.text);
    return this.#masks.mask(text, cut);
  }

  settledLength(text: string): number {
    return this.#masks.settledLength(text);
  }

  unmask(text: string, original: string): string {
    return this.#masks.unmask(text, original);
  }

  ready(): Promise<void> {
    return this.#ready ?? this.refresh();
  }

  refresh(): Promise<void> {
    this.#nextUpdate = Number.POSITIVE_INFINITY;
    const updated = this.#updates.run(async () => {
      if (this.#closing.signal.aborted) return;
      const start = performance.now();
      await this.#search.update(this.#closing.signal).catch(() => this.#search.forgetAll());
      this.#readAll();
      this.#nextUpdate = Math.min(afterRest(start), performance.now() + 1000);
    });
    this.#ready ??= updated;
    return updated;
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#updates.run(() => this.#search.forgetAll());
  }

  /** For those who cannot wait. It reads what has changed in the known files, and has new ones looked for. */
  #look(): void {
    const start = performance.now();
    if (start < this.#nextLook) return;
    if (!this.#ready) this.#search.glance();
    this.#readAll();
    this.#nextLook = afterRest(start);
    if (start >= this.#nextUpdate) void this.refresh();
  }

  /** A file that an agent has asked for is followed however many others there are. */
  #follow(path: string, always = false): void {
    if (!this.#versions.has(path)) {
      const kind = kindOf(path);
      if (!always && this.#counts[kind]++ >= MOST_FILES[kind]) return;
      this.#versions.set(path, "");
    }
    this.#read(path);
  }

  #readAll(): void {
    for (const path of this.#versions.keys()) this.#read(path);
  }

  #read(path: string): void {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats?.isFile() || stats.size > LARGEST_FILE) return;
      const version = versionOf(stats);
      if (version === this.#versions.get(path)) return;
      this.#versions.set(path, isSettled({ mtime: stats.mtimeMs, ctime: stats.ctimeMs }, Date.now()) ? version : "");
      const file = decodeText(readFileSync(path));
      if (!isBinary(file)) this.#take(path, file.text);
    } catch {
      // What Fusion cannot read, its commands cannot print.
    }
  }

  #take(path: string, text: string): void {
    if (text.length > LARGEST_FILE) return;
    const most = MOST_VALUES[kindOf(path)];
    for (const [name, value] of valuesIn(basename(path), text)) {
      if (this.#masks.size >= most) return;
      this.#masks.add(name, value);
      this.#variables.add(name);
    }
  }
}

function kindOf(path: string): "named" | "other" {
  return isSecretName(basename(path)) ? "named" : "other";
}

function afterRest(start: number): number {
  const now = performance.now();
  return now + Math.min((now - start) * REST_FACTOR, 1000);
}
