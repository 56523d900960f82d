import { homedir } from "node:os";
import { Finder, type Warn } from "./finder.ts";
import { Switches } from "./switches.ts";

export interface LibraryOptions {
  roots: [string, ...string[]];
  stateDir: string;
  /** The installed package. */
  home?: string;
  env?: NodeJS.ProcessEnv;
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

  constructor({ roots, stateDir, home = "", env = process.env }: LibraryOptions) {
    this.roots = roots;
    this.stateDir = stateDir;
    this.env = env;
    this.installed = home;
    this.home = (process.platform === "win32" && env.USERPROFILE) || env.HOME || homedir();
    this.switches = new Switches(stateDir);
  }

  finder(warn: Warn): Finder {
    return new Finder(this.roots, this.home, warn);
  }
}
