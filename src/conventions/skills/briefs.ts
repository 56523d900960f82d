import { dirname } from "node:path";
import { placeholderNotes } from "../../fusion/text/skills.ts";
import { fromFusion, literalPattern, quoteMarks } from "../../fusion/text/strings.ts";
import type { PromptFile } from "../commands/prompt-file.ts";

/** A longer one is only pointed to, and read in parts. */
const LONGEST_SENT = 50_000;
/** How far from a plain word "skill" may stand, for that word to be a skill's name. */
const NEAR = 60;

/** Given only the folder, a model runs `scripts/x.sh` as it stands, or from there, where its output does not belong. */
function whereItsFilesAre({ path }: PromptFile): string {
  return `Run its scripts from the working folder, by their full paths. Its own files are in ${dirname(path)}`;
}

export function skillHeading(skill: PromptFile): string {
  return `Follow the skill "${skill.name}". ${whereItsFilesAre(skill)}`;
}

/** A name such as `pdf` or `test` is also an ordinary word, so it counts only where the text says that it is a skill. */
export function namesSkill(text: string, { name, source }: PromptFile): boolean {
  if (text.includes(source.replace(/^~/, ""))) return true;
  const escaped = literalPattern(name);
  const word = new RegExp(String.raw`(?<![\p{L}\p{N}_./\\-])([/$]?)${escaped}(?![\p{L}\p{N}_/\\-]|\.\w)`, "giu");
  return [...text.matchAll(word)].some(({ 0: found, 1: sign, index }) => {
    const before = text.slice(Math.max(0, index - NEAR), index).replace(/^.*[.!?;]\s/s, "");
    const after = text.slice(index + found.length, index + found.length + NEAR).replace(/([.!?;]\s|\n).*/s, "");
    return sign !== "" || name.includes("-") || /\bskills?\b/i.test(`${before} ${after}`);
  });
}

/** What a sidekick gets for a skill that its brief names. One that it has had before is only pointed to. */
export function skillForBrief(skill: PromptFile, earlier: string[]): string {
  const { name, path, body } = skill;
  // A brief may also name a skill to rule it out, or to have it changed.
  const order = `The brief names the skill "${name}". Follow it if the brief asks for that.`;
  if (earlier.some((text) => namesSkill(text, skill)) || body.length > LONGEST_SENT)
    return fromFusion(`${order} Unless you have its text, read it at ${path}`);
  const text = body.replace(/\$\{CLAUDE_SKILL_DIR\}/g, () => dirname(path));
  const notes = [`${order} ${whereItsFilesAre(skill)}`, ...placeholderNotes(text, dirname(path))];
  return `${notes.map(fromFusion).join("\n")}\n\n${quoteMarks(text)}`;
}
