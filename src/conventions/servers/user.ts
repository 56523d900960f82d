import type { Answer, Choice, Question } from "../../fusion/model/questions.ts";
import type { Warn } from "../finder.ts";

/** Whoever is asked about servers: a chat's user, or the one at a terminal. */
export interface User {
  attended: boolean;
  /** Aborts when no answer is wanted any more. */
  signal: AbortSignal;
  ask(question: Question, withdrawn: AbortSignal): Promise<Answer | undefined>;
  warn: Warn;
}

export const NOT_NOW: Choice = { id: "later", label: "Not now", declines: true };

/** A command for the user to copy. A repository names its servers, so a name is never trusted to be one word. */
export function commandFor(action: "allow" | "login", name: string): string {
  return `\`fusion mcp ${action} ${/^\w[\w./@-]*$/.test(name) ? name : "NAME"}\``;
}
