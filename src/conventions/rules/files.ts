import { lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { head, quoteMarks } from "../../fusion/text/strings.ts";
import { isOnOtherHost } from "../../system/files/given-path.ts";
import { realPath } from "../../system/files/paths.ts";
import type { Finder, Found } from "../finder.ts";
import type { Place } from "../places.ts";
import { importsIn } from "./imports.ts";
import { type Scope, scopeOf } from "./scope.ts";

const LONGEST_RULE = 100_000;
const MOST_HOPS = 4;
const MOST_IMPORTS = 100;

export interface Rule extends Found {
  id: string;
  /** Empty for a file that only imports. */
  text: string;
  scope: Scope;
  /** The rule that imports it, whose place, base and scope it has. */
  importer?: Rule;
}

function isFileOrLink(path: string): boolean {
  try {
    return !lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}

function ruleOf(file: Found, body: string, scope: Scope): Rule {
  const rest = body.length > LONGEST_RULE ? "\n[Cut here. Read the file for the rest.]" : "";
  return { ...file, id: `rule:${file.source}`, text: quoteMarks(head(body, LONGEST_RULE)) + rest, scope };
}

/** The rules that these places hold in these folders, without what they import. */
export function readRules(finder: Finder, places: Place[], folders: readonly string[]): Rule[] {
  const files = places.flatMap((place) => finder.find(place, folders));
  const rules = files.flatMap((file): Rule[] => {
    if (!file.place.pattern.includes("*")) {
      const text = finder.read(file)?.trim();
      return text ? [ruleOf({ ...file, name: basename(file.path) }, text, { type: "always" })] : [];
    }
    const read = finder.readMarkdown(file);
    // Cursor names `api/RULE.md` after its folder.
    const name = file.name.replace(/\/RULE$/i, "");
    return read?.body ? [ruleOf({ ...file, name }, read.body, scopeOf(file.place.product, read.header))] : [];
  });
  const overrides = rules.filter(({ place }) => place.pattern.endsWith("AGENTS.override.md"));
  const isOverridden = ({ place, path }: Rule): boolean =>
    place.pattern.endsWith("AGENTS.md") && overrides.some((override) => dirname(override.path) === dirname(path));
  // The user's come first and the innermost folder's last, so that the most specific has the last word.
  return rules.filter((rule) => !isOverridden(rule)).sort((a, b) => folders.indexOf(a.base) - folders.indexOf(b.base));
}

/** The rule, and then all that it imports. What `isWanted` refuses is left out with its own imports. */
export function withImports(finder: Finder, root: Rule, isWanted: (rule: Rule) => boolean = () => true): Rule[] {
  const rules = [root];
  const seen = new Set([realPath(root.path)]);
  for (let hop = 0, latest = [root]; hop < MOST_HOPS; hop++) {
    latest = latest.flatMap((importer) =>
      importedNames(finder, importer).flatMap((readings): Rule[] => {
        const file = importedFile(finder, importer, readings);
        if (!file || seen.has(realPath(file.path))) return [];
        if (seen.size > MOST_IMPORTS)
          return finder.broken(file, `${root.source} imports over ${MOST_IMPORTS} files`) ?? [];
        seen.add(realPath(file.path));
        const text = finder.read(file)?.trim();
        return text ? [{ ...ruleOf(file, text, root.scope), importer }].filter(isWanted) : [];
      }),
    );
    rules.push(...latest);
  }
  return rules.map((rule) => (/^(@\S+\.md\s*)+$/i.test(rule.text) ? { ...rule, text: "" } : rule));
}

function importedNames(finder: Finder, { text, source }: Rule): readonly string[][] {
  try {
    return importsIn(text);
  } catch {
    return finder.broken({ source: `What ${source} imports` }, "its Markdown is nested too deeply") ?? [];
  }
}

/** Most words after an `@` name people, packages and decorators, so only a missing Markdown file is a fault. */
function importedFile(
  finder: Finder,
  { path: from, base, place, source }: Rule,
  readings: string[],
): Found | undefined {
  // Cursor's rules name files from the project's folder.
  const folders = [dirname(from), dirname(realPath(from)), ...(place.product === "cursor" ? [base] : [])];
  const paths = readings.flatMap((name) =>
    name.startsWith("~/") ? [join(finder.home, name.slice(2))] : folders.map((dir) => resolve(dir, name)),
  );
  const path = paths.find((each) => !isOnOtherHost(each, base) && isFileOrLink(each));
  if (path) return { place, base, path, name: basename(path), source: finder.sourceOf(path, place) };
  const name = readings.findLast((each) => /\.md$/i.test(each));
  return name ? finder.broken({ source: `@${name} in ${source}` }, "there is no such file") : undefined;
}

/** The first of the rules that are alike, by default in their text. Those without text are left out. */
export function distinct(rules: Rule[], keyOf = (rule: Rule): string => rule.text): Rule[] {
  const seen = new Set<string>();
  return rules.filter((rule) => rule.text !== "" && seen.size < seen.add(keyOf(rule)).size);
}
