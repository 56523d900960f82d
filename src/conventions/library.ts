import { homedir } from "node:os";
import { relative, resolve } from "node:path";
import { Finder, type Warn } from "./finder.ts";
import { Switches } from "./switches.ts";

export interface LibraryOptions {
  roots: [string, ...string[]];
  stateDir: string;
  /** The installed package. */
  home?: string;
  env?: NodeJS.ProcessEnv;
  /** In a chat's worktree: the user's own folder, which the first root stands for. */
  worktree?: { origin: string };
}

/** What the modules of all kinds share: where to look, and what is switched off. */
export class Library {
  readonly roots: [string, ...string[]];
  readonly stateDir: string;
  readonly env: NodeJS.ProcessEnv;
  /** The user's home folder. */
  readonly home: string;
  readonly installed: string;
  readonly switches: Switches;
  readonly #origin: string | undefined;

  constructor({ roots, stateDir, home = "", env = process.env, worktree }: LibraryOptions) {
    this.roots = roots;
    this.#origin = worktree?.origin;
    this.stateDir = stateDir;
    this.env = env;
    this.installed = home;
    this.home = (process.platform === "win32" && env.USERPROFILE) || env.HOME || homedir();
    this.switches = new Switches(stateDir);
  }

  /** For a path in a worktree, the same path in the user's own folder. */
  atOrigin(path: string): string {
    return this.#origin ? resolve(this.#origin, relative(this.roots[0], path)) : path;
  }

  finder(warn: Warn): Finder {
    return new Finder(this.roots, this.home, this.env, warn);
  }
}
