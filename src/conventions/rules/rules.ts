import { basename } from "node:path";
import { type ConventionRow, estimateTokens } from "../../fusion/model/conventions.ts";
import { joinRules, type RuleText } from "../../fusion/text/rules.ts";
import { realPath, within } from "../../system/files/paths.ts";
import type { Finder, Warn } from "../finder.ts";
import type { Library } from "../library.ts";
import { isInPlace, placesOf } from "../places.ts";
import { distinct, type Rule, readRules, withImports } from "./files.ts";
import { allRuleFolders, foldersDownTo, projectPathsOf, trackedRuleFolders } from "./folders.ts";
import { type OwnRules, textsLoadedBy } from "./own-rules.ts";
import { covers, isNested, isStanding } from "./scope.ts";
import { appliesWhen, indexLine, ruleIndex, ruleText, standingText } from "./text.ts";

/** What a user has written down for agents to follow. Files are read anew on each call. */
export class Rules {
  readonly #library: Library;

  constructor(library: Library) {
    this.#library = library;
  }

  /** For the system prompt: the rules that always apply, and a line for each that the model may pick. */
  standing(warn: Warn): string {
    const finder = this.#library.finder(warn);
    const rules = this.#switchedOn(read(finder));
    const always = rules.filter((rule) => isStanding(rule, finder));
    const described = rules.filter(({ scope }) => scope.type === "described");
    return standingText(this.#withImports(finder, always), described, finder);
  }

  /** The other rules that cover these files, or that have one of these names. */
  covering(files: string[], names: string[], warn: Warn): RuleText[] {
    if (files.length + names.length === 0) return [];
    const finder = this.#library.finder(warn);
    const paths = files.flatMap((file) => projectPathsOf(file, finder.folders));
    const nested = paths.flatMap((path) => foldersDownTo(path, finder.folders));
    const wanted = new Set(names.map((name) => name.toLowerCase()));
    const isNamed = ({ place, name, path }: Rule): boolean =>
      place.pattern.includes("*") &&
      [name, basename(name), basename(path)].some((each) => wanted.has(each.toLowerCase()));
    const rules = this.#switchedOn(read(finder, nested)).filter(
      (rule) => !isStanding(rule, finder) && (isNamed(rule) || covers(rule, paths, finder)),
    );
    const described = rules.filter((rule) => rule.scope.type === "described" && !isNamed(rule));
    // Whoever works on a rule's own file reads it.
    const own = new Set(paths.map((path) => realPath(path)));
    const whole = this.#withImports(
      finder,
      rules.filter((rule) => !described.includes(rule)),
    ).filter(({ path }) => !own.has(realPath(path)));
    return [
      ...distinct(whole).map((rule) => ruleText(rule, finder)),
      ...described.map((rule) => ruleIndex([indexLine(rule, finder)])),
    ];
  }

  /** For an outside agent: what it does not load itself. Fusion cannot add to its tools' results, so scoped rules are named. */
  async besides(own: OwnRules, warn: Warn): Promise<string> {
    const { roots } = this.#library;
    const nested = (await Promise.all(roots.map(trackedRuleFolders))).flat();
    const finder = this.#library.finder(warn);
    const found = read(finder, nested);
    const loaded = textsLoadedBy(own, found, finder, roots[0]);
    const rules = this.#switchedOn(found).filter(({ scope }) => scope.type !== "mentioned");
    const missing = this.#withImports(finder, rules).filter(({ text }) => !loaded.has(text));
    return standingText(
      missing.filter((rule) => !own.uncertain && isStanding(rule, finder)),
      missing,
      finder,
    );
  }

  /** The ids of the rules whose text an outside agent loads by itself. */
  async loadedBy(own: OwnRules): Promise<Set<string>> {
    const { roots } = this.#library;
    const finder = this.#library.finder(() => {});
    const found = read(finder, await trackedRuleFolders(roots[0]));
    const loaded = textsLoadedBy(own, found, finder, roots[0]);
    const isLoaded = ({ text }: Rule): boolean => text !== "" && loaded.has(text);
    return new Set(found.flatMap((rule) => withImports(finder, rule).filter(isLoaded)).map(({ id }) => id));
  }

  async list(warn: Warn): Promise<ConventionRow[]> {
    const { roots, installed, switches } = this.#library;
    const searches = roots.map((root) => allRuleFolders(root, installed).catch(() => trackedRuleFolders(root)));
    const nested = (await Promise.all(searches)).flat();
    const finder = this.#library.finder(warn);
    const found = read(finder, nested);
    const imported = this.#switchedOn(found).flatMap((rule) => withImports(finder, rule).slice(1));
    const rules = [...found, ...imported].filter(
      ({ id }, place, all) => all.findIndex((each) => each.id === id) === place,
    );
    const standing = distinct(this.#switchedOn(rules).filter((rule) => isStanding(rule, finder)));
    return rules.map((rule) => {
      const { id, name, source, path, text, importer } = rule;
      const original = standing.find((other) => other.text === text && other !== rule);
      const applies = appliesWhen(rule, finder) + (importer ? `, imported by ${importer.source}` : "");
      const tokens = original || text === "" ? 0 : estimateTokens(joinRules([ruleText(rule, finder)]));
      const listed = rule.scope.type === "described" && !isNested(rule, finder) && !importer;
      return {
        ...{ id, kind: "rule", name, source, path, tokens, on: !switches.isOff(id) },
        applies: original ? `same text as ${original.source}` : applies,
        alwaysTokens: isStanding(rule, finder) ? tokens : listed ? estimateTokens(indexLine(rule, finder)) : 0,
      };
    });
  }

  #switchedOn(rules: Rule[]): Rule[] {
    return rules.filter(({ id }) => !this.#library.switches.isOff(id));
  }

  #withImports(finder: Finder, rules: Rule[]): Rule[] {
    return rules.flatMap((rule) => withImports(finder, rule, ({ id }) => !this.#library.switches.isOff(id)));
  }
}

/** The user's rules, the workspace's, and those of some folders below. A link to another rule is that rule. */
function read(finder: Finder, nested: string[] = []): Rule[] {
  const places = placesOf("rule");
  // An `AGENTS.md` among skills or commands is one of them, or a part of one.
  const mayHaveRules = (folder: string): boolean =>
    finder.folders.map((top) => within(top, folder)).some((steps) => steps && !isInPlace(steps));
  const below = [...new Set(nested)].filter((folder) => !finder.folders.includes(folder) && mayHaveRules(folder));
  const rules = [
    ...readRules(finder, places, finder.folders),
    ...readRules(
      finder,
      places.filter((place) => place.nested),
      below,
    ),
  ];
  return distinct(rules, ({ base, path, scope }) => `${base}\n${realPath(path)}\n${scope.type}`);
}
