import type { AgentCommand } from "../../fusion/model/agent-state.ts";
import { COMMANDS } from "../../fusion/model/command-list.ts";
import { ROLES } from "../../fusion/model/roles.ts";
import type { DraftItem } from "../intents.ts";

export interface Suggestion {
  label: string;
  detail?: string;
  icon?: string;
  /** Takes the place of the word before the caret. */
  text: string;
  item?: DraftItem;
}

export const ITEM_ICONS: Record<DraftItem["type"], string> = {
  file: "file",
  folder: "folder",
  problems: "warning",
  terminal: "terminal",
  git: "git-compare",
  text: "selection",
  image: "file-media",
};

const LONGEST_WORD = 300;

export function wordBefore(text: string, caret: number): string {
  return (
    text
      .slice(Math.max(0, caret - LONGEST_WORD), caret)
      .split(/\s/)
      .at(-1) ?? ""
  );
}

/** The very name first, so that Enter sends it. Then those that start so, and those that do after a namespace. */
function fitting(commands: AgentCommand[], typed: string): AgentCommand[] {
  const tests = [
    (name: string): boolean => name === typed,
    (name: string): boolean => name.startsWith(typed),
    (name: string): boolean => name.includes(`:${typed}`),
  ];
  return [...new Set(tests.flatMap((fits) => commands.filter(({ name }) => fits(name.toLowerCase()))))];
}

/** What can come next in a slash command, given the text before the caret. Fusion's commands hide others. */
export function commandSuggestions(typed: string, others: AgentCommand[]): Suggestion[] {
  if (!/^\/[^\n]{0,100}$/.test(typed)) return [];
  const [name = "", ...words] = typed.slice(1).toLowerCase().split(/ +/);
  const word = words.pop();
  if (word === undefined) {
    const own = COMMANDS.map(({ name, description }): AgentCommand => ({ name, description }));
    const all = [...own, ...others.filter((command) => !own.some((other) => other.name === command.name))];
    return fitting(all, name).map(({ name, description, hint }) => ({
      label: `/${name}`,
      detail: [hint, description].filter(Boolean).join(" · "),
      text: `/${name}`,
    }));
  }
  const spec = COMMANDS.find((command) => command.name === name);
  const roles: readonly string[] = spec?.takesRole ? ROLES : [];
  const values = spec?.argument?.choices ?? [];
  const afterRole = words.length === 1 && roles.includes(words[0] ?? "");
  const choices = words.length === 0 ? [...roles, ...values] : afterRole ? values : [];
  return choices.filter((choice) => choice.startsWith(word)).map((choice) => ({ label: choice, text: choice }));
}

function mentionText({ type, label }: DraftItem): string {
  return type === "problems" || type === "terminal" || type === "git" ? `@${type}` : `@${label}`;
}

/** Leaves the name, but not the `@` that would attach the item again. */
export function withoutMention(text: string, item: DraftItem): string {
  const mention = mentionText(item);
  const [first, ...rest] = text.split(mention);
  const goesOn = (after: string): boolean => /^\.?[\p{L}\p{N}_/-]/u.test(after);
  return first + rest.map((after) => (goesOn(after) ? mention : mention.slice(1)) + after).join("");
}

export function mentionSuggestion(item: DraftItem): Suggestion {
  const path = "path" in item ? item.path : undefined;
  const [, folder, name] = /^(.*)\/(.+)$/.exec(item.label) ?? [];
  return {
    label: (path && name) || item.label,
    detail: path && folder,
    icon: ITEM_ICONS[item.type],
    text: mentionText(item),
    item,
  };
}
