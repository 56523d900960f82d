export type ConventionKind = "rule" | "skill" | "command" | "server";

/** One thing that the user has set up for agents, as `/context` shows it. */
export interface ConventionRow {
  /** The key of its switch. It stays the same across chats and reloads, and when the workspace moves. */
  id: string;
  kind: ConventionKind;
  name: string;
  /** Its file, from the workspace or from `~`. */
  source: string;
  /** That file's absolute path, if it has one. */
  path?: string;
  /** When it reaches a model, in a few words: "always", "with src/**". */
  applies: string;
  /** An estimate of what it adds to each request once it applies. */
  tokens: number;
  on: boolean;
}

export function estimateTokens(text: string): number {
  return Math.ceil(text.length / 4);
}
