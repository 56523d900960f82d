import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join, relative, sep } from "node:path";
import type { Author, ChangeSet } from "../../src/fusion/model/changes.ts";
import type { Files } from "../../src/fusion/ports/files.ts";
import type { RestorePlan } from "../../src/workspace/restore-plan.ts";
import { Workspace, type WorkspaceOptions } from "../../src/workspace/workspace.ts";
import { cleanEnv } from "../support/process.ts";
import { type FileTable, tempDir, writeFiles } from "../support/temp.ts";

/** For tests of modes, links and pipes. */
export function itOnPosix(title: string, test: () => Promise<void>): void {
  (process.platform === "win32" ? it.skip : it)(title, test);
}

/** There is no git under Wine. */
export function itWithGit(title: string, test: () => Promise<void>): void {
  (process.env.FUSION_WINE ? it.skip : it)(title, test);
}

/** A workspace with one chat in it. */
export class Project {
  readonly root: string;
  readonly stateDir: string;
  readonly workspace: Workspace;
  readonly files: Files;

  constructor(files: FileTable = {}, options: Partial<WorkspaceOptions> = {}) {
    this.root = options.roots?.[0] ?? tempDir();
    this.stateDir = options.stateDir ?? tempDir();
    this.workspace = new Workspace({ roots: [this.root], stateDir: this.stateDir, ...options });
    this.files = this.workspace.filesFor("chat");
    this.write(files);
  }

  /** The same folder and storage, as another window sees them. */
  reopened(options: Partial<WorkspaceOptions> = {}): Project {
    return new Project({}, { roots: [this.root], stateDir: this.stateDir, ...options });
  }

  path(name: string): string {
    return join(this.root, name);
  }

  text(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  write(files: FileTable): void {
    writeFiles(this.root, files);
  }

  remove(name: string): void {
    rmSync(this.path(name), { recursive: true, force: true });
  }

  /** What `change` did to the files, put down to `author`. */
  async turn(change: FileTable | (() => unknown), author: Author = "sidekick"): Promise<ChangeSet> {
    const before = await this.files.snapshot();
    if (typeof change === "function") await change();
    else this.write(change);
    const after = await this.files.snapshot();
    return { before, after, files: (await this.files.compare(before, after)).map((file) => ({ ...file, author })) };
  }

  async changed(change: FileTable | (() => unknown)): Promise<string[]> {
    return (await this.turn(change)).files.map(({ path }) => path);
  }

  /** Restores what is safe, and what is in `confirmed`. */
  async restore(changeSets: ChangeSet[], confirmed: string[] = []): Promise<ChangeSet> {
    return this.#apply(await this.workspace.planRestore(changeSets), confirmed);
  }

  async undo(restored: ChangeSet): Promise<ChangeSet> {
    return this.#apply(await this.workspace.planUndo(restored), []);
  }

  #apply(plan: RestorePlan, confirmed: string[]): Promise<ChangeSet> {
    const safe = plan.items.filter(({ status }) => status === "safe").map(({ path }) => path);
    return this.workspace.applyRestore("chat", plan, [...safe, ...confirmed]);
  }

  async preview(changeSets: ChangeSet[]): Promise<Record<string, string>> {
    const { items } = await this.workspace.planRestore(changeSets);
    return Object.fromEntries(items.map(({ path, action, status }) => [path, `${action} ${status}`]));
  }
}

/** Every file's mode and bytes, and every link's target. */
export function picture(dir: string, top = dir, skipped = ""): Record<string, string> {
  const entries = readdirSync(dir).flatMap((name) => {
    if (name === skipped) return [];
    const path = join(dir, name);
    const stats = lstatSync(path);
    if (stats.isDirectory()) return Object.entries(picture(path, top, skipped));
    const content = stats.isSymbolicLink()
      ? `-> ${readlinkSync(path)}`
      : `${(stats.mode & 0o777).toString(8)} ${readFileSync(path, "latin1")}`;
    return [[relative(top, path).replaceAll(sep, "/"), content]];
  });
  return Object.fromEntries(entries);
}

export function bytesIn(dir: string): number {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.reduce((total, file) => total + lstatSync(join(file.parentPath, file.name)).size, 0);
}

export function git(dir: string, ...args: string[]): string {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  const env = cleanEnv({ GIT_CONFIG_NOSYSTEM: "1" });
  return execFileSync("git", [...identity, ...args], { cwd: dir, env, encoding: "utf8", stdio: "pipe" });
}
