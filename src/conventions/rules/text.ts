import { relative, sep } from "node:path";
import { joinRules, type RuleText, ruleHeading } from "../../fusion/text/rules.ts";
import { oneLine, quoteMarks } from "../../fusion/text/strings.ts";
import type { Finder } from "../finder.ts";
import { isUsers } from "../places.ts";
import { distinct, type Rule } from "./files.ts";
import { isNested } from "./scope.ts";

/** Characters of rules in every request. Further ones are only named. */
const MOST_STANDING = 400_000;
const MOST_NAMED = 200;
const LONGEST_LABEL = 300;

/** A few words, for models and users alike. */
export function appliesWhen(rule: Rule, finder: Finder): string {
  const { scope, base, place, name } = rule;
  const folder = isUsers(place) ? "" : relative(finder.cwd, base).replaceAll(sep, "/");
  const label = (text: string): string => quoteMarks(oneLine(text, LONGEST_LABEL));
  switch (scope.type) {
    case "always":
      return isNested(rule, finder) ? `for ${folder}/` : "always";
    case "globs":
      return `for ${label(scope.globs.join(", "))}${folder && ` in ${folder}/`}`;
    case "described":
      return `when this fits the work: ${label(scope.description)}`;
    case "mentioned":
      return `on @${name}`;
  }
}

export function ruleText(rule: Rule, finder: Finder): RuleText {
  const { place, source, scope, text } = rule;
  const isForFiles = scope.type === "globs" || (scope.type === "always" && isNested(rule, finder));
  const detail = isForFiles ? `${source}, ${appliesWhen(rule, finder)}` : source;
  return { heading: ruleHeading(isUsers(place) ? "User" : "Project", detail), text };
}

/** What tells a model of a rule that it must read itself. */
export function indexLine(rule: Rule, finder: Finder): string {
  return `- ${rule.source}, ${appliesWhen(rule, finder)}`;
}

export function ruleIndex(lines: string[]): RuleText {
  const more = lines.length > MOST_NAMED ? [`- and ${lines.length - MOST_NAMED} more`] : [];
  return {
    heading: ruleHeading("Project", "read each before work that it applies to, unless you have its text"),
    text: [...lines.slice(0, MOST_NAMED), ...more].join("\n"),
  };
}

/** The text of the rules that are `whole`, and an index of the rest. Empty if there are none. */
export function standingText(whole: Rule[], named: Rule[], finder: Finder): string {
  let size = 0;
  const given = distinct(whole).filter(({ text }) => {
    size += text.length;
    return size <= MOST_STANDING;
  });
  const texts = new Set(given.map(({ text }) => text));
  const rest = [...whole, ...named].filter(({ text }) => !texts.has(text));
  const lines = distinct(rest, (rule) => appliesWhen(rule, finder) + rule.text).map((rule) => indexLine(rule, finder));
  return joinRules([...given.map((rule) => ruleText(rule, finder)), ...(lines.length > 0 ? [ruleIndex(lines)] : [])]);
}
