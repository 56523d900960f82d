import type { Remedy } from "../fusion/model/agent-state.ts";
import type { Role } from "../fusion/model/roles.ts";
import type { Rates, Spend } from "../fusion/model/usage.ts";

/** More than a trial's prompt takes, with what providers add for tools. */
export const TRIAL_PROMPT_TOKENS = 1000;

export interface ExamRequest {
  /** `null` is the role's default. */
  model: string | null;
  role: Role;
  /** Sends one request for a tool call, with room for so many tokens. Without this, no model is called. */
  answerTokens?: number;
}

/** In order. The first that fails ends the examination. */
export type ExamStep = "model" | "address" | "window" | "call" | "tool";

/** What was learnt about one of the built-in agent's models. */
export interface Examination {
  model?: {
    /** `provider/model` */
    name: string;
    address: string;
    rates?: Rates | undefined;
    /** Where its key comes from: `stored`, `sign-in`, `none`, or a variable's name. */
    key: string;
  };
  window?: {
    tokens: number;
    source: "server" | "unloaded" | "settings" | "catalog" | "assumed";
    raise?: string | undefined;
  };
  spend?: Spend;
  problem?: { step: ExamStep; message: string; remedy?: Remedy; refusedKey?: boolean };
}
