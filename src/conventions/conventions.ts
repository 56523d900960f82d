import { dirname } from "node:path";
import type { ConventionRow } from "../fusion/model/conventions.ts";
import { Commands } from "./commands/commands.ts";
import type { Warn } from "./finder.ts";
import { Library, type LibraryOptions } from "./library.ts";
import { isUsers, PLACES } from "./places.ts";
import { Rules } from "./rules/rules.ts";
import { type ServerOptions, Servers } from "./servers/servers.ts";
import { Skills } from "./skills/skills.ts";

/** The module of one kind of convention. */
interface Kind {
  /** Those that are switched off too. */
  list(warn: Warn): ConventionRow[] | Promise<ConventionRow[]>;
}

/** What the user has set up for agents, as seen from one folder. Making one reads nothing. */
export class Conventions {
  readonly skills: Skills;
  readonly commands: Commands;
  readonly rules: Rules;
  readonly servers: Servers;
  readonly #library: Library;
  readonly #kinds: Kind[] = [];

  /** `origin` is that of the user's own folder, if this is a worktree of it. */
  constructor(options: LibraryOptions & ServerOptions, origin?: Conventions) {
    this.#library = new Library(options);
    this.skills = new Skills(this.#library);
    this.commands = new Commands(this.#library);
    this.rules = new Rules(this.#library);
    this.servers = new Servers(this.#library, options, origin?.servers);
    this.#kinds.push(this.rules, this.skills, this.commands, this.servers);
  }

  async list(warn: Warn): Promise<ConventionRow[]> {
    return (await Promise.all(this.#kinds.map((kind) => kind.list(warn)))).flat();
  }

  /** The project's files in the roots and their parents. A skill is its whole folder. */
  projectPaths(): string[] {
    const finder = this.#library.finder(() => {});
    return PLACES.filter((place) => !isUsers(place))
      .flatMap((place) => finder.find(place))
      .map(({ place, path }) => (place.kind === "skill" ? dirname(path) : path));
  }

  isOff(id: string): boolean {
    return this.#library.switches.isOff(id);
  }

  /** Changes whenever a switch does. */
  switchState(): string {
    return this.#library.switches.state();
  }

  setOff(id: string, off: boolean): void {
    this.#library.switches.setOff(id, off);
  }
}
