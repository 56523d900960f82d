import { dirname } from "node:path";
import { oneLine, quoteMarks } from "../../fusion/text/strings.ts";
import type { PromptFile } from "../commands/prompt-file.ts";
import { isUsers } from "../places.ts";

/** In characters, without the few lines around the list. Every request pays for it. */
export const LONGEST_LIST = 8000;
/** Descriptions are cut to the first of these lengths at which all skills fit. */
const DESCRIPTION_LENGTHS = [1024, 500, 250, 160, 100];
/** The part of the list that names the skills which got no line. */
const NAMES_SHARE = 0.25;

const OPENING =
  "# Skills\n\nWhen a task fits one of these, read its file first and follow it. Its paths start from its folder.";
const FOR_LEAD =
  'To have the sidekick follow one, write "Use the NAME skill" in the brief, and do not read it: Fusion sends it along.';

/** Not every agent's tools know `~`. */
function pathOf({ place, path, source }: PromptFile): string {
  return isUsers(place) ? path : source;
}

export function lineOf(skill: PromptFile, length = DESCRIPTION_LENGTHS[0] ?? 0): string {
  const { name, description, header } = skill;
  const globs = header.list("paths");
  const scope = globs.length > 0 ? `Only for ${oneLine(globs.join(", "), length)}. ` : "";
  return `- ${name}: ${scope}${oneLine(`${description} ${header.text("when_to_use")}`, length)} (${pathOf(skill)})`;
}

export interface Listing {
  /** Those of the first skills. */
  lines: string[];
  /** The skills that got no line. */
  rest: PromptFile[];
}

function countFitting(texts: string[], room: number): number {
  let left = room;
  const over = texts.findIndex((text) => {
    left -= text.length + 2;
    return left < 0;
  });
  return over < 0 ? texts.length : over;
}

export function fitToCap(skills: PromptFile[]): Listing {
  let lines: string[] = [];
  for (const length of DESCRIPTION_LENGTHS) {
    lines = skills.map((skill) => lineOf(skill, length));
    if (countFitting(lines, LONGEST_LIST) === lines.length) return { lines, rest: [] };
  }
  const count = countFitting(lines, LONGEST_LIST * (1 - NAMES_SHARE));
  return { lines: lines.slice(0, count), rest: skills.slice(count) };
}

function restLines(rest: PromptFile[]): string[] {
  const byFolder = Map.groupBy(rest, (skill) => dirname(dirname(pathOf(skill))));
  return [...byFolder].map(([folder, skills]) => {
    const names = skills.map(({ source }) => source.split("/").at(-2) ?? "");
    const count = countFitting(names, (LONGEST_LIST * NAMES_SHARE) / byFolder.size);
    const more = count < names.length ? [`and ${names.length - count} others (grep that folder)`] : [];
    return `More, each in ${folder}/NAME/SKILL.md: ${[...names.slice(0, count), ...more].join(", ")}`;
  });
}

/** Empty when there are no skills. */
export function listingText(skills: PromptFile[], hasSidekick: boolean): string {
  if (skills.length === 0) return "";
  const { lines, rest } = fitToCap(skills);
  const opening = hasSidekick ? `${OPENING} ${FOR_LEAD}` : OPENING;
  return quoteMarks([opening, "", ...lines, ...restLines(rest)].join("\n"));
}
