import type { Role } from "./roles.ts";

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
  /** The part of `tokens` that is in every request from the start, used or not. */
  alwaysTokens?: number;
  /** Who gets it. Both, if absent. */
  roles?: Role[];
  /** The roles whose outside agent loads it by itself, and so whatever the switch says. */
  loadedBy?: Role[];
  /** Why it does not work as it is. */
  problem?: string;
  /** What else the user can do with it. `id` is one word, typed as `/context ID NAME`. */
  actions?: { id: string; label: string }[];
  on: boolean;
}

/** All that `/context` shows. */
export interface Overview {
  rows: ConventionRow[];
  /** A sentence for each file that is left out. */
  broken: string[];
  /** The agent of each role that is at work, as users know it. */
  agents: Partial<Record<Role, string>>;
}

export function estimateTokens(text: string): number {
  return Math.ceil(text.length / 4);
}
