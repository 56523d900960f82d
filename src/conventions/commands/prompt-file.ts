import { oneLine } from "../../fusion/text/strings.ts";
import type { Finder, Found } from "../finder.ts";
import type { Header } from "../header.ts";
import type { Place } from "../places.ts";

/** The limits that the skills' specification sets. */
const LONGEST_NAME = 64;
const LONGEST_DESCRIPTION = 1024;
const LONGEST_HINT = 200;

/** A skill or a command: Markdown that becomes a prompt. */
export interface PromptFile extends Found {
  /** The key of its switch. */
  id: string;
  description: string;
  hint: string;
  header: Header;
  body: string;
  /** Its own place, and those that hold a copy of it or a link to it. */
  places: Place[];
}

/** What can be typed after `/`. A subfolder becomes a namespace. */
export function commandName(given: string): string {
  const steps = given.normalize().split(/[/:]/);
  return steps
    .map((step) => step.replace(/[^\p{L}\p{M}\p{N}_.+@$-]+/gu, "-").replace(/^[^\p{L}\p{N}_]+|-$/gu, ""))
    .filter(Boolean)
    .map((step) => step.slice(0, LONGEST_NAME))
    .join(":");
}

export function firstLineOf(markdown: string): string {
  return /^[#>*\s-]*([\p{L}\p{N}`].*)$/mu.exec(markdown.slice(0, LONGEST_DESCRIPTION))?.[1] ?? "";
}

export function readPromptFile(finder: Finder, found: Found): PromptFile | undefined {
  const file = finder.readMarkdown(found);
  if (!file) return undefined;
  const { header, body } = file;
  const { kind, product } = found.place;
  const namesItself = kind === "skill" || product === "copilot";
  const name = (namesItself && commandName(header.text("name"))) || commandName(found.name);
  if (!name) return finder.broken(found, "its name has no letter or digit");
  if (!body) return finder.broken(found, "it holds no instructions");
  return {
    ...found,
    ...file,
    id: `${kind}:${found.source}`,
    name,
    description: oneLine(header.text("description") || firstLineOf(body), LONGEST_DESCRIPTION),
    hint: oneLine(header.text("argument-hint"), LONGEST_HINT),
    places: [found.place],
  };
}
