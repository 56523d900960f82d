import type { Role } from "../../src/fusion/model/roles.ts";
import type { ModelRequest } from "../../test/support/model/server.ts";
import type { ToolCall } from "../../test/support/model/types.ts";
import type { Tool } from "./actions.ts";

/** The newest models that Claude Code knows, for which it sends its shortest prompts. Prices are the benchmark's own. */
export const MODELS: Record<Role, string> = { lead: "claude-opus-5-6", sidekick: "claude-haiku-5-5" };

/** A lead that is asked to go on before the report has come ends its turn, as each program advises, and is woken. */
export const WAIT = { text: "Waiting." };

/** Puts a tool call in one agent's words. */
export type Dialect = (tool: Tool) => ToolCall;

/** A running program that the script plays against. */
export interface Harness {
  lead: Dialect;
  /** Absent when the lead works alone. */
  sidekick?: {
    dialect: Dialect;
    handOff(brief: string, request: ModelRequest): ToolCall;
    /** Only where the program cannot run the check: the lead then does, and sends the work back with this. */
    sendBack?(brief: string, request: ModelRequest): ToolCall;
    /** The user's messages go to it first. */
    first?: boolean;
  };
  /** Resolves when the program has finished with the user's message. */
  send(text: string): Promise<void>;
  close(): Promise<void>;
}

export interface Arm {
  name: string;
  /** It has timers of its own, which need the clock to follow real time. */
  paced: boolean;
  /** The roles that an outside agent plays, each of which is granted the one-hour cache if that is cheaper. */
  tunable: Role[];
  /** `check` is the command that shows whether a handoff's work is right. */
  start(modelUrl: string, root: string, check?: string): Promise<Harness>;
}
