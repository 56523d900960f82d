import { dirname, join } from "node:path";
import { type ConventionRow, estimateTokens } from "../../fusion/model/conventions.ts";
import type { Brief } from "../../fusion/ports/custom-commands.ts";
import { type RuleText, ruleHeading } from "../../fusion/text/rules.ts";
import { quoteMarks } from "../../fusion/text/strings.ts";
import { askGit } from "../../system/files/git.ts";
import { realPath, within } from "../../system/files/paths.ts";
import { repositoryOf } from "../../system/files/repository.ts";
import type { PromptFile } from "../commands/prompt-file.ts";
import { PromptFiles } from "../commands/prompt-files.ts";
import type { Warn } from "../finder.ts";
import type { Library } from "../library.ts";
import { isAmong, isUsers, type OwnFolders } from "../places.ts";
import { foldersDownTo, projectPathsOf } from "../rules/folders.ts";
import { covers, isNested } from "../rules/scope.ts";
import { namesSkill, skillForBrief, skillHeading } from "./briefs.ts";
import { fitToCap, listingText } from "./listing.ts";

const unheard: Warn = () => {};

function isForModels({ header }: PromptFile): boolean {
  return header.flag("disable-model-invocation") !== true;
}

function globsOf({ header }: PromptFile): string[] {
  return header.list("paths");
}

/** Of each name the first, unless the agent has one of that name from a place of its own. */
function winners(skills: PromptFile[], own?: OwnFolders): PromptFile[] {
  return [...Map.groupBy(skills, ({ name }) => name.toLowerCase()).values()].flatMap((same) =>
    same.some(({ places }) => isAmong(places, own)) ? [] : same.slice(0, 1),
  );
}

/** Folders of instructions, of which a model sees a line each until it needs one. */
export class Skills {
  readonly #library: Library;
  readonly #files: PromptFiles;
  /** The folders below the workspace's that have been seen to hold skills. */
  readonly #packages = new Set<string>();

  constructor(library: Library) {
    this.#library = library;
    this.#files = new PromptFiles(library, "skill");
  }

  /** Those that are switched on, the packages' too. Of two with one name, the first wins. */
  async active(warn: Warn): Promise<PromptFile[]> {
    await this.#findPackages();
    return this.#switchedOn(warn, this.#packages);
  }

  /** The list for a model. `own` is left out for the built-in agent. */
  listing(warn: Warn, hasSidekick: boolean, own?: OwnFolders): string {
    return listingText(this.#listed(warn, own), hasSidekick);
  }

  /** For the built-in agent: the lines of the skills that are only for some files, among them one of these. */
  covering(files: string[], warn: Warn): RuleText[] {
    if (files.length === 0) return [];
    const finder = this.#library.finder(warn);
    const paths = files.flatMap((file) => projectPathsOf(file, finder.folders));
    const skills = this.#switchedOn(warn, new Set(paths.flatMap((path) => foldersDownTo(path, finder.folders))));
    const nested = skills.filter((skill) => isNested(skill, finder));
    for (const { base } of nested) this.#packages.add(base);
    const due = [...new Set([...winners(skills), ...nested])].filter((skill) => {
      const globs = globsOf(skill);
      const scope = globs.length > 0 ? ({ type: "globs", globs } as const) : ({ type: "always" } as const);
      return isForModels(skill) && covers({ ...skill, scope }, paths, finder);
    });
    const heading = ruleHeading("Project", "a skill: when your task fits it, read its file and follow it");
    return fitToCap(due).lines.map((line) => ({ heading, text: quoteMarks(line) }));
  }

  /** What the sidekick must be sent of the skills that its brief names. */
  forBrief({ text, isUsers, earlier }: Brief, warn: Warn, own?: OwnFolders): string {
    const finder = this.#library.finder(warn);
    // An outside agent may not have come across a package's.
    const skills = this.#switchedOn(warn, this.#packages).map((skill) =>
      isNested(skill, finder) ? { ...skill, places: [] } : skill,
    );
    return winners(skills, own)
      .filter((skill) => (isUsers || isForModels(skill)) && namesSkill(text, skill))
      .filter((skill) => !text.startsWith(skillHeading(skill)))
      .map((skill) => skillForBrief(skill, earlier))
      .join("\n\n");
  }

  /** The ids of those that an outside agent loads by itself. */
  loadedBy(own: OwnFolders | undefined): string[] {
    return this.#files.all(unheard).flatMap(({ id, places }) => (isAmong(places, own) ? id : []));
  }

  /** The skills' own folders, with links resolved. A repository's count only while they stay within it. */
  folders(): string[] {
    const finder = this.#library.finder(unheard);
    return this.#files.find(finder).flatMap((found) => {
      const folder = realPath(dirname(found.path));
      const isOwn = isUsers(found.place) || finder.folders.some((dir) => within(realPath(dir), folder));
      return isOwn && this.#files.isOn(found) ? folder : [];
    });
  }

  /** True within a skill's folder, and of a folder of skills in which the list tells a model to search. */
  isReadable(real: string): boolean {
    if (this.folders().some((folder) => within(folder, real) !== undefined)) return true;
    return fitToCap(this.#listed(unheard)).rest.some(({ path }) => realPath(dirname(dirname(path))) === real);
  }

  async list(warn: Warn): Promise<ConventionRow[]> {
    const leading = new Set(winners(await this.active(warn)).map(({ id }) => id));
    const finder = this.#library.finder(warn);
    const listed = this.#listed(warn);
    const { lines } = fitToCap(listed);
    return this.#files.all(warn, this.#packages).map((skill) => {
      const { id, name, source, path, body } = skill;
      const on = this.#files.isOn(skill);
      const scope = isNested(skill, finder) ? `${dirname(join(source, "../../.."))}/` : globsOf(skill).join(", ");
      const isHidden = on && !scope && !leading.has(id);
      const line = on ? lines[listed.findIndex((other) => other.id === id)] : fitToCap([skill]).lines[0];
      const isListed = isForModels(skill) && !isHidden;
      const how = scope ? `a line with ${scope}` : line ? "a line" : "past the list's cap";
      const applies = isListed ? `${how}, and its text on demand` : `when you run /${isHidden ? "skill:" : ""}${name}`;
      const alwaysTokens = isListed && !scope ? estimateTokens(line ?? name) : 0;
      return {
        id,
        kind: "skill",
        name,
        source,
        path,
        applies,
        tokens: alwaysTokens + estimateTokens(body),
        alwaysTokens,
        on,
      };
    });
  }

  #switchedOn(warn: Warn, below?: Iterable<string>): PromptFile[] {
    return this.#files.all(warn, below).filter((skill) => this.#files.isOn(skill));
  }

  /** Nothing can be added to an outside agent's results, so its list also has those that are only for some files. */
  #listed(warn: Warn, own?: OwnFolders): PromptFile[] {
    return winners(this.#switchedOn(warn), own).filter(
      (skill) => isForModels(skill) && (own || globsOf(skill).length === 0),
    );
  }

  /** From git's index, which takes no walk. */
  async #findPackages(): Promise<void> {
    for (const root of this.#library.roots) {
      const top = repositoryOf(root);
      const files = top ? await askGit(top, ["ls-files", "-z", "--", ":(icase)*/.*/skills/*/SKILL.md"]) : [];
      const folders = (files ?? []).map((file) => join(top ?? root, file, "../../../.."));
      for (const folder of folders) if (within(root, folder)) this.#packages.add(folder);
    }
  }
}
