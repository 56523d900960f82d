import { dirname } from "node:path";
import { type ConventionRow, estimateTokens } from "../../fusion/model/conventions.ts";
import type { Role } from "../../fusion/model/roles.ts";
import type { Brief } from "../../fusion/ports/custom-commands.ts";
import { realPath, within } from "../../system/files/paths.ts";
import { findNearestFirst, type PromptFile, readPromptFiles } from "../commands/prompt-file.ts";
import type { Warn } from "../finder.ts";
import type { Library } from "../library.ts";
import { isUsers, type Place } from "../places.ts";
import { namesSkill, skillForBrief, skillHeading } from "./briefs.ts";
import { fitToCap, listingText } from "./listing.ts";

/** True of the places that an agent reads by itself. */
export type Loads = (place: Place) => boolean;

const NONE: Loads = () => false;
const unheard: Warn = () => {};

function isForModels({ header }: PromptFile): boolean {
  return header.flag("disable-model-invocation") !== true;
}

/** Of each name, the first. */
function winners(skills: PromptFile[]): PromptFile[] {
  return [...Map.groupBy(skills, ({ name }) => name.toLowerCase()).values()].flatMap((same) => same.slice(0, 1));
}

/** The winners that an agent does not have, under that name, from a place of its own. */
function missingFrom(skills: PromptFile[], loads: Loads): PromptFile[] {
  const own = new Set(skills.filter(({ places }) => places.some(loads)).map(({ name }) => name.toLowerCase()));
  return winners(skills).filter(({ name }) => !own.has(name.toLowerCase()));
}

/** Folders of instructions, of which a model sees a line each until it needs one. */
export class Skills {
  readonly #library: Library;

  constructor(library: Library) {
    this.#library = library;
  }

  /** Those that are switched on. Of two with one name, the first wins. */
  active(warn: Warn): PromptFile[] {
    return this.#read(warn).filter(({ id }) => !this.#library.switches.isOff(id));
  }

  /** The list for a model. `role` is left out for an agent that works alone. */
  listing(warn: Warn, role: Role | undefined, loads: Loads = NONE): string {
    return listingText(missingFrom(this.active(warn), loads).filter(isForModels), role);
  }

  /** What the sidekick must be sent of the skills that its brief names. */
  forBrief({ text, isUsers, earlier }: Brief, warn: Warn, loads: Loads): string {
    return missingFrom(this.active(warn), loads)
      .filter((skill) => (isUsers || isForModels(skill)) && namesSkill(text, skill))
      .filter((skill) => !text.startsWith(skillHeading(skill)))
      .map((skill) => skillForBrief(skill, earlier))
      .join("\n\n");
  }

  /** The skills' own folders, with links resolved. A repository's count only while they stay within it. */
  folders(): string[] {
    const { roots, switches } = this.#library;
    const finder = this.#library.finder(unheard);
    return findNearestFirst(finder, "skill", roots).flatMap(({ path, place, source }) => {
      const folder = realPath(dirname(path));
      const isOwn = isUsers(place) || finder.folders.some((dir) => within(realPath(dir), folder));
      return isOwn && !switches.isOff(`skill:${source}`) ? folder : [];
    });
  }

  /** True within a skill's folder, and of a folder of skills in which the list tells a model to search. */
  isReadable(real: string): boolean {
    if (this.folders().some((folder) => within(folder, real) !== undefined)) return true;
    const { rest } = fitToCap(winners(this.active(unheard)).filter(isForModels));
    return rest.some(({ path }) => realPath(dirname(dirname(path))) === real);
  }

  list(warn: Warn): ConventionRow[] {
    const all = this.#read(warn);
    const active = all.filter(({ id }) => !this.#library.switches.isOff(id));
    const leading = winners(active);
    const listed = leading.filter(isForModels);
    const { lines } = fitToCap(listed);
    return all.map((skill) => {
      const { id, name, source, path, body } = skill;
      const on = active.includes(skill);
      const isListed = on ? listed.includes(skill) : isForModels(skill);
      const line = on ? lines[listed.indexOf(skill)] : fitToCap([skill]).lines[0];
      const hidden = on && !leading.includes(skill) ? `when you run /skill:${name}` : "when you run it";
      const applies = isListed ? `${line ? "a line" : "past the list's cap"}, and its text on demand` : hidden;
      const alwaysTokens = isListed ? estimateTokens(line ?? name) : 0;
      const tokens = alwaysTokens + estimateTokens(body);
      return { id, kind: "skill", name, source, path, applies, tokens, alwaysTokens, on };
    });
  }

  #read(warn: Warn): PromptFile[] {
    const finder = this.#library.finder(warn);
    return readPromptFiles(finder, findNearestFirst(finder, "skill", this.#library.roots));
  }
}
