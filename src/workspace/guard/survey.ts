import { accessSync, constants, existsSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { SerialQueue } from "../../fusion/util/promises.ts";
import { perform, type Work } from "../../store/work.ts";
import { isCredential } from "../../system/files/credentials.ts";
import { IgnoreRules } from "../../system/files/ignore-rules.ts";
import { statOrNothing } from "../on-disk.ts";
import { programPlaces, runsPrograms } from "../permissions/program-places.ts";
import { kindOf } from "../snapshots/content.ts";
import type { Workspace } from "../workspace.ts";
import { isAmongBuildFiles, isBuildOutput } from "./build-output.ts";
import { WatchedFolders } from "./watched-folders.ts";

/** A file or folder that a free command may have to leave alone. Nothing inside it is listed. */
export interface Finding {
  /** `data`: snapshots do not hold it. `fresh`: they will, but it has changed since the last one. */
  kind: "program" | "data" | "fresh";
  changedAt: number;
  /** What it leads to, if it is a link. */
  link?: string;
  /** For a nested repository's `.git`: the other places there that make programs run. */
  places?: string[];
}

interface Folder {
  rules: IgnoreRules;
  /** From its root. */
  steps: string[];
  /** The names of its subfolders and findings. */
  notable: Set<string>;
}

const RULE_FILES = [".gitignore", ".git"];

export function isEnvFile(path: string): boolean {
  return /^\.env(\.(?!example$|sample$|template$).+)?$/i.test(basename(path));
}

export function isNewProgram({ kind, link }: Finding, was: Finding | undefined): boolean {
  return kind === "program" && (was?.kind !== "program" || was.link !== link);
}

/** Keeps track of what in the workspace restore could not bring back. One walk, and from then on only what changes. */
export class Survey {
  readonly #workspace: Workspace;
  readonly #watched = new WatchedFolders();
  readonly #folders = new Map<string, Folder>();
  readonly #findings = new Map<string, Finding>();
  readonly #queue = new SerialQueue();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** By resolved path, as of now. */
  findings(): Promise<Map<string, Finding>> {
    return this.#queue.run(async () => {
      try {
        await this.#refresh();
      } catch (error) {
        this.#forgetAll();
        throw error;
      }
      for (const [path, { kind, changedAt }] of this.#findings)
        if (kind === "fresh" && !this.#isFresh(changedAt)) this.#findings.delete(path);
      return new Map(this.#findings);
    });
  }

  close(): Promise<void> {
    return this.#queue.run(async () => this.#forgetAll());
  }

  async #refresh(): Promise<void> {
    const stirred = await this.#watched.take();
    if (!stirred) this.#forgetAll();
    for (const root of this.#workspace.roots.all) {
      const rules = IgnoreRules.ofRoot(root);
      if (rules.key !== this.#folders.get(root)?.rules.key) await perform(this.#enter(root, rules, []));
    }
    for (const [dir, names] of stirred ?? []) await perform(this.#update(dir, names));
  }

  *#update(dir: string, names: Set<string> | "all"): Work {
    const folder = this.#folders.get(dir);
    if (!folder) return;
    if (folder.steps.length > 0 && (names === "all" || RULE_FILES.some((name) => names.has(name)))) {
      const rules = this.#folders.get(dirname(dir))?.rules.enter(dir, basename(dir));
      if (rules && rules.key !== folder.rules.key) return yield* this.#enter(dir, rules, folder.steps);
    }
    if (names !== "all") for (const name of names) yield* this.#look(dir, folder, name);
    else {
      // Its subfolders answer for themselves.
      const isKnown = (name: string): boolean => this.#folders.has(join(dir, name)) && existsSync(join(dir, name));
      for (const name of new Set([...this.#list(dir), ...folder.notable]))
        if (!isKnown(name)) yield* this.#look(dir, folder, name);
    }
  }

  *#enter(dir: string, rules: IgnoreRules, steps: string[]): Work {
    this.#forget(dir);
    const folder = { rules, steps, notable: new Set<string>() };
    this.#folders.set(dir, folder);
    for (const name of this.#list(dir)) yield* this.#look(dir, folder, name);
  }

  #list(dir: string): string[] {
    this.#watched.add(dir);
    try {
      accessSync(dir, constants.X_OK);
      return readdirSync(dir);
    } catch (error) {
      if (this.#workspace.roots.all.includes(dir)) throw error;
      // A command could open it up again, and nothing in it would be protected.
      if (existsSync(dir)) this.#findings.set(dir, { kind: "data", changedAt: 0 });
      return [];
    }
  }

  *#look(dir: string, { rules, steps: above, notable }: Folder, name: string): Work {
    const path = `${dir}/${name}`;
    if (this.#workspace.roots.all.includes(path)) return;
    if (notable.delete(name)) this.#forget(path);
    const stats = statOrNothing(path);
    if (!stats || (stats.isDirectory() && this.#workspace.isStorage(path))) return;
    const steps = [...above, name];
    const kind = this.#kindOf(path, steps, stats, rules);
    if (kind) notable.add(name);
    if (kind === "folder") yield* this.#enter(path, rules.enter(path, name), steps);
    else if (kind === "build") this.#noteRepositoryIn(path);
    else if (kind) {
      const link = stats.isSymbolicLink() ? readlinkSync(path) : undefined;
      const places = name === ".git" && above.length > 0 ? programPlaces(dir) : undefined;
      this.#findings.set(path, { kind, changedAt: stats.ctimeMs, link, places });
    }
    yield;
  }

  #kindOf(
    path: string,
    steps: string[],
    stats: Stats,
    rules: IgnoreRules,
  ): Finding["kind"] | "folder" | "build" | undefined {
    if (runsPrograms(steps)) return "program";
    if (isCredential(path)) return "data";
    if (rules.ignores(basename(path), stats.isDirectory())) return isBuildOutput(path) ? "build" : "data";
    if (stats.isDirectory()) return "folder";
    const kind = kindOf(stats, this.#workspace.limits.fileBytes);
    // A write to a hard link would change the other file too.
    const isUnkept = kind === "large" || (kind === "file" && stats.nlink > 1);
    if (isEnvFile(path) || (isUnkept && !isAmongBuildFiles(steps))) return "data";
    return kind === "file" && this.#isFresh(stats.ctimeMs) ? "fresh" : undefined;
  }

  /** A site's output folder is often a checkout of the branch that is published. */
  #noteRepositoryIn(dir: string): void {
    const path = join(dir, ".git");
    if (existsSync(path)) this.#findings.set(path, { kind: "program", changedAt: 0 });
  }

  #isFresh(changedAt: number): boolean {
    return Math.floor(changedAt) > this.#workspace.lastSnapshotAt;
  }

  #forget(path: string): void {
    for (const name of this.#folders.get(path)?.notable ?? []) this.#forget(`${path}/${name}`);
    this.#findings.delete(path);
    this.#findings.delete(`${path}/.git`);
    this.#folders.delete(path);
    this.#watched.delete(path);
  }

  #forgetAll(): void {
    for (const root of this.#workspace.roots.all) this.#forget(root);
  }
}
