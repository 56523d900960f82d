import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROMPT_NAMES, type Prompts } from "../fusion/ports/chat-ports.ts";

/** `home` is the installed package. */
export function readPrompt(home: string, name: string): string {
  return readFileSync(join(home, "resources", "prompts", `${name}.md`), "utf8").trim();
}

export function readPrompts(home: string): Prompts {
  return Object.fromEntries(PROMPT_NAMES.map((name) => [name, readPrompt(home, name)])) as Prompts;
}
