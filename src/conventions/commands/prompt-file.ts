import { oneLine } from "../../fusion/text/strings.ts";
import type { Finder, Found } from "../finder.ts";
import type { Header } from "../header.ts";
import { isUsers, type Place, placesOf } from "../places.ts";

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

function read(finder: Finder, found: Found): PromptFile | undefined {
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

/** The nearest first: the project's from the working folder outwards, and then the user's. */
export function findNearestFirst(finder: Finder, kind: "skill" | "command", roots: string[]): Found[] {
  const places = placesOf(kind);
  const ofProject = places.filter((place) => !isUsers(place));
  const folders = new Set([...roots, ...finder.folders.toReversed()]);
  folders.delete(finder.home);
  return [
    ...[...folders].flatMap((folder) => ofProject.flatMap((place) => finder.find(place, [folder]))),
    ...places.filter(isUsers).flatMap((place) => finder.find(place)),
  ];
}

/** People copy or link one file to several products' places. It counts once. */
export function readPromptFiles(finder: Finder, found: Found[]): PromptFile[] {
  const files = new Map<string, PromptFile>();
  for (const file of found.flatMap((each) => read(finder, each) ?? [])) {
    const key = `${file.name}\n${file.body}`;
    const first = files.get(key);
    if (first) first.places.push(file.place);
    else files.set(key, file);
  }
  return [...files.values()];
}
